"""A question is edited after its release. Each answer keeps its meaning, or has no mark and a reason."""

import copy
import random
import shutil
from itertools import count

import pytest
import yaml
from msgspec.structs import replace
from support import grade, write

from grader import api
from grader.authoring import release
from grader.course import editions, kinds, yaml_write
from grader.course.course import Course
from grader.course.model import EDITIONS
from grader.submissions import answers
from grader.submissions.task import assemble
from grader.workspace.workspace import Workspace

BUGGY = "total = 0\nfor n in [1, 2]:\n    total -= n\nprint(total)\n"
QUESTIONS = {
    "one": {"prompt": "Whcih is fixed?", "choices": ["a tupel", "a list", "a lisp"], "answer": "a tupel"},
    "many": {"prompt": "Primes?", "choices": ["two", "thre", "four", "six"], "answer": ["two", "thre"]},
    "sum": {"kind": "number", "prompt": "Waht is 2 + 3?", "answer": "5"},
    "own": {
        "kind": "number",
        "variables": {"k": [2, 3, 4]},
        "prompt": "Dubble {{ k }}",
        "answer": "{{ 2 * k }}",
    },
    "bug": {
        "kind": "find_bug",
        "starter": BUGGY,
        "solution": BUGGY.replace("-=", "+="),
        "cases": [{"prints": "3"}],
    },
    "says": {"kind": "predict_output", "starter": "total = 'helo'\nprint(total)\n"},
    "gap": {
        "kind": "fill_in",
        "starter": "total = 2\nprint(____)\n",
        "solution": "total = 2\nprint(total * 3)\n",
        "cases": [{"prints": "6"}],
    },
    "order": {"kind": "order_lines", "solution": "total = 1\ntotal += 1\nprint(total)\n"},
}
RIGHT = {
    "one": ["a tupel"],
    "many": ["two", "thre"],
    "sum": ["5"],
    "bug": ["3"],
    "says": ["helo"],
    "gap": ["total + 4"],
    "order": ["total = 1", "total += 1", "print(total)"],
}
WRONG = {
    "one": ["a list"],
    "many": ["two"],
    "sum": ["6"],
    "own": ["1"],
    "bug": ["2"],
    "says": ["hello"],
    "gap": ["total"],
    "order": ["total = 1", "print(total)", "total += 1"],
}


class Term:
    """A quiz `q`, its releases, and the students who answer them."""

    def __init__(self, root, grader):
        self.root, self.grader, self.course, self._copies = root, grader, root / "course", count()

    def write(self, questions, **quiz):
        spec = {"title": "Q", **quiz, "questions": questions}
        write(self.course, {"quizzes/q.yaml": yaml_write.dump(spec).encode()})

    def release(self, questions, **quiz):
        self.write(questions, **quiz)
        course = Course(self.course)
        self.copy = Course(write(self.root / f"copy{next(self._copies)}", release.for_students(course)))
        editions.keep(course, ["q"])

    def workspace(self, student):
        (self.root / student).mkdir(exist_ok=True)
        workspace = Workspace(self.copy, self.root / student)
        workspace.set_student(student)
        return workspace

    def answer(self, student, *given):
        workspace = self.workspace(student)
        asked = zip(workspace.quiz("q").questions, given, strict=True)
        workspace.record([(question, typed) for question, typed in asked if typed])
        workspace.grade(self.grader, workspace.task("q"))

    def stored(self, student):
        return answers.parse((self.root / student / "answers.yaml").read_bytes())

    def graded(self, student, stored=None):
        course = Course(self.course)
        task = assemble(course, "q", student, stored or self.stored(student), dict)
        return self.grader.grade(course, task, api.Audience.STUDENT)

    def marks(self, student, stored=None):
        return [None if each.result.broken else each.result.score for each in self.graded(student, stored)]

    def forget_releases(self):
        shutil.rmtree(self.course / EDITIONS)


@pytest.fixture(scope="module")
def grader(tmp_path_factory):
    with api.Grader(tmp_path_factory.mktemp("secret")) as grader:
        yield grader


@pytest.fixture
def term(tmp_path, grader):
    return Term(tmp_path, grader)


