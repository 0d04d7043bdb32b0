"""Hand-ins that are not what they seem. No code runs here."""

from datetime import datetime

import pytest
from support import write

from grader.batch.plan import Planner
from grader.course.course import Course
from grader.submissions import download

TRIPLE = "def triple(x):\n    return 3 * x\n"
TESTS = "from averages import mean\n\ndef test_mean():\n    assert mean([1, 3]) == 2\n"
ANSWERS = "version: 1\nanswers:\n  quiz.sum: '2'\n"
PROGRAMS = {
    "exercises/test_mean/exercise.yaml": "title: Test it\nkind: write_tests\nmodule: averages\n",
    "exercises/test_mean/starter/averages.py": "def mean(xs):\n    return sum(xs) / len(xs)\n",
    "exercises/test_mean/starter/test_mean.py": "from averages import mean\n",
    "solutions/test_mean.py": TESTS,
    "solutions/secret.py": TRIPLE,
    "exercises/greet/exercise.yaml": "title: Greet\ncases: [{stdin: Al, prints: Good morning Al}]\n",
    "solutions/greet.py": "print('Good morning', input('Your name? '))\n",
    "exercises/age/exercise.yaml": "title: Age\ncases: [{stdin: '1', prints: Next year 2}]\n",
    "solutions/age.py": "print('Next year', int(input('Your age? ')) + 1)\n",
}


@pytest.fixture
def plan(room):
    write(room.course, PROGRAMS)

    def planned(files, *ids, prefix="ada/"):
        room.hand_in({prefix + name: content for name, content in files.items()})
        (handed,) = download.read(room.handins, ids).handins
        return Planner(Course(room.course), ids).plan(handed)

    return planned


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"hw.py": TRIPLE}, "work on secret"),
        ({"week2.py": TRIPLE + "print(triple(2)  # or double\n"}, "work on secret"),
        ({"hw (1).py": "a = 1", "hw (2).py": "a = 2"}, "they differ"),
    ],
)
def test_a_doubt_about_which_work_is_meant_gives_no_grade(plan, files, words):
    ((task, intake),) = plan(files, "hw").tasks
    assert words in task.submissions[0].fault
    assert "overrides.csv" in intake.fault


@pytest.mark.parametrize(
    "code",
    [
        TRIPLE + "def double(x): ...",
        TRIPLE + "double = lambda x: 2 * x",
        TRIPLE + "from operator import neg as double",
        "def dobule(x): ...",
    ],
)
def test_work_that_has_something_of_the_exercise_or_of_none_is_graded(plan, code):
    planned = plan({"hw.py": code}, "hw")
    assert (bool(planned.tasks[0][0].submissions[0].files), planned.flags) == (True, [])


@pytest.mark.parametrize("starter", [{}, {"hw.py": "def double(x):\n    pass\n"}])
def test_a_misnamed_file_with_the_work_is_no_zero_and_work_left_undone_is(plan, starter):
    files = {"week1.py": "def double(x): ...", "greet.py": PROGRAMS["solutions/greet.py"], **starter}
    faults = [intake.fault for _, intake in plan(files, "hw", "secret", "greet").tasks]
    assert ("week1.py" in faults[0], faults[1:]) == (True, ["", ""])


@pytest.mark.parametrize(
    ("id", "name", "content"),
    [
        ("greet", "task1.py", "print('Good morning', input('Who? '))"),
        ("greet", "test.py", "print('Good morning', input('Who? '))"),
        ("greet", "greet", "print('Good morning', input('Who? '))"),
        ("greet", "greet.txt", "print('Good morning', input('Who? '))"),
        ("secret", "test.py", TRIPLE),
        ("secret", "secret.txt", TRIPLE),
        ("test_mean", "tests.py", TESTS),
        ("test_mean", "test_averages.py", TESTS),
        ("test_mean", "week3.py", TESTS),
        ("quiz", "ada_answers.yaml", ANSWERS),
        ("quiz", "answers.txt", ANSWERS),
    ],
)
def test_a_misnamed_program_test_file_or_answers_file_is_no_zero(plan, id, name, content):
    (_, misnamed), (_, other) = plan({name: content, "hw.py": "def double(x): ..."}, id, "hw").tasks
    assert (f"{name} seems to hold" in misnamed.fault, other.fault) == (True, "")


def test_other_files_leave_no_doubt_that_work_is_missing(plan):
    files = {"scratch.py": "print(1)", "test_hw.py": "def test_it(): ...", "notes.txt": "answers: none yet"}
    files |= {"greet.txt": "Good morning Al", "test_greet.py": "def test_it(): assert 'Good morning' in out"}
    planned = plan({**files, "hw.py": "def double(x): ..."}, "greet", "test_mean", "quiz", "hw")
    assert [intake.fault for _, intake in planned.tasks] == [""] * 4


@pytest.mark.parametrize(("name", "more"), [("tests.py", []), ("test_mean_final.py", ["quiz"])])
def test_a_test_file_that_can_only_be_the_work_is_graded(plan, name, more):
    assert plan({name: TESTS}, "test_mean", *more).tasks[0][1].source == name


def test_a_program_with_another_exercises_texts_is_graded_and_flagged(plan):
    planned = plan({"greet.py": PROGRAMS["solutions/age.py"]}, "greet")
    assert planned.tasks[0][0].submissions[0].files
    assert planned.flags == ["greet.py was graded as greet, but may be work on age."]


@pytest.mark.parametrize(
    ("content", "flagged"),
    [
        ("a = 1".encode("utf-16"), True),
        ("a = 1".encode("utf-16-le"), True),
        ("a = 'é'".encode("cp1252"), True),
        (b"PK\3\4\0\0word/document.xml", True),
        (rb"{\rtf1\ansi a = 1}", True),
        ("# coding: cp1252\na = 'é'".encode("cp1252"), False),
        ("a = 'é'\r\n".encode("utf-8-sig"), False),
    ],
)
def test_a_file_that_is_not_text_is_raised_with_the_teacher(plan, content, flagged):
    assert ("cannot be read as text" in "".join(plan({"hw.py": content}, "hw").flags)) == flagged


def test_every_file_that_was_not_used_is_named_but_the_courses_own(plan, room):
    write(room.course / "exercises/hw/starter", {"same.csv": "1", "changed.csv": "1"})
    files = {"hw.py": "import tools", "tools-1.py": "", "spare.py": "", "same.csv": "1", "changed.csv": "2"}
    files |= {"answers.yaml": "answers: {}", "course.yaml": "", "lessons/a.md": "", "essay.pdf": ""}
    assert plan(files, "hw").tasks[0][1].notes[-1] == "Not used: spare.py, changed.csv, essay.pdf."


def test_the_time_is_that_of_the_attempt_that_was_graded(plan):
    files = {"2027-01-18-21-26-00_hw.py": "a = 1", "2027-01-25-08-00-00_essay.pdf": ""}
    assert plan(files, "hw", prefix="HW_ada_attempt_").arrival.time == datetime(2027, 1, 18, 21, 26)


def test_a_students_own_names_and_dates_say_nothing_about_time(plan, room):
    own = room.zip({"HW_ada_attempt_2020-01-01-00-00-00_hw.py": "a = 1"})
    names = {"HW_ada_attempt_2020-01-01-00-00-00_work.zip": own}
    planned = plan(names, "hw", prefix="ada_LATE_1815_52_")
    assert (planned.tasks[0][0].student, planned.arrival) == ("1815", download.Arrival(late=True, upload=52))
