"""A time belongs to one piece of work, and older work never takes the place of later work."""

from contextlib import closing
from datetime import UTC, datetime

import pytest
from msgspec.structs import replace
from support import write

from grader.gradebook.records import Records

TIMES = "student,assignment,time\n"
LATE = "Submitted for grading - 2 days late"
ADA = 7, "Ada Byron"


def test_new_work_waits_for_a_time_of_its_own(term):
    term.batch(term.from_moodle(*ADA, term.HALF), "week2", *term.moodle(ADA))
    assert "nothing says when it came" in term.batch(term.from_moodle(*ADA), "week2")
    term.batch(term.from_moodle(*ADA), "week2", *term.moodle(ADA))  # which is out of date
    assert (term.grades("three", "week2"), term.sent()) == ({"7": "10 -"}, [""])
    term.batch(None, *term.moodle((*ADA, "27 10:00", LATE)))
    assert term.sent() == ["5"]


@pytest.mark.parametrize(
    ("first", "second", "mark"),
    [
        (("25 23:10", LATE), ("26 01:10", LATE), "7.5"),
        (("26 01:10",), ("25 23:10",), "10"),
        (("25 23:10",), ("26 01:10", LATE), "10"),
        (("26 23:10", LATE), ("27 01:17", LATE), "7.5"),
    ],
    ids=["zone mended", "zone mended back", "again, late", "again, later"],
)
def test_a_corrected_worksheet_counts_and_the_same_work_handed_in_again_does_not(term, first, second, mark):
    for row in (first, second):
        term.batch(term.from_moodle(*ADA), "week2", *term.moodle((*ADA, *row)))
    assert term.sent() == [mark]


def test_an_old_download_beside_a_newer_worksheet_is_pointed_out(term):
    term.batch(term.from_moodle(*ADA), "week2", *term.moodle(ADA))
    said = term.batch(term.from_moodle(*ADA), "week2", *term.moodle((*ADA, "27 10:07", LATE)))
    assert "If they have handed in again" in said and term.sent() == ["10"]


def test_a_row_of_times_csv_is_for_the_work_that_it_was_given_for(term):
    term.say(times=TIMES + "1,week2,2021-01-26 10:00\n")
    term.batch({"a_LATE_1_1_three.py": term.HALF}, "week2")
    assert "that of the earlier work" in term.batch({"a_LATE_1_2_three.py": term.RIGHT}, "week2")
    term.batch({"a_LATE_1_2_three.py": term.RIGHT}, "week2", "--regrade")
    (term.out / ".journal.sqlite").unlink()
    term.batch(None)
    assert term.grades("week2") == {"1": "-"}
    term.say(times=TIMES + "1,week2,2021-01-27 10:00\n")
    term.batch({"a_LATE_1_2_three.py": term.RIGHT + "# mended by the teacher\n"}, "week2")
    assert term.grades("week2") == {"1": "5"}


@pytest.mark.parametrize(
    ("first", "second", "year", "mark", "words"),
    [
        ("a_1_1_three.py", "1/three.py", "2021", "-", "Give the time"),
        ("1/three.py", "1/three.py", "2021", "10", "Like the earlier work"),
        ("a_1_1_three.py", "a_1_2_three.py", "2021", "10", "Canvas says on time"),
        ("a_1_1_three.py", "1/three.py", "2099", "10", ""),
    ],
)
def test_work_that_replaces_other_work_is_never_on_time_in_silence(term, first, second, year, mark, words):
    term.edit("course.yaml", "2021-01-25", f"{year}-01-25")
    term.batch({first: term.HALF}, "week2")
    said = term.batch({second: term.RIGHT}, "week2")
    assert term.grades("week2") == {"1": mark}
    assert words in said if words else "replaced" not in said


def test_last_weeks_files_in_this_weeks_download_leave_last_weeks_marks(term):
    term.batch({"a_1_1_one.py": term.HALF, "a_1_2_two.py": term.HALF}, "week1")
    whole = {
        f"{who}_{n}_{id}.py": term.RIGHT
        for who in ("a_1", "b_2")
        for n, id in enumerate(("one", "two", "three"), 10)
    }
    assert "with the id week1. It is from: a (1); b (2)." in term.batch(whole)
    assert term.grades("week1", "week2") == {"1": "5 10", "2": "- 10"}
    for _ in range(2):  # Canvas's "on time" was for week 2
        assert "handed in to a later assignment" in term.batch(whole, "week1")
    assert term.grades("one", "week1") == {"1": "6 -", "2": "6 -"}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("a_1_1_three.py", "a_1_2_three-1.py"),
        ("a_1_1_three.py", "1/three.py"),
        ("1/three.py", "1/three.py"),
        ("H_1_attempt_2021-01-20-10-00-00_three.py", "H_1_attempt_2021-01-21-10-00-00_three.py"),
    ],
)
def test_regrading_the_first_download_leaves_a_later_hand_in(term, first, second):
    term.batch({first: term.HALF}, "week2")
    term.batch({second: term.RIGHT}, "week2")
    term.edit("exercises/three/exercise.yaml", "returns: 1}", "returns: 5, weight: 4}")
    said = term.batch({first: term.HALF}, "week2", "--regrade")
    assert "was not graded again" in said and "three has changed since it was graded for 1 student" in said
    assert term.grades("three") == {"1": "10"}
    assert "has changed" not in term.batch({second: term.RIGHT}, "week2")
    assert term.grades("three") == {"1": "2"}