def reworded(value, *pairs):
    if isinstance(value, dict):
        return {key: reworded(item, *pairs) for key, item in value.items()}
    if isinstance(value, list):
        return [reworded(item, *pairs) for item in value]
    for old, new in pairs if isinstance(value, str) else ():
        value = value.replace(old, new)
    return value


def by_hand(stored):
    """The same answers as bare letters and numbers, with nothing about what was asked."""
    bare = {key: tuple(text.partition(") ")[0] for text in typed) for key, typed in stored.typed.items()}
    return answers.Answers(student=stored.student, typed=bare)


def harmless_edit(luck, questions):
    """An edit that leaves every right answer right."""
    question = luck.choice(questions)
    match luck.randrange(9):
        case 0:
            typos = [
                ("tupel", "tuple"),
                ("thre", "3"),
                ("Whcih", "Which"),
                ("Waht", "What"),
                ("helo", "hello"),
            ]
            return reworded(questions, *luck.sample([*typos, ("Dubble", "Double")], 3))
        case 1:
            return reworded(questions, ("total", "amount"))
        case 2:
            luck.shuffle(questions)
        case 3:
            for each in questions:
                each |= {
                    part: "# Read me.\n" + each[part] for part in ("starter", "solution") if part in each
                }
        case 4:
            for each in (each for each in questions if "choices" in each):
                luck.shuffle(each["choices"])
                each["shuffle"] = luck.random() < 0.5
        case 5:
            for each in (each for each in questions if "choices" in each):
                each["choices"] = [f"new {luck.random()}", *each["choices"]]
        case 6:
            for each in (each for each in questions if "choices" in each):
                each["choices"] = [text for text in each["choices"] if text not in ("a list", "six")]
        case 7:
            for each in questions:
                each.pop("id", None)
        case 8:
            question["id"] = question["hints"][0]
    return questions


@pytest.mark.parametrize("seed", range(12))
def test_random_edits_never_change_a_mark(term, seed):
    luck = random.Random(seed)
    names = luck.sample(sorted(QUESTIONS), 5)
    questions = [copy.deepcopy(QUESTIONS[name]) | {"hints": [name]} for name in names]
    for question in questions:
        question |= {"id": question["hints"][0]} if seed % 2 else {}
        question |= {"shuffle": True} if "choices" in question and seed % 3 else {}
    quiz = {"draw": 3} if seed % 4 == 0 else {}
    term.release(questions, **quiz)

    def marks(student, stored=None):
        course, graded = Course(term.course), term.graded(student, stored)
        return {
            course.exercise(each.exercise.id).hints[0]: None if each.result.broken else each.result.score
            for each in graded
        }

    before = {}
    for student, sheet in (("ada", RIGHT), ("bob", WRONG)):
        asked = term.workspace(student).quiz("q").questions
        term.answer(student, *(sheet.get(q.hints[0]) or [str(2 * int(q.prompt[-1]))] for q in asked))
        before[student] = marks(student)
    assert set(before["ada"].values()) == {1}
    assert max(before["bob"].values()) < 1

    for _ in range(4):
        questions = harmless_edit(luck, questions)
    term.write(questions, **quiz)
    for student, earned in before.items():
        assert marks(student) == earned
        assert marks(student, by_hand(term.stored(student))) == earned
    term.release(questions, **quiz)
    for student, earned in before.items():
        assert marks(student) == earned
        assert all(
            mark in (None, earned.get(name))
            for name, mark in marks(student, by_hand(term.stored(student))).items()
        )
    term.forget_releases()
    for student, earned in before.items():
        assert all(mark in (None, earned.get(name)) for name, mark in marks(student).items())


ONE, SUM, BUG, GAP = (QUESTIONS[name] for name in ("one", "sum", "bug", "gap"))
MENDED = reworded(ONE, ("tupel", "tuple"))
OTHER_BUG = BUGGY.replace("= 0", "= 6")
SQUARE = {
    "kind": "fill_in",
    "starter": "print(____)  # the square of 3\n",
    "solution": "print(9)  # the square of 3\n",
    "cases": [{"prints": "9"}],
}
LINES = ["print('helo')", "print('a')", "print('b')"]
GREETING = {"kind": "order_lines", "solution": "\n".join(LINES)}
PICKS = (["a tupel"], ["a list"], ["a lisp"])


