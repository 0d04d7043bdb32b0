"""Assignments in course.yaml: their dates, and releasing, verifying and listing them."""

import re
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from support import grade, write

from grader.course import dates
from grader.course.assignments import LateRule
from grader.course.course import Course
from grader.course.problems import SpecError
from grader.workspace.deadlines import deadlines
from grader.workspace.workspace import Workspace

SOFIA = ZoneInfo("Europe/Sofia")
TERM = """
    timezone: Europe/Sofia
    assignments:
      week1:
        title: Loops
        work: [one, intro]
        due: 2021-01-18 23:59
        late: {per_day: 10%, days: 3, grace_minutes: 10}
      week2: {title: Lists, work: [quiz], due: 2099-01-25, late: {per_day: 5%}}
      week3: {title: Secrets, work: [three, unwritten]}
"""


@pytest.fixture
def course(tmp_path):
    spec = "title: {0}\nstarter: '# {0}'\nsolution: x = 1\ncases: [{{call: x, returns: 1}}]\n".format
    files = {f"exercises/{id}/exercise.yaml": spec(id) for id in ("one", "two", "three", "warmup")}
    files |= {
        "course.yaml": TERM,
        "quizzes/quiz.yaml": "title: Quiz\nquestions: [two]\n",
        "lessons/intro.md": "![](map.png)\n\n::exercise warmup\n::exercise three\n::exercise two\n",
        "lessons/map.png": "a",
        "lessons/week3.md": "# Secrets\n\n![](three.png)\n",
        "lessons/three.png": "b",
    }
    return write(tmp_path / "course", files)


def release(course, *more, code=0):
    done = grade("release", "../copy", *more, cwd=course)
    assert done.returncode == code, done.stdout + done.stderr
    files = [path for path in (course.parent / "copy").rglob("*") if path.is_file() and path.suffix != ".whl"]
    return done, {path.relative_to(course.parent / "copy").as_posix(): path.read_text() for path in files}


@pytest.mark.parametrize(
    "text",
    [
        "2027-01-18 21:30",
        " 2027-01-18T21:30:00.250 ",
        "2027-01-18T19:30Z",
        "2027-01-18 14:30:00 -0500",
        "2027-01-18 22:30 UTC+3",
        "2027/1/18 9:30 pm",
        "18.01.2027 21:30",
        "18/01/2027 21:30",
        "1/18/2027 9:30:00\u202fPM",
        "Monday, 18 January 2027, 9:30 PM",
        "Jan 18th, 2027 at 9:30 p.m.",
        "18-Jan-2027 21:30",
    ],
)
def test_a_time_reads_the_same_however_it_is_written(text):
    assert dates.parse(text, SOFIA, deadline=False) == datetime(2027, 1, 18, 19, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("05/01/2027 10:00", "5 January or 1 May"),
        ("18/01/27 10:00", "year in full"),
        ("Jan 18 10:00", "year in full"),
        ("2027-02-30 10:00", "exists"),
        ("2027-01-18 10:00 EST", "not a date"),
        ("2027-01-18", "no time of day"),
        ("46405.5", "not a date"),
        ("0/0/2027 10:00", "exists"),
    ],
)
def test_a_time_in_doubt_is_refused(text, words):
    with pytest.raises(ValueError, match=words):
        dates.parse(text, SOFIA, deadline=False)


