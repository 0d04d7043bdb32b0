import pytest
from support import write

TIMES = "student,assignment,time\n"
SHEET = "Student,ID,Section,Lists (2)\nPoints Possible,,,10\nAda,101,,\nBob,102,,\n"


def blackboard(student, when, code):
    return {f"HW_{student}_attempt_2021-01-{when}-00_three.py": code}


def test_each_started_day_costs_its_share_down_to_zero(term):
    when = {"a": "19 00:09", "b": "19 00:11", "c": "21 23:00", "d": "22 08:00", "e": "21 08:00"}
    term.say(times=TIMES + "".join(f"{name},week1,2021-01-{time}\n" for name, time in when.items()))
    said = term.batch({**term.week1(*"abcdf"), "e/two.py": term.HALF}, "week1")
    assert term.grades("two", "week1", "late") == {
        "a": "4 10 -",
        "b": "4 9 late",
        "c": "4 7 late",
        "d": "4 0 late",
        "e": "2 0 late",
        "f": "4 10 -",
    }
    assert "Nothing says when 1 student handed in" in said
    assert (
        "Handed in Thu 21 Jan 2021, 23:00, 3 days late. The deadline was Mon 18 Jan 2021, 23:59 "
        "(Europe/Sofia). Exercise one 6 of 6 Exercise two 4 of 4 "
        "3 days late, at 10% of 10 points a day -3 Your mark 7 of 10"
    ) in term.page("c")


def test_work_that_is_late_by_an_unknown_amount_is_listed_and_not_uploaded(term):
    write(term.root, {"sheet.csv": SHEET})
    term.edit("course.yaml", "title: A term", "lms_late_policy: off")
    handins = {"ada_101_1_three.py": term.RIGHT, "bob_LATE_102_2_three.py": term.RIGHT}
    said = term.batch(handins, "week2", "--gradebook", "sheet.csv")
    assert "(102): week2: It is late, but the LMS does not say by how much" in said
    assert term.grades("three", "week2", "total") == {"101": "10 10 10", "102": "10 - -"}
    assert [row["Lists (2)"] for row in term.table("gradebook.csv")] == ["10", "10", ""]
    term.say(times=TIMES + "Bob,week2,2021-01-27 10:00\n")
    term.batch(None, "--gradebook", "sheet.csv")
    assert [row["Lists (2)"] for row in term.table("gradebook.csv")] == ["10", "10", "5"]


def test_an_extension_or_a_regrade_works_the_penalty_out_again(term):
    handins = blackboard("ada", "27-10-00", term.HALF)
    term.batch(handins, "week2")
    assert term.grades("week2") == {"ada": "0"}
    term.say(extensions="student,assignment,due\nADA,Week2,2021-01-26\n")
    term.batch(term.week1("ada"), "week1")
    assert term.grades("week2") == {"ada": "2.5"}
    assert "Your own deadline was Tue 26 Jan 2021, 23:59" in term.page("ada")
    term.edit("exercises/three/exercise.yaml", "returns: 2", "returns: 0")
    term.batch(handins, "week2")
    assert term.grades("week2") == {"ada": "7.5"}


def test_an_extension_settles_late_work_only_if_it_had_not_run_out(term):
    term.say(extensions="student,assignment,due\n1,week2,2099-01-01\n2,week2,2021-01-28\n")
    term.batch({"a_LATE_1_1_three.py": term.RIGHT, "b_LATE_2_2_three.py": term.RIGHT}, "week2")
    assert term.grades("week2") == {"1": "10", "2": "-"}


def test_the_same_work_counts_from_its_first_time_and_new_work_from_its_own(term):
    term.batch(blackboard("ada", "25-10-00", term.HALF) | blackboard("bob", "25-10-00", term.HALF), "week2")
    term.batch(blackboard("ada", "26-10-00", term.HALF) | blackboard("bob", "26-10-00", term.RIGHT), "week2")
    assert term.grades("week2") == {"ada": "5", "bob": "7.5"}
    term.batch(blackboard("bob", "26-10-00", term.RIGHT + "# mended by the teacher\n"), "week2")
    assert term.grades("week2")["bob"] == "7.5"


def test_a_time_that_contradicts_the_lms_is_raised(term):
    term.say(times=TIMES + "1,week2,2021-01-20 10:00\n")
    assert "The LMS says late, but" in term.batch({"a_LATE_1_1_three.py": term.RIGHT}, "week2")


def test_a_spreadsheets_dates_are_read_by_the_column_and_never_guessed(term):
    term.edit("course.yaml", "2021-01-25", "2021-02-01")
    handins = {f"{name}/three.py": term.RIGHT for name in ("ada", "bob")}
    term.say(times="Student;Assignment;Time\nada;week2;2/3/2021 9:00 AM\n")
    assert "times.csv:2: `2/3/2021 9:00 AM` could be 2 March or 3 February" in term.batch(
        handins, "week2", code=2
    )
    term.say(times="Student;Assignment;Time\nada;week2;2/3/2021 9:00 AM\nbob;week2;1/30/2021 9:00 AM\n")
    term.batch(handins, "week2")
    assert term.grades("week2") == {"ada": "5", "bob": "10"}


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("ada,one,2021-01-20", ":2: one is not an assignment. Name week1"),
        ("ada,weke1,2021-01-20", "Did you mean `week1`?"),
        ("ada,,2021-01-20", "does not say which work"),
        ("ada,week1,2021-01-20\nAda,week1,2021-01-21", ":3: Line 2 is about the same work"),
    ],
)
def test_a_faulty_extension_is_refused_by_row(term, rows, words):
    term.say(extensions=f"student,assignment,due\n{rows}\n")
    assert words in term.batch(term.week1("ada"), "week1", code=2)
    assert not (term.out / "grades.csv").exists()


def test_one_download_does_not_vouch_for_two_deadlines(term):
    handins = {"ada_1_1_one.py": term.RIGHT, "ada_1_2_three.py": term.RIGHT}
    assert "Nothing says when 1 student" in term.batch(handins, "week1", "week2")