def test_the_lmss_order_counts_whatever_the_order_of_the_runs(term):
    for upload, code, mark in [(2, term.RIGHT, "10"), (1, term.HALF, "10"), (3, term.HALF, "5")]:
        term.batch({f"a_1_{upload}_three.py": code}, "week2")
        assert term.grades("three") == {"1": mark}


@pytest.mark.parametrize("named", ["Team A", "2"])
def test_a_groups_time_is_typed_once(term, named):
    term.say(groups="student,group\n1,Team A\n2,Team A\n")
    term.batch({"teama_LATE_1_1_three.py": term.RIGHT, "c_3_2_three.py": term.RIGHT}, "week2")
    term.say(times=TIMES + f"{named},week2,2021-01-26 10:00\n")
    term.batch(None)
    assert term.grades("week2") == {"1": "7.5", "2": "7.5", "3": "10"}


def test_a_draft_is_pointed_out(term):
    sheet = term.moodle((*ADA, "25 10:00", "Draft (not submitted)"))
    assert "only as a draft" in term.batch(term.from_moodle(*ADA), "week2", *sheet)
    assert "draft" not in term.batch(term.from_moodle(*ADA), "week2", *term.moodle(ADA))


def test_another_weeks_download_is_refused(term):
    term.batch(term.week1("ada"), "week1")
    before, names = term.outputs(), [f"s{n}" for n in range(10)]
    for handins in (
        term.week1("ada"),
        {**term.week1(*names), "ada/three.py": term.RIGHT},
        {f"{name}/essay.txt": "" for name in names},
    ):
        assert "nothing was graded" in term.batch(handins, "week2", code=2)
    assert "for week2" in term.batch(term.week1("ada"), "week1", "week2", code=2)
    assert term.outputs() == before
    term.batch({**term.week1("ada"), "bob/three.py": term.RIGHT}, "week2")
    assert term.grades("week2") == {"ada": "0", "bob": "10"}


QUESTION = '  - {{id: {}, kind: number, prompt: "1 + 1?", answer: 2}}\n'


def ask(term, *ids):
    write(term.course, {"quizzes/quiz.yaml": "title: Q\nquestions:\n" + "".join(map(QUESTION.format, ids))})


def test_answers_keep_their_time_when_the_quiz_is_changed(term):
    term.edit("course.yaml", "[three]", "[quiz]")
    handin = {"Ada Byron_7_assignsubmission_file/answers.yaml": "answers:\n  quiz.a: 2\n  quiz.b: 4\n"}
    for ids, mark in [("ab", "5"), ("a", "10"), ("ba", "5")]:
        ask(term, *ids)
        term.batch(handin, "week2", *term.moodle(ADA))
        assert term.sent() == [mark]
    assert term.history("7", "quiz")[1] == ("1", "changed exercise")


def test_new_work_does_not_take_the_time_of_work_whose_code_is_lost(term):
    term.batch(term.from_moodle(*ADA, term.HALF), "week2", *term.moodle(ADA))
    for name in ("records.sqlite", ".journal.sqlite"):
        (term.out / name).unlink()
    term.batch(term.from_moodle(*ADA), "week2", *term.moodle((*ADA, "27 10:00", LATE)))
    assert term.sent() == ["5"]


def test_the_download_that_was_taken_over_leaves_later_work(term):
    term.batch({"a_1_1_three.py": term.HALF}, "week2")
    (term.out / "records.sqlite").unlink()
    term.say(times=TIMES + "1,week2,2021-01-26 10:00\n")
    assert "three 5 -> 10 (new work)" in term.batch({"1/three.py": term.RIGHT}, "week2")
    assert "was not graded again" in term.batch({"a_1_1_three.py": term.HALF}, "week2")
    assert term.grades("week2") == {"1": "7.5"}


