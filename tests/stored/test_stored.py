"""A course, students' folders and an out folder open as releases wrote them. record.py made the folders."""

import csv
import shutil
from pathlib import Path

import pytest
from support import grade

BATCH = ("batch", "handins", "--course", "course", "--out", "out")


@pytest.fixture(params=sorted(path.name for path in Path(__file__).parent.glob("0.*")))
def stored(request, tmp_path):
    return shutil.copytree(Path(__file__).with_name(request.param), tmp_path / "stored")


def marks(stored):
    with (stored / "out" / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        return [{key: cell for key, cell in row.items() if key != "notes"} for row in csv.DictReader(file)]


def test_the_course_is_still_sound(stored):
    done = grade("verify", cwd=stored / "course")
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_student_keeps_progress_hints_and_answers(stored):
    desk = stored / "handins" / "bob"
    assert "4 of 5 done" in grade(cwd=desk).stdout
    assert "5 of 5 done" in grade(cwd=stored / "handins" / "ada").stdout
    assert "Hint 2 of 2: By two." in grade("hint", "double", cwd=desk).stdout
    assert "Your stored answer: d) a set" in grade("fixed", cwd=desk).stdout


@pytest.mark.parametrize("more", [(), ("--regrade",)])
def test_the_same_hand_ins_keep_their_marks_and_are_not_taken_for_new_work(stored, more):
    before = marks(stored)
    done = grade(*BATCH, *more, cwd=stored)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "new work" not in done.stdout and "moved" not in done.stdout
    assert marks(stored) == before and len(before) == 2


def test_the_pages_are_made_again_from_the_out_folder_alone(stored):
    before = marks(stored)
    shutil.rmtree(stored / "handins")
    done = grade("batch", "--course", "course", "--out", "out", cwd=stored)
    assert done.returncode == 0, done.stdout + done.stderr
    assert marks(stored) == before
    page = (stored / "out" / "feedback" / "bob.html").read_text("utf-8")
    assert "a set" in page and "Explained in class." in page


def test_a_mended_answer_counts_as_new_work(stored):
    answers = stored / "handins" / "bob" / "answers.yaml"
    answers.write_text(answers.read_text().replace('bug: "3"', 'bug: "2"'))
    assert "Your earlier score for bug still counts" in grade(*BATCH, cwd=stored).stdout
