"""One student has one row, by whichever names their work comes."""

import pytest
from support import write

BOB = '"Byron, Bob",102,bob,,,'
BOTH = "one", "two"


def test_a_folder_that_the_sheet_has_placed_is_known_under_the_lmss_id(term):
    term.batch(term.week1("bob"), "week1", *term.canvas(BOB))
    term.batch({"byronbob_102_1_three.py": term.RIGHT}, "week2")
    assert term.grades("total") == {"bob": "20"}


def test_a_login_that_is_a_number_is_not_taken_for_another_students_canvas_id(term):
    term.batch({"byronbob_102_1_one.py": term.RIGHT}, "week1", *term.canvas(BOB.replace("bob", "103")))
    term.batch({"curiecy_103_2_three.py": term.RIGHT}, "week2")
    assert term.grades("total") == {"102": "6", "103": "10"}


def test_the_sheet_joins_two_rows_with_their_decisions_and_history(term):
    term.say(overrides="student,exercise,adjust\nbob,one,-1\n")
    term.batch(term.week1("bob"), "week1")
    term.batch({"byronbob_102_1_three.py": term.RIGHT}, "week2")
    assert "bob is now in the row of byronbob (102)" in term.batch(None, *term.canvas(BOB))
    assert term.sent("Loops (1)") + term.sent("Lists (2)") == ["9", "10"]
    assert "moved" not in term.batch(term.week1("bob"), "week1")
    assert term.grades("total") == {"102": "19"}
    assert term.history("bob", "week1") == [("9", "new work, override")] and not term.history("102", "week1")
    assert [path.name for path in (term.out / "feedback").iterdir()] == ["102.html"]


def test_rows_with_rival_work_are_joined_only_by_the_teacher(term):
    term.batch({"byronbob_102_1_extra.py": term.HALF}, "extra")
    assert "--join bob ID" in term.batch({"bob/extra.py": term.RIGHT}, "extra")
    assert "If so, add --join bob 102" in term.batch(None, *term.canvas(BOB, columns="extra (1),x (2)"))
    assert "is no student" in term.batch(None, "--join", "bbo", "102", code=2)
    term.batch(None, "--join", "bob", "102")
    term.batch({"bob/extra.py": term.RIGHT}, "extra")
    assert term.grades("extra") == {"102": "2"}


def test_the_same_name_in_another_form_is_raised(term):
    term.batch(term.week1("Bob Byron"), "week1")
    assert "may be one student" in term.batch({"byronbob_102_1_three.py": term.RIGHT}, "week2")
    assert "may be one" not in term.batch(None, "--join", "102", "Bob Byron")
    term.batch({"byronbob_102_2_extra.py": term.RIGHT}, "extra")
    assert term.grades("total") == {"Bob Byron": "22"}


@pytest.mark.parametrize("folder", ["ADA@example.org", "Ada Byron", "byron_ada"])
def test_a_folder_may_have_a_known_students_address_or_full_name(term, folder):
    term.batch(term.from_moodle(7, "Ada Byron"), "week2", *term.moodle((7, "Ada Byron")))
    term.batch(term.week1(folder), "week1")
    assert term.grades("total") == {"7": "20"}


@pytest.mark.parametrize("more", [(), ("--forget", "week1")])
def test_blind_work_takes_all_that_was_decided_to_the_students_own_row(term, more):
    term.say(
        overrides="student,exercise,score\n7,one,5\n",
        times="student,assignment,time\n7,week1,2021-01-21 10:00\n",
        extensions="student,assignment,due\n7,week1,2021-01-20\n",
    )
    term.batch(term.from_moodle(7, "Participant", ids=BOTH), "week1")
    term.batch(term.from_moodle(27, "Ada Byron"), "week2", *term.moodle((27, "Ada Byron")))
    term.batch(term.from_moodle(7, "Ada Byron", ids=BOTH), "week1", *term.moodle((7, "Ada Byron")), *more)
    assert (term.grades("name", "week1", "total"), term.sent()) == ({"27": "Ada Byron 8 18"}, ["8"])


def test_an_old_weeks_numbers_are_raised_and_its_worksheet_joins_them(term):
    term.batch({"7/extra.py": term.RIGHT}, "extra")
    term.batch({"27/bonus.py": term.HALF}, "bonus")
    (term.out / "records.sqlite").unlink()
    said = term.batch(term.from_moodle(27, "Ada Byron"), "week2")
    assert "only a number, and Moodle numbers each assignment anew: 7." in said
    assert "only a number" not in term.batch(None, *term.moodle((7, "Ada Byron")))
    assert (term.grades("total"), term.sent()) == ({"27": "13"}, ["10"])


def test_lost_records_lose_no_score_and_no_student(term):
    write(term.root, {"mine.csv": "student,exercise,score,adjust\n7,one,,-1\n7,two,EX,\n8,week1,3,\n"})
    people = (7, "Ada Byron", "18 10:00"), (8, "Bob Byron", "18 10:00")
    handins = term.from_moodle(7, "Ada Byron", ids=BOTH) | term.from_moodle(8, "Bob Byron", ids=BOTH)
    term.batch(handins, "week1", *term.moodle(*people), "--overrides", "mine.csv")
    (term.out / "records.sqlite").unlink()
    term.batch(term.from_moodle(27, "Ada King"), "week2", *term.moodle((27, "Ada King")))
    assert term.grades(*BOTH, "week1", "week2") == {"7": "5 EX 5 10", "8": "6 4 3 -"}
