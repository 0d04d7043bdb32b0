import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import REPOSITORY, write

from grader.course import lessons
from grader.course.course import Course
from grader.course.locate import find_course
from grader.course.model import Entry
from grader.course.problems import SpecError
from grader.errors import GradeError

NUMBER = "title: A number\nkind: number\nanswer: 1\n"
ONE = {"exercises/one/exercise.yaml": NUMBER}


def test_the_nearest_course_upward_is_found(tmp_path, monkeypatch):
    write(tmp_path, {**ONE, "inner/exercises/a/exercise.yaml": NUMBER, "inner/work/deep/file": ""})
    monkeypatch.chdir(tmp_path / "inner/work/deep")
    assert find_course(None) == (tmp_path / "inner", (), False)


def test_without_a_course_the_bundled_one_is_used(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    found = find_course(None)
    assert found.bundled
    assert Course(found.root).lookup("courier_price") == "exercise"


def test_no_course_is_taken_from_inside_the_hand_ins(tmp_path, monkeypatch):
    write(tmp_path, {**ONE, "handins/ada/exercises/one/exercise.yaml": NUMBER})
    theirs = tmp_path / "handins/ada"
    monkeypatch.chdir(theirs)
    assert find_course(None, avoid=[tmp_path / "handins"]) == (tmp_path, (theirs,), False)
    with pytest.raises(GradeError, match="inside the hand-ins"):
        find_course(theirs, avoid=[tmp_path / "handins"])


def test_a_course_around_the_work_is_taken_only_if_named(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, {**ONE, "work/one.py": ""}))
    assert find_course(None, around=[tmp_path / "work"])[1:] == ((tmp_path,), True)
    assert find_course(tmp_path, around=[tmp_path / "work"]).root == tmp_path


def test_a_named_folder_must_be_a_course(tmp_path):
    with pytest.raises(GradeError, match="not a course"):
        find_course(tmp_path)


def test_what_the_order_leaves_out_comes_last_by_number(tmp_path):
    files = {f"exercises/{id}/exercise.yaml": NUMBER for id in ("w10", "w2", "z")}
    files |= {"lessons/q.md": "# Hi", "quizzes/q.yaml": "title: Q\nquestions: [z]\n"}
    course = Course(write(tmp_path, {**files, "course.yaml": "order: [q, z, quiz: q]\n"}))
    assert [(entry.kind, entry.id, course.title_of(entry)) for entry in course.order()] == [
        ("lesson", "q", "Hi"),
        ("exercise", "z", "A number"),
        ("quiz", "q", "Q"),
        ("exercise", "w2", "A number"),
        ("exercise", "w10", "A number"),
    ]


def test_what_the_order_leaves_out_follows_the_assignments(tmp_path):
    files = {f"exercises/{id}/exercise.yaml": NUMBER for id in "abcde"} | {"lessons/two.md": "# Hi"}
    settings = "order: [e]\nassignments: {one: {work: [d, c, e]}, two: {work: [b, unwritten]}}\n"
    course = Course(write(tmp_path, {**files, "course.yaml": settings}))
    assert [entry.id for entry in course.order()] == ["e", "d", "c", "two", "b", "a"]


def test_broken_files_block_no_other_exercise(tmp_path):
    course = Course(write(tmp_path, {**ONE, "exercises/two/exercise.yaml": "[", "course.yaml": "{"}))
    assert (course.exercise("one").answer, course.title) == ("1", tmp_path.name)
    assert course.title_of(Entry("exercise", "two")) is None


@pytest.mark.parametrize(
    ("id", "said"), [("onee", "Did you mean `one`"), ("../exercises/one", "has no"), ("", "has no")]
)
def test_an_unknown_id_is_refused(tmp_path, id, said):
    with pytest.raises(GradeError, match=said):
        Course(write(tmp_path, ONE)).lookup(id)


def test_a_commands_name_is_no_id(tmp_path):
    with pytest.raises(SpecError, match="is a command"):
        Course(write(tmp_path, {"exercises/batch/exercise.yaml": NUMBER})).exercise("batch")


def test_a_quiz_mixes_exercises_and_questions_in_place(tmp_path):
    quiz = "title: Q\nquestions: [one, {choices: [a, b], answer: a}, {id: n, kind: number, answer: 2}]"
    course = Course(write(tmp_path, {**ONE, "quizzes/q.yaml": quiz}))
    assert [(q.id, q.kind) for q in course.quiz("q").questions] == [
        ("one", "number"),
        ("q.2", "choice"),
        ("q.n", "number"),
    ]
    assert Course(tmp_path).exercise("q.n").answer == "2"
    assert not course.needs_student("q")


def test_a_quiz_reports_all_its_faults(tmp_path):
    quiz = "title: Q\ndraw: 9\nquestions:\n  - onee\n  - one\n  - one\n  - kind: number\n  - prompt: Why?\n"
    with pytest.raises(SpecError) as raised:
        Course(write(tmp_path, {**ONE, "quizzes/q.yaml": quiz})).quiz("q")
    assert [problem.line for problem in raised.value.problems] == [2, 4, 6, 7, 8]


def test_tools_litter_is_no_part_of_a_starter(tmp_path):
    starter = {
        f"exercises/one/starter/{name}": "" for name in ("data/a.csv", ".DS_Store", "__pycache__/x.pyc")
    }
    assert list(Course(write(tmp_path, {**ONE, **starter})).exercise("one").starter) == ["data/a.csv"]


def test_the_bundled_quiz_gives_a_reason_for_every_choice():
    questions = Course(REPOSITORY).quiz("linear_regression").questions
    assert len(questions) >= 7
    assert all(choice.why for question in questions for choice in question.choices)


@given(
    heading=st.text("aZ9é漢 ,.:?'()-_*`#&;[]<>\\~!\t\n", max_size=12)
    | st.text("aZ9é漢 ,.:?'()-", max_size=12)
)
def test_a_lessons_title_is_the_one_that_the_markdown_parser_finds(tmp_path_factory, heading):
    text = f"# {heading}\n===\n"
    course = Course(write(tmp_path_factory.mktemp("title"), {"lessons/one.md": text.encode()}))
    assert course.title_of(Entry("lesson", "one")) == (lessons.title(text) or "one")