@pytest.mark.parametrize(
    ("old", "new", "given", "marks"),
    [
        (ONE, MENDED, PICKS, [1, 0, 0]),
        (ONE, ONE | {"answer": "a list"}, PICKS, [0, 1, 0]),
        (ONE, ONE | {"answer": ["a tupel", "a list"]}, PICKS, [1, 1, 0]),
        (ONE, MENDED | {"answer": "a list"}, PICKS, [None, 1, 0]),
        (ONE, MENDED | {"answer": "a list", "earlier_answers": {"tupel": "tuple"}}, PICKS, [0, 1, 0]),
        (ONE, MENDED | {"answer": "a list", "earlier_answers": "new_key"}, PICKS, [None, 1, 0]),
        (ONE, MENDED | {"answer": "a list", "earlier_answers": "old_key"}, PICKS, [1, 0, 0]),
        (ONE, ONE | {"choices": ["a tupel", "a list", "a set"], "answer": "a set"}, PICKS, [None, 0, None]),
        (ONE, ONE | {"prompt": "Which can change?", "answer": "a list"}, PICKS, [None, None, 0]),
        (ONE, {"kind": "number", "answer": "1"}, PICKS, [None] * 3),
        (SUM, SUM | {"answer": "6"}, (["5"], ["6"]), [0, 1]),
        (SUM, SUM | {"tolerance": 1}, (["5"], ["6"]), [1, 1]),
        (SUM, SUM | {"prompt": "2 + 4?", "answer": "6"}, (["5"], ["6"], ["7"]), [None, None, 0]),
        (SUM, SUM | {"prompt": "2 * 3?", "answer": "6"}, (["5"], ["6"]), [None, None]),
        (SUM, SUM | {"answer": "6", "earlier_answers": "old_key"}, (["5"], ["6"]), [0, 1]),
        (
            {"choices": ["True", "False"], "answer": "True"},
            {"choices": ["Yes", "Never true"], "answer": "Never true"},
            (["True"], ["False"]),
            [None, None],
        ),
        (SQUARE, reworded(SQUARE, ("square", "cube"), ("9", "27")), (["9"], ["27"]), [None, None]),
        (SQUARE, reworded(SQUARE, ("the square", "The square")), (["9"], ["27"]), [1, 0]),
        (GREETING, reworded(GREETING, ("helo", "hello")), (LINES, LINES[::-1]), [1, 0]),
        (
            GREETING,
            GREETING | {"solution": "print('b')\nprint('a')\nprint('hello')"},
            (LINES, LINES[::-1]),
            [None, None],
        ),
        (BUG, BUG | {"solution": OTHER_BUG}, (["3"], ["1"]), [0, 1]),
        (BUG, reworded(BUG, ("total = 0", "import math\ntotal = 0")), (["3"], ["4"], ["2"]), [1, 0, 0]),
        (GAP, GAP | {"starter": "____ = 2\nprint(____)\n"}, (["6"], ["5"]), [1, 0]),
        (GAP, GAP | {"cases": [{"prints": "5"}]}, (["6"], ["5"]), [0, 1]),
        (GAP | {"starter": "totl = 2\nprint(____)\n"}, GAP, (["total * 3"],), [None]),
        (
            GAP | {"starter": "totl = 2\nprint(____)\n"},
            GAP | {"earlier_answers": "new_key"},
            (["total * 3"],),
            [1],
        ),
    ],
)
def test_an_edit_gives_a_mark_only_where_it_is_sure(term, old, new, given, marks):
    term.release([old | {"id": "a"}])
    for n, typed in enumerate(given):
        term.answer(f"s{n}", typed)
    term.write([new | {"id": "a"}])
    assert [term.marks(f"s{n}")[0] for n in range(len(given))] == marks


def test_without_the_editions_the_teacher_settles_it_in_the_question(term):
    old = [ONE | {"id": "a"}, QUESTIONS["order"] | {"id": "b"}, BUG | {"id": "c"}]
    term.release(old)
    term.answer("ada", RIGHT["one"], RIGHT["order"], RIGHT["bug"])
    term.forget_releases()
    renames = {"tupel": "tuple", "total": "amount"}
    new = reworded(old, *renames.items())
    term.write(new)
    assert term.marks("ada") == [None] * 3
    term.write([question | {"earlier_answers": renames} for question in new])
    assert term.marks("ada") == [1, 1, 1]


