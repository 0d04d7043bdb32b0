"""One out folder holds the term: a run changes what it was given, and no mark is lost."""

import shutil
import subprocess
import sys

import pytest
from support import environment, grade, write

SHEET = "Student,ID,Section,Loops (1),Lists (2)\nPoints Possible,,,10,10\nAda,101,,,\nBob,102,,,\n"


def test_each_assignment_has_a_column_and_the_total_runs_on(term):
    term.batch(term.week1("ada", "bob"), "week1")
    term.batch({"ada/three.py": term.HALF, "ada/one.py": "", "cy/three.py": term.RIGHT}, "week2")
    assert list(term.table("grades.csv")[0])[2:9] == [
        "one",
        "two",
        "week1",
        "three",
        "week2",
        "total",
        "out_of",
    ]
    assert term.grades("week1", "week2", "total", "out_of") == {
        "ada": "10 5 15 20",
        "bob": "10 - 10 20",
        "cy": "- 10 10 20",
    }
    assert "week2: no hand-in" in term.grades("notes")["bob"]
    assert "15 of 20 Loops 10 of 10 Lists 5 of 10" in term.page("ada")
    assert len(term.results()) == 6


def test_one_late_hand_in_changes_nobody_else(term):
    term.batch({"ada_101_1_extra.py": term.RIGHT}, "extra")
    before, written = term.results(), (term.out / "feedback/101.html").stat().st_mtime_ns
    write(term.root, {"sheet.csv": SHEET.replace("Loops", "extra")})
    write(term.out, {"overrides.csv": "student,exercise,score,comment\n"})
    term.batch({"bob_LATE_102_2_extra.py": term.HALF}, "extra")
    assert term.results()["101", "extra"] == before["101", "extra"]
    assert (term.out / "feedback/101.html").stat().st_mtime_ns == written
    term.say(overrides="student,exercise,score,comment\n101,,,Well laid out.\n")
    term.batch({"bob_LATE_102_2_extra.py": term.HALF}, "extra", "--gradebook", "sheet.csv")
    assert term.grades("extra", "late") == {"101": "2 -", "102": "1 late"}
    assert [row["extra (1)"] for row in term.table("gradebook.csv")] == ["10", "10", "5"]


@pytest.mark.parametrize(
    "second",
    [{}, {"ada/one.py": "x = y = 0\r\n"}, {"ada/one.py": "#" * 3_000_000}],
    ids=["missing", "starter", "refused"],
)
def test_what_is_not_the_students_work_never_replaces_a_mark(term, second):
    term.batch(term.week1("ada"), "week1")
    said = term.batch({"ada/two.py": term.HALF, **second}, "week1")
    assert term.grades("one", "two", "week1") == {"ada": "6 2 8"}
    assert "1 earlier mark stayed" in said or "one keeps its mark" in said


def test_a_broken_exercise_keeps_old_marks_and_leaves_new_work_pending(term):
    term.batch(term.week1("ada", "bob"), "week1")
    write(term.course, {"exercises/one/checks.py": "import not_installed\n"})
    said = term.batch({**term.week1("ada", "bob"), "bob/one.py": term.HALF}, "week1", code=2)
    assert term.grades("one", "week1", "total") == {"ada": "6 10 10", "bob": "- - -"}
    assert "ada: week1: one keeps its mark" in said
    (term.course / "exercises/one/checks.py").unlink()
    assert "keeps its mark" not in term.batch({**term.week1("ada", "bob"), "bob/one.py": term.HALF}, "week1")
    assert [after for after, _ in term.history("bob", "one")] == ["6", "pending", "3"]


def test_every_change_is_kept_with_its_cause(term):
    term.batch({"ada/three.py": "x = y = 7\n"}, "week2")
    term.batch({"ada/three.py": term.HALF}, "week2")
    term.edit("exercises/three/exercise.yaml", "returns: 1}", "returns: 1, weight: 4}")
    term.batch({"ada/three.py": term.HALF}, "week2")
    term.say(times="student,assignment,time\nada,week2,2021-01-26 09:00\n")
    assert "ada: week2 8 -> 5.5 (lateness)" in term.batch(None)
    term.say(overrides="student,exercise,adjust,comment\nada,three,1.5,Neat\n")
    term.batch(None)
    term.batch({"ada/three.py": term.HALF}, "week2", "--regrade")
    assert term.history("ada", "week2") == [
        ("0", "new work"),
        ("5", "new work"),
        ("8", "changed exercise"),
        ("5.5", "lateness"),
        ("7", "override"),
    ]
    why = term.table("history.csv")[-1]["detail"]
    assert "Exercise three: 9.5 of 10; 1 day late, at 25% of 10 points a day: -2.5" in why


def test_marks_from_before_a_change_to_the_exercise_are_pointed_out(term):
    term.batch(term.week1("ada", "bob"), "week1")
    term.edit("exercises/one/exercise.yaml", "returns: 2", "returns: 3")
    assert "one has changed since it was graded for 1 student (ada)" in term.batch(term.week1("bob"), "week1")
    assert term.grades("one") == {"ada": "6", "bob": "3"}


@pytest.mark.parametrize("content", [None, b"junk" * 5000], ids=["deleted", "damaged"])
def test_the_outputs_are_the_same_without_the_cache(term, content):
    term.batch(term.week1("ada", "bob", work=term.HALF), "week1")
    term.say(overrides="student,exercise,score\nbob,one,5\n")
    term.batch({"ada/three.py": term.HALF, "al/three.py": term.RIGHT}, "week2")
    term.batch({"aa/three.py": term.HALF}, "week2")
    before = term.outputs()
    shutil.rmtree(term.out / "feedback")
    (term.out / ".journal.sqlite").write_bytes(content or b"")
    said = term.batch({"aa/three.py": term.HALF}, "week2")
    assert "1 submission graded" in said and "edited" not in said
    assert term.outputs() == before


