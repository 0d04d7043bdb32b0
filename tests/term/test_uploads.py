"""Which marks go to which cells of the LMS's sheet, when a run meets earlier ones."""

import re

ADA = 7, "Ada Byron"
PARTS = {"columns": "Exercise one (1),Exercise two (2)", "most": "6,4"}
WEEK1 = {"a_1_1_one.py": "x, y = 1, 2\n", "a_1_2_two.py": "x, y = 1, 0\n"}


def test_a_worksheet_alone_finds_its_assignment_and_gives_its_times(term):
    term.batch(term.from_moodle(*ADA, ids=("one", "two")), "week1")
    term.batch(term.from_moodle(27, "Ada Byron"), "week2")
    term.batch(None, *term.moodle((*ADA, "20 10:00", "Submitted for grading - 2 days late")))
    assert (term.sent(), term.grades("week1", "week2")) == (["8"], {"7": "8 10"})
    assert "another assignment" in term.batch(None, *term.moodle((47, "Ada Byron")), code=2)
    mailed = {"ada@example.org/three.py": term.HALF}
    assert "another assignment" in term.batch(mailed, "week2", *term.moodle(ADA), code=2)
    assert "download and grade that" in term.batch(None, *term.moodle((*ADA, "22 11:11")))
    assert term.sent() == ["8"]


def test_an_exercises_column_takes_that_exercises_mark(term):
    sheet = term.canvas("A,1,a,,,", **PARTS)
    for id, cells in [("one", ["6", ""]), ("two", ["6", "2"]), ("week1", ["6", "2"])]:
        term.batch(WEEK1, id, *sheet)
        assert term.sent("Exercise one (1)") + term.sent("Exercise two (2)") == cells
    term.say(times="student,assignment,time\n1,week1,2021-01-19 10:00\n")
    assert "no share" in term.batch(None, *sheet)
    assert term.sent("Exercise one (1)") == [""]


def test_a_column_of_another_name_is_for_the_whole_or_the_part_as_the_teacher_says(term):
    sheet = term.canvas("A,1,a,,", columns="HW (1)", most="100")
    assert "for one alone?" in term.batch(WEEK1, "one", *sheet, code=2)
    term.batch(WEEK1, "one", *sheet, "--column", "HW")
    assert term.sent("HW (1)") == ["100"]
    term.batch(WEEK1, "week1", *sheet)
    term.batch(WEEK1, "two", *sheet, "--column", "HW")
    assert term.sent("HW (1)") == ["80"]
    term.batch(WEEK1, "two", *term.canvas("A,1,a,,,"))
    assert term.sent("Loops (1)") == ["8"]


def test_a_worksheet_is_for_the_exercises_that_came_under_its_numbers(term):
    def run(number, id, work, *more, code=0):
        sheet = term.moodle((number, "Ada Byron", "18 10:00"))
        return term.batch(term.from_moodle(number, "Ada Byron", work, [id]), id, *sheet, *more, code=code)

    assert '--column "Grade"' in run(7, "one", term.RIGHT, code=2)
    run(7, "one", term.RIGHT, "--column", "Grade")
    assert term.sent() == ["10"]
    run(27, "two", term.HALF)
    assert term.sent() == ["5"]
    run(7, "two", term.HALF)
    assert term.sent() == ["8"]


def test_only_a_new_score_of_the_teachers_replaces_a_mark_given_in_the_lms(term):
    term.say(overrides="student,exercise,adjust\n1,one,-1\n")
    term.batch(WEEK1, "week1")
    sheet = term.canvas("A,1,a,,9.5,", "B,2,b,,,")
    term.batch({"b_2_3_one.py": term.RIGHT}, "week1", *sheet)
    assert term.sent("Loops (1)") == ["9.5", "6"]
    term.say(overrides="student,exercise,adjust\n1,one,-2\n")
    assert "6 takes the place of 9.5" in term.batch(None, *sheet)


def test_an_earlier_upload_is_known_although_it_was_out_of_other_points(term):
    term.batch(WEEK1, "week1")
    term.say(overrides="student,exercise,score\n1,two,EX\n")
    term.batch(None)
    assert "(8 to 10)" in term.batch({"a_1_3_three.py": term.RIGHT}, "week2", *term.canvas("A,1,a,,8,"))


def test_who_is_excused_only_in_canvas_is_listed(term):
    term.batch({"b_2_3_three.py": term.RIGHT}, "week2")
    said = term.batch(WEEK1, "week1", *term.canvas("A,1,a,,,", "B,2,b,,EX,"))
    assert 'until you give EX in overrides.csv: b (2) in "Loops (1)"' in said


def test_a_comment_typed_in_moodle_stays_and_our_own_is_brought_up_to_date(term):
    def run(ours, theirs):
        term.say(overrides=f"student,exercise,comment\n7,three,{ours}\n")
        sheet = term.moodle((*ADA, "25 10:00", "Submitted for grading", theirs))
        said = term.batch(term.from_moodle(*ADA), "week2", *sheet)
        return *term.sent("Feedback comments"), "typed in Moodle was kept" in said

    assert run("a < b", "") == ("a &lt; b", False)
    assert run("Good.", "a &lt; b") == ("Good.", False)
    assert run("Good.", "See me.") == ("See me.", True)


def test_the_report_leaves_excused_work_out_of_every_count(term):
    term.say(overrides="student,exercise,score\na,three,EX\n")
    term.batch({f"{name}/three.py": term.HALF for name in "abcd"}, "week2")
    page = (term.out / "report.html").read_text("utf-8")
    assert "0 of 3 passed" in page and re.findall(r'class="size">(\d+)', page) == ["3"]