@pytest.mark.parametrize(
    ("due", "time", "days"),
    [
        ("2027-01-18 23:59", "2027-01-19 00:09:59", 0),
        ("2027-01-18 23:59", "2027-01-19 00:10", 1),
        ("2027-01-18", "2027-01-20 00:09", 1),
        ("2027-01-18", "2027-01-20 00:10", 2),
        ("2027-01-18", "2028-01-18 12:00", 365),
        ("2027-03-27 23:59", "2027-03-29 00:30", 2),  # 23 and a half hours, as the clocks went forward
        ("2027-10-30 23:59", "2027-10-31 23:50", 1),  # nearly 25 hours, as they went back
        ("2027-10-31 03:30", "2027-10-31T03:10+02:00", 1),  # the second 03:10 of that night
    ],
)
def test_days_late_follow_the_courses_clock(due, time, days):
    moments = dates.parse(time, SOFIA, deadline=False), dates.parse(due, SOFIA, deadline=True)
    assert LateRule(10, grace_minutes=10).days_late(*moments) == days


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("timezone: Europe/Sofia", "title: T", "needs the course's time zone"),
        ("Europe/Sofia", "Europe/Sophia", "Did you mean `Europe/Sofia`"),
        ("Europe/Sofia", "../x", "not a time zone"),
        ("10%", "0.1", ":8: `per_day` must be a share"),
        ("2021-01-18", "01/02/2021", ":7: .* could be"),
        ("due: 2099-01-25, ", "", "`late` needs a deadline"),
        ("week2:", "two:", "already the id"),
        ("[quiz]", "[one]", "is in `week1` too"),
        ("grace_minutes", "grace", "Unknown key"),
    ],
)
def test_a_fault_in_the_term_is_named_with_its_line(course, old, new, words):
    write(course, {"course.yaml": "\n#" + re.sub(r"(?m)^    ", "", TERM.replace(old, new))})
    with pytest.raises(SpecError, match=words):
        Course(course).expand(["week1"])


def test_each_week_adds_to_the_students_copy_and_holds_nothing_of_a_later_one(course):
    done, first = release(course, "week1")
    assert "Not released yet: week2, week3, two." in done.stdout
    assert {name.split("/")[1] for name in first if "/" in name} == {"one", "warmup", "intro.md", "map.png"}
    assert not re.search(r"three|two|week[23]|Secrets|title: .?Lists", "".join(first.values()))
    _, second = release(course, "week2")
    assert "title: Lists" in second["course.yaml"]
    assert first.keys() < second.keys() and "::exercise two" in second["lessons/intro.md"]
    assert not re.search("three|week3|Secrets|x = 1", "".join([*second, *second.values()]))
    assert release(course)[1] == second
    assert "There is no `unwritten`" in release(course, "week3", code=2)[0].stderr
    assert "would also give away" in release(course, "week1", "--practice", code=2)[0].stderr


def test_a_practice_copy_by_id_holds_only_those_solutions(course):
    _, files = release(course, "week2", "--practice")
    assert [name for name, text in files.items() if "x = 1" in text] == ["exercises/two/exercise.yaml"]


def test_a_week_is_verified_by_its_id(course):
    done = grade("verify", "week2", cwd=course)
    assert (done.returncode, re.findall(r"(?m)^(?:ok|warn) +(\w+)", done.stdout)) == (0, ["quiz", "two"])
    assert "There is no `unwritten`" in grade("verify", cwd=course).stdout


def test_students_see_what_is_due_and_when(course):
    release(course, "week1", "week2")
    said = grade(cwd=course.parent / "copy").stdout
    assert "Loops: one (0 of 1 done)\n  Was due Mon 18 Jan 2021, 23:59 (Europe/Sofia)\nLists" in said
    assert "Due Sun 25 Jan 2099, 23:59 (Europe/Sofia), in " in said and "costs 5% of the points" in said
    assert "Name one part of its work: `one`" in grade("week1", cwd=course.parent / "copy").stderr
    nothing_done = Workspace(Course(course), course).progress(run=None)
    soon = deadlines(Course(course), nothing_done, datetime(2021, 1, 18, 20, 30, tzinfo=SOFIA))[0]
    assert soon.left == "in 3 hours" and "more than 3 days late scores 0" in soon.rule


def test_a_doubt_about_a_student_id_is_raised_only_where_there_are_versions(term):
    term.edit("exercises/three/exercise.yaml", "points: 10", "points: 10\nvariables: {n: [7, 8]}")
    own = {"one.py": term.RIGHT, "three.py": term.RIGHT, "answers.yaml": "student: ada\nanswers: {}\n"}
    said = term.batch({f"{who}/{name}": own[name] for who in ("ada", "bob") for name in own})
    assert "week2: The student id ada" in said and "week1: The student id" not in said