def test_a_regrade_from_scratch_grades_all_that_it_is_given(term):
    term.batch(term.week1("ada", "bob"), "week1")
    before = term.outputs()
    assert "2 submissions graded, in" in term.batch(term.week1("ada"), "week1", "--regrade")
    assert term.outputs() == before


@pytest.mark.parametrize("moment", ["Records.commit", "Journal.commit_pieces", "Publisher._topics"])
def test_a_run_that_is_killed_loses_no_mark_and_no_change(term, moment):
    term.batch(term.week1("ada", "bob"), "week1")
    term.say(overrides="student,exercise,score\nbob,one,1\n")
    dies = f"import os; from grader.batch.term import *; {moment} = lambda *_: os._exit(9)"
    start = [sys.executable, "-c", f"{dies}; from grader.cli.main import main; main()"]
    arguments = ["batch", "--out", "out", "--course", "course"]
    assert subprocess.run([*start, *arguments], cwd=term.root, env=environment(), check=False).returncode == 9
    term.say(overrides="")
    term.batch(None)
    assert term.grades("week1") == {"ada": "10", "bob": "10"}
    assert term.history("bob", "one")[-1][0] == "6" and "Exercise one 6 of 6" in term.page("bob")
    assert not list(term.out.glob("*.new.csv"))


def test_damaged_records_stop_the_run_and_can_be_made_again_from_the_results(term):
    term.say(overrides="student,exercise,adjust\nada,one,-1\n")
    term.batch({"ada_LATE_1_1_three.py": term.RIGHT}, "week2")
    term.batch(term.week1("ada"), "week1")
    before, records = term.grades("one", "week1", "week2", "late"), term.out / "records.sqlite"
    records.write_bytes(records.read_bytes().replace(b"Exercise one", b"Exercise 0ne"))
    assert "is damaged" in term.batch(None, code=2)
    records.unlink()
    assert "A copy of the earlier history.csv" in term.batch(None)
    assert term.grades("one", "week1", "week2", "late") == before == {"1": "- - - late", "ada": "5 9 - -"}


def test_a_run_of_the_whole_course_gives_no_zeros_for_weeks_to_come(term):
    term.batch({**term.week1("ada"), "ada/three.py": term.STARTER})
    assert term.grades("week1", "extra", "total", "out_of") == {"ada": "10 0 10 14"}


def test_an_assignment_has_no_total_until_all_its_work_is_graded(term):
    assert "week1 has no total until two is graded" in term.batch(
        term.week1("ada"), "one", "--min-score", "6"
    )
    assert term.grades("one", "week1", "total") == {"ada": "6 - -"}
    term.batch(term.week1("ada"), "two")
    assert term.grades("week1") == {"ada": "10"}


def test_a_student_or_an_id_is_removed_only_when_asked(term):
    term.batch(term.week1("ada", "test"), "week1")
    term.batch({"ada/extra.py": term.RIGHT}, "extra")
    shutil.rmtree(term.course / "exercises/extra")
    assert "Its marks still count" in term.batch(None)
    assert "is no student or work" in term.batch(None, "--forget", "tset", code=2)
    term.batch(None, "--forget", "extra", "--forget", "test")
    assert term.grades("total", "out_of") == {"ada": "10 10"}
    assert not (term.out / "feedback/test.html").exists()
    assert term.history("test", "week1") == [("10", "new work"), ("", "--forget")]


def test_revealing_one_week_reveals_no_other(term):
    checks = "from {0} import x\ndef test_x():\n    assert x == 70707\n".format
    write(term.course, {f"exercises/{id}/checks.py": checks(id) for id in ("extra", "bonus")})
    for id in ("extra", "bonus"):
        term.edit(f"exercises/{id}/exercise.yaml", 'solution: "x, y = 1, 2"', "")
    term.batch({"ada/extra.py": term.RIGHT}, "extra")
    term.batch({"ada/bonus.py": term.RIGHT}, "bonus", "--reveal")
    assert ["70707" in str(line) for line in term.results().values()] == [False, True]


def test_a_courses_own_page_still_gets_the_work(term):
    page = "{{ total }}{% for work in works %} {{ work.result.title }} {{ work.score }}{% endfor %}"
    write(term.course, {"templates/html/feedback.html": page})
    term.batch({"ada/extra.py": term.HALF}, "extra")
    assert term.page("ada") == "1 of 2 Exercise extra 1 of 2"


def test_another_course_cannot_work_out_this_folders_marks(term):
    term.batch(term.week1("ada"), "week1")
    before = term.outputs()
    done = grade("batch", "--out", "out", cwd=term.root)
    assert (done.returncode, "holds marks for one, two" in done.stderr) == (2, True)
    assert term.outputs() == before


def test_an_assignment_that_leaves_the_course_is_listed_and_can_come_back(term):
    term.batch(term.week1("ada"), "week1")
    term.edit("course.yaml", "week1:", "first:")
    assert "ada: week1 10 -> none (changed course)" in term.batch(None)
    term.edit("course.yaml", "first:", "week1:")
    term.batch(None)
    assert [after for after, _ in term.history("ada", "week1")] == ["10", "", "10"]


def test_a_page_keeps_its_name_under_another_locale(term):
    term.batch(term.week1("Zoë"), "week1")
    term.say(overrides="student,exercise,score\nZoë,week1,3\n".encode())
    plain = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    assert grade("batch", "--out", "out", "--course", "course", cwd=term.root, env=plain).returncode == 0
    assert "3 of 10" in term.page("Zoë")