def test_a_question_that_was_added_is_no_zero_and_one_that_was_skipped_is(term):
    term.release([ONE, SUM])
    term.answer("ada", RIGHT["one"], [])
    added = {"kind": "number", "prompt": "New", "answer": "1"}
    term.write([added, SUM, ONE])
    assert term.marks("ada") == [None, 0, 1]
    term.write([added | {"points": 0}, SUM, ONE])
    assert term.marks("ada") == [0, 0, 1]


def test_answering_after_a_second_release_loses_no_earlier_answer(term):
    term.release([ONE, SUM])
    term.answer("ada", RIGHT["one"], RIGHT["sum"])
    term.release([BUG, reworded(SUM, ("Waht", "What")), ONE])
    new, changed, moved = term.workspace("ada").task("q").submissions
    assert (new.absent, changed.absent, moved.answer) == (True, True, ("a) a tupel",))
    assert "has changed" in changed.changed
    term.answer("ada", RIGHT["bug"], [], [])
    assert term.marks("ada") == [1, 1, 1]
    term.answer("ada", [], WRONG["sum"], WRONG["one"])
    term.release([ONE, SUM, BUG])
    assert term.marks("ada") == [0, 0, 1]


def test_an_answer_that_is_changed_by_hand_is_read_as_it_now_stands(term):
    term.release([BUG])
    term.answer("ada", WRONG["bug"])
    assert term.marks("ada", replace(term.stored("ada"), typed={"q.1": ("3",)})) == [1]


def test_a_stamp_holds_nothing_of_the_key_and_a_forged_one_earns_nothing(term):
    many = QUESTIONS["many"]
    term.release([many])
    term.answer("ada", ["two"])
    term.write([many | {"answer": ["four", "six"]}])
    assert Course(term.course).exercise("q.1").several
    assert kinds.of(Course(term.course).exercise("q.1")).stamp == kinds.of(term.copy.exercise("q.1")).stamp
    term.write([many])
    as_one = kinds.of(replace(term.copy.exercise("q.1"), several=False))
    assert term.marks("ada", term.stored("ada").with_answer(as_one, ("a) two",))) == [None]


def test_a_typed_letter_that_two_releases_read_differently_has_no_mark(term):
    term.release([ONE | {"id": "a"}])
    term.release(
        [ONE | {"id": "a", "choices": ["a list", "a tupel", "a lisp"], "earlier_answers": "new_key"}]
    )

    def mark(typed):
        return term.marks("ada", answers.parse(f"q.a: {typed}\n".encode()))[0]

    assert [mark(typed) for typed in ("a", "b", "c", "a tupel")] == [None, None, 0, 1]
    shutil.rmtree(term.course / EDITIONS / "q" / "2")
    assert [mark(typed) for typed in "abc"] == [1, 0, 0]


# As each of the graders 0.1 to 0.3 wrote it.
EARLIER_FILE = b"""# Your answers. Hand this file in with your code.
version: 1
student: ada
answers:
  q.1: "a) a tupel"
  q.2: "3"
seen:
  q.1: "1202b945"
  q.2: "1202b945"
  q: "q.1 q.2"
"""


def test_an_earlier_graders_answers_are_read_on_the_copy_that_it_released(term):
    stored = answers.parse(EARLIER_FILE)
    term.release([ONE, BUG])
    term.forget_releases()
    assert term.marks("ada", stored) == [1, 1]
    term.write([MENDED, BUG])
    assert term.marks("ada", stored) == [None, 1]
    term.write([reworded(BUG, ("total = 0", "# Add up.\ntotal = 0")), MENDED])
    editions.keep_unrecorded(Course(term.course), term.copy)
    assert term.marks("ada", stored) == [1, None]


def test_a_release_before_the_edit_gives_an_earlier_graders_answers_their_keys(term):
    term.release([ONE, BUG])
    term.forget_releases()
    editions.keep_unrecorded(Course(term.course), term.copy)
    term.release([ONE, BUG])
    term.write(reworded([ONE, BUG], ("tupel", "tuple"), ("total", "amount")))
    assert term.marks("ada", answers.parse(EARLIER_FILE)) == [1, 1]