def test_work_by_mail_does_not_take_the_worksheets_time_for_the_work_before_it(term):
    term.batch(term.from_moodle(*ADA, term.HALF), "week2")
    said = term.batch({"Ada Byron/three.py": term.RIGHT}, "week2", *term.moodle(ADA))
    assert term.grades("week2") == {"7": "-"} and "handed in again" not in said
    term.say(times=TIMES + "7,week2,2021-01-26 10:00\n")
    term.batch(None, *term.moodle(ADA))
    assert term.sent() == ["7.5"]


def test_one_students_new_time_is_no_change_of_zone(term):
    bob = 8, "Bob Curie"
    download = term.from_moodle(*ADA) | term.from_moodle(*bob)
    term.batch(download, "week2", *term.moodle((*ADA, "26 20:10", LATE), bob))
    for given in ([None], [download, "week2"]):
        assert "handed in again" in term.batch(*given, *term.moodle((*ADA, "27 09:25", LATE), bob))
        assert term.sent() == ["7.5", "10"]


def test_a_newer_worksheet_does_not_bring_back_the_first_download(term):
    for code, time in [(term.HALF, "23 10:00"), (term.RIGHT, "24 10:00"), (term.HALF, "25 10:07")]:
        term.batch(term.from_moodle(*ADA, code), "week2", *term.moodle((*ADA, time)))
    assert term.sent() == ["10"]


def test_work_does_not_take_a_time_from_after_it_was_graded(term):
    term.batch(term.from_moodle(*ADA), "week2")
    with closing(Records(term.out)) as records:
        records.keep(replace(records.work("7", "three"), seen=datetime(2021, 1, 25, tzinfo=UTC)))
        records.commit()
    said = term.batch(term.from_moodle(*ADA), "week2", *term.moodle((*ADA, "27 10:00", LATE)))
    assert "handed in again" in said and term.sent() == ["10"]


@pytest.mark.parametrize(
    "first",
    [{"a_1_1_my_three.py": "x, y = 1, 2)"}, {"a_1_1_my_three.py": "x = 1", "a_1_2_old_three.py": "y = 2"}],
    ids=["a slip", "two files"],
)
def test_a_canvas_hand_in_that_the_teacher_has_put_right_stays_so(term, first):
    term.batch(first, "week2", code=2 if len(first) > 1 else 0)
    assert "attention" not in term.batch({"a_1_1_my_three.py": term.RIGHT}, "week2")
    assert "was not graded again" in term.batch(first, "week2")
    assert term.grades("week2") == {"1": "10"}


def test_missing_work_does_not_turn_a_doubt_into_a_zero(term):
    term.batch({"a/my_one.py": term.RIGHT, "a/old_one.py": term.HALF, "b/one.py": ""}, "week1", code=2)
    term.batch({"a/two.py": term.RIGHT}, "week1")
    assert term.grades("one", "two")["a"] == "- 4"


@pytest.mark.parametrize("id", ["three", "week2"])
def test_new_work_under_an_earlier_score_of_the_teachers_is_pointed_out(term, id):
    term.say(overrides=f"student,exercise,score\n1,{id},3\n")
    for upload, code, told in [(1, term.HALF, False), (2, term.RIGHT, True), (2, term.RIGHT, False)]:
        assert ("still counts" in term.batch({f"a_1_{upload}_three.py": code}, "week2")) == told
    assert term.grades("week2") == {"1": "3"}


def test_a_trial_run_before_the_deadline_raises_no_doubt(term):
    term.batch({"a/three.py": term.HALF}, "week2")
    with closing(Records(term.out)) as records:
        records.keep(replace(records.work("a", "three"), seen=datetime(2021, 1, 20, tzinfo=UTC)))
        records.commit()
    said = term.batch({"a/three.py": term.RIGHT}, "week2")
    assert "attention" not in said and "Nothing says when 1 student" in said


def test_a_trouble_that_many_have_takes_one_line(term):
    said = term.batch(
        {f"{name}_LATE_{n}_{n}_three.py": term.RIGHT for n, name in enumerate("abcd", 1)}, "week2"
    )
    assert said.count("It is late") == 1 and "4 students: a (1); b (2); c (3); d (4)." in said


def test_one_student_who_works_ahead_gives_the_class_no_zeros(term):
    term.edit("course.yaml", "2021-01-25", "2099-01-25")
    handins = {"a_1_1_one.py": term.RIGHT, "a_1_2_three.py": term.HALF, "b_2_3_one.py": term.RIGHT}
    assert "week2 was left out" in term.batch(handins, *term.canvas("A,1,a,,,", "B,2,b,,,"))
    assert (term.sent("Loops (1)"), term.sent("Lists (2)")) == (["6", "6"], ["", ""])
