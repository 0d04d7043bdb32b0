"""Progress follows the work and the course as they are now."""

import json

import pytest
from support import grade, notebook, write

from grader.api import Grader
from grader.course.course import Course
from grader.workspace.workspace import Workspace

CODE = "title: Double\ncases:\n  - call: double(2)\n    returns: 4\n"
RIGHT, WRONG = "def double(x):\n    return 2 * x\n", "def double(x):\n    return x\n"
COURSE = {
    "exercises/code/exercise.yaml": CODE,
    "exercises/sum/exercise.yaml": "title: Sum\nkind: number\nanswer: 3\nhints: [Add., Again.]\n",
    "exercises/own/exercise.yaml": """
        title: Own
        variables: {n: {min: 1, max: 9999}}
        cases: [{call: print(n), prints: "{{ n }}"}]
        """,
    "exercises/essay/exercise.yaml": "title: Essay\nkind: written\nrubric: [{id: a, text: Clear}]\n",
    "quizzes/quiz.yaml": "title: Quiz\nquestions: [{id: a, kind: number, answer: 1}, sum]\n",
}


class Desk:
    def __init__(self, root, grader):
        self.course, self.folder, self.grader, self.regraded = root / "course", root / "work", grader, 0
        self.folder.mkdir()

    def workspace(self):
        return Workspace(Course(self.course), self.folder)

    def grade(self, id, files):
        write(self.folder, files)
        self.workspace().grade(self.grader, self.workspace().task(id))

    def state(self, id):
        def run(job):
            self.regraded += 1
            return job(self.grader)

        return self.workspace().progress(run).of(id).state


@pytest.fixture
def desk(tmp_path):
    with Grader(write(tmp_path / "course", COURSE)) as grader:
        yield Desk(tmp_path, grader)


@pytest.mark.parametrize(
    ("id", "name", "right", "wrong", "others", "states"),
    [
        ("code", "code.py", RIGHT, WRONG, {}, "passed changed"),
        ("code", "code.ipynb", notebook(RIGHT), notebook(WRONG), {}, "passed changed"),
        ("code", "lib/a.py", RIGHT, WRONG, {"code.py": "from lib.a import double"}, "passed changed"),
        ("sum", "answers.yaml", "sum: 3", "sum: 4", {}, "passed tried"),
        ("quiz", "answers.yaml", "{sum: 3, quiz.a: 1}", "{sum: 3, quiz.a: 2}", {}, "passed tried"),
        ("essay", "essay.md", "Words.", "\n", {}, "recorded new"),
    ],
    ids=["file", "notebook", "module", "question", "quiz", "written"],
)
def test_work_is_done_only_while_it_is_there_and_right(desk, id, name, right, wrong, others, states):
    done, spoilt = states.split()
    desk.grade(id, {name: right, **others})
    assert (desk.state(id), desk.regraded) == (done, 0)
    write(desk.folder, {name: wrong})
    assert desk.state(id) == spoilt
    (desk.folder / name).unlink()
    assert desk.state(id) == ("changed" if others else "new")
    write(desk.folder, {name: right})
    assert desk.state(id) == done


def test_a_pass_that_is_put_back_outlasts_many_failed_saves(desk):
    desk.grade("code", {"code.py": RIGHT})
    for n in range(12):
        desk.grade("code", {"code.py": f"double = {n}"})
    assert desk.state("code") == "tried"
    write(desk.folder, {"code.py": RIGHT.replace("\n", "\r\n").encode()})
    assert (desk.state("code"), desk.regraded) == ("passed", 0)


def test_work_on_an_exercise_that_has_changed_is_graded_again_once(desk):
    desk.grade("code", {"code.py": RIGHT})
    for spec, state, runs in [
        (CODE, "passed", 0),
        (CODE + "prompt: New.", "passed", 1),
        (CODE[:-2] + "5", "tried", 2),
    ]:
        write(desk.course, {"exercises/code/exercise.yaml": spec})
        assert (desk.state("code"), desk.state("code"), desk.regraded) == (state, state, runs)


def test_a_quiz_that_gains_a_question_is_not_done(desk):
    desk.grade("quiz", {"answers.yaml": "{sum: 3, quiz.a: 1}"})
    write(desk.course, {"quizzes/quiz.yaml": COURSE["quizzes/quiz.yaml"].replace("sum]", "sum, code]")})
    assert desk.state("quiz") == "tried"


def test_a_pass_belongs_to_the_id_that_earned_it(desk):
    desk.workspace().set_student("ada")
    desk.grade("own", {"own.py": f"n = {desk.workspace().exercise('own').values['n']}"})
    seen = (desk.folder / "answers.yaml").read_text().partition("seen")[2]
    for student, state in [("grace", "tried"), ("ada", "passed")]:
        desk.workspace().set_student(student)
        assert desk.state("own") == state
        assert (desk.folder / "answers.yaml").read_text().partition("seen")[2] == seen


def test_an_earlier_releases_file_keeps_its_hints_and_the_passes_that_hold(desk):
    passed = {"state": "passed", "score": 1, "max_score": 1}
    old = {
        "version": 1,
        "exercises": dict.fromkeys(["code", "sum", "quiz.a", "essay", "gone"], passed),
        "quizzes": {"quiz": {"quiz.a": 1, "sum": 1}},
        "hints": {"sum": 1},
    }
    files = {".grade-progress.json": json.dumps(old), "code.py": WRONG, "answers.yaml": "{sum: 3, quiz.a: 1}"}
    write(desk.folder, files)
    listed = grade("--course", desk.course, cwd=desk.folder).stdout
    assert "2 of 5 done" in listed
    assert [desk.state(id) for id in ("code", "sum", "quiz", "essay")] == ["tried", "passed", "passed", "new"]
    assert desk.regraded == 0
    assert desk.workspace().hints(desk.workspace().exercise("sum")) == ("Add.",)