def test_the_file_has_only_the_sections_that_an_earlier_grader_reads(term):
    term.release([ONE])
    term.answer("ada", RIGHT["one"])
    written = yaml.safe_load((term.root / "ada/answers.yaml").read_bytes())
    assert list(written) == ["version", "student", "answers", "seen"]
    assert {type(value) for value in written["seen"].values()} == {str}


def test_a_comment_needs_no_edition(term):
    term.release([BUG])
    term.answer("ada", RIGHT["bug"])
    term.forget_releases()
    term.write([reworded(BUG, ("total = 0", "# Add up.\ntotal = 0"))])
    assert term.marks("ada") == [1]


def test_an_output_is_marked_on_the_data_file_that_was_released(term):
    spec = b"title: Read\nkind: predict_output\nstarter: print(open('word.txt').read())\n"
    write(term.course, {"exercises/e/exercise.yaml": spec, "exercises/e/starter/word.txt": b"hi\n"})
    term.release(["e"])
    term.answer("ada", ["hi"])
    write(term.course, {"exercises/e/starter/word.txt": b"hi\r\n"})
    assert term.graded("ada")[0].submission.origin is None
    write(term.course, {"exercises/e/starter/word.txt": b"ho\n"})
    assert term.marks("ada") == [1]


def test_an_exercise_that_is_moved_into_its_quiz_keeps_its_answers(term):
    write(term.course, {"exercises/e/exercise.yaml": yaml_write.dump(SUM | {"title": "Sum"}).encode()})
    term.release([ONE, "e"])
    term.answer("ada", RIGHT["one"], RIGHT["sum"])
    shutil.rmtree(term.course / "exercises")
    term.write([ONE, SUM])
    assert term.marks("ada") == [1, 1]


def test_a_quiz_that_is_renamed_gives_no_zeros_and_another_one_does(term):
    term.release([ONE, SUM])
    term.answer("ada", RIGHT["one"], RIGHT["sum"])
    (term.course / "quizzes/q.yaml").rename(term.course / "quizzes/r.yaml")
    write(term.course, {"quizzes/s.yaml": yaml_write.dump({"title": "S", "questions": [BUG]}).encode()})

    def faults(id):
        task = assemble(Course(term.course), id, "ada", term.stored("ada"), dict)
        return {submission.fault for submission in task.submissions}

    assert faults("r") == {"The answer was given to q, which seems to have been renamed to r since."}
    assert faults("s") == {""}


@pytest.mark.parametrize("seed", range(50))
def test_a_mended_key_is_never_lost_among_other_edits(term, seed):
    """The questions have no ids and are much alike, so that they are easily taken for each other."""
    luck, words = random.Random(seed), ["north", "east", "south"]

    def question(n):
        picks = {"choices": list(words), "answer": luck.choice(words)}
        typed = {"kind": "number", "answer": luck.choice("12")}
        return {"prompt": f"Waht of {n}?", "hints": [str(n)], **luck.choice([picks, typed])}

    questions = [question(n) for n in range(4)]
    term.release(questions)
    given = {each["hints"][0]: luck.choice(each.get("choices", "12")) for each in questions}
    term.answer("ada", *([typed] for typed in given.values()))
    for each in questions:
        if luck.random() < 0.5:
            each["prompt"] = each["prompt"].replace("Waht", "What")
        if luck.random() < 0.3:
            each["answer"] = luck.choice(each.get("choices", "12"))
    luck.shuffle(questions)
    del questions[luck.choice([3, 4]) :]
    term.write(questions)
    for each, mark in zip(questions, term.marks("ada"), strict=True):
        assert mark in (None, given[each["hints"][0]] == each["answer"])


def test_a_release_past_the_limit_of_editions_is_refused_before_it_writes(tmp_path):
    course = write(
        tmp_path / "course", {"exercises/sum/exercise.yaml": "title: S\nkind: number\nanswer: 4\n"}
    )
    write(course / EDITIONS, {f"sum/{n}/course.yaml": "" for n in range(1, editions.MOST_EDITIONS)})
    assert grade("release", "../first", cwd=course).returncode == 0
    refused = grade("release", "../second", cwd=course)
    assert (refused.returncode, (tmp_path / "second").exists()) == (2, False)
    assert "limit of 200 editions" in refused.stderr
