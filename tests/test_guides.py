"""The manual's guides, followed from start to end."""

import csv
import json
import re
import shlex
import shutil
import zipfile

import pytest
from support import REPOSITORY, grade, write

RIGHT = "def initials(name):\n    return ''.join(w[0] for w in name.upper().split())\n"
NO_CAPITALS = RIGHT.replace(".upper()", "")


@pytest.fixture
def course(tmp_path):
    (tmp_path / "course").mkdir()
    return tmp_path / "course"


def notebook(text, **metadata):
    cells = [
        {"cell_type": "code", "metadata": metadata, "source": cell, "outputs": [], "execution_count": None}
        for cell in text.split("# %%\n")[1:]
    ]
    return json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells})


def commands(page, folder):
    """Yields the page's commands in order. It writes each file that the page shows when it gets there."""
    manual = (REPOSITORY / "docs" / page).read_text(encoding="utf-8")
    for file, language, text in re.findall(r"(?ms)(?:^`(\S+)`:\n\n)?^```(\w+)\n(.*?)^```", manual):
        if file:
            write(folder, {file: (notebook(text) if file.endswith(".ipynb") else text).encode()})
        if language == "sh":
            yield from text.splitlines()


def run(line, folder):
    done = grade(*shlex.split(line)[1:], cwd=folder)
    assert done.returncode == 0, (line, done.stdout, done.stderr)
    return done.stdout


def column(out, name):
    with (out / "grades.csv").open(encoding="utf-8-sig", newline="") as sheet:
        return {row["student"]: row[name] for row in csv.DictReader(sheet)}


def write_first_exercise(course):
    for line in commands("teachers.md", course):
        if line.startswith("grade release"):
            break
        run(line, course)


def test_a_first_assignment_leads_from_an_empty_folder_to_the_marks(course, tmp_path):
    (tmp_path / "handins").mkdir()
    for line in commands("teachers.md", course):
        if line.startswith("grade batch"):
            for student, code in {"1815": RIGHT, "1906": NO_CAPITALS}.items():
                own = write(shutil.copytree(tmp_path / "students", tmp_path / student), {"initials.py": code})
                assert ("not capitals yet" in grade("initials", cwd=own).stdout) == (code == NO_CAPITALS)
                grade(*next(commands("students.md", own)).split()[1:], cwd=own)
                shutil.copy(own / "handin.zip", tmp_path / f"handins/{student}.zip")
        run(line, course)
    assert column(tmp_path / "results", "initials") == {"1815": "1", "1906": "0"}


def test_the_further_exercises_are_sound_and_can_be_solved(course, tmp_path):
    write_first_exercise(course)
    for page in ("exercises.md", "verify.md"):
        for line in commands(page, course):
            run(line, course)
    run("grade release ../handins/1815", course)
    work = {
        "initials.py": RIGHT,
        "tally.py": (course / "solutions/tally.py").read_bytes(),
        "echo.py": "word = input('Word 1? ')\nprint((word + '\\n') * int(input()))\n",
        "longest.py": "import pandas as pd\nlongest = lambda b: dict(b.groupby('author').pages.max())",
    }
    own = write(tmp_path / "handins/1815", work)
    word, times = re.search(r'"(\w+)" \* (\d)', run("grade show text --student 1815", own)).groups()
    grade("text", "--student", "1815", cwd=own, stdin=f"no\n{len(word) * int(times)}\n")
    run("grade batch ../handins --out ../results", course)
    assert column(tmp_path / "results", "total") == {"1815": "6"}


def test_a_term_leads_through_late_work_and_marking_to_the_gradebook(course, tmp_path):
    write_first_exercise(course)
    with zipfile.ZipFile(tmp_path / "week1.zip", "w") as download:
        for name, code in {"a_LATE_1815_1": RIGHT, "b_LATE_1912_2": RIGHT, "c_1906_3": NO_CAPITALS}.items():
            download.writestr(f"{name}_initials.py", code)
    with zipfile.ZipFile(tmp_path / "week2.zip", "w") as download:
        download.writestr("a_1815_4_essay.md", "A name with a hyphen loses a letter.")
    exported = "Student,ID,Section,Week 1 (9)\nPoints Possible,,,10\nA,1815,,\nB,1912,,\nC,1906,,\n"
    write(tmp_path, {"exported.csv": exported})
    out, week1 = tmp_path / "marks", []
    for line in commands("term.md", course):
        if line.startswith("grade mark"):
            assert column(out, "week2")["1815"] == ""
            write(out, {"marks/marker1.csv": "student,exercise,item,points,comment\n1815,essay,reason,2,\n"})
            continue
        run(line, course)
        if line.startswith("grade batch"):
            week1.append(column(out, "week1"))
    assert week1[0] == {"1815": "", "1912": "", "1906": "0"}
    assert week1[1] == {"1815": "0.8", "1912": "1", "1906": "0"}
    assert column(out, "total") == {"1815": "2.8", "1912": "1", "1906": "0.5"}
    uploaded = csv.DictReader((out / "gradebook.csv").read_text("utf-8-sig").splitlines())
    assert [row["Week 1 (9)"] for row in uploaded] == ["10", "8", "10", "5"]
    assert (out / "feedback.zip").exists()


def test_a_notebook_lab_loses_only_the_points_of_a_failed_cell(course, tmp_path):
    for line in commands("notebooks.md", course):
        if line.startswith("grade batch"):
            grade("rain", cwd=tmp_path / "lab-students")
            starter = (tmp_path / "lab-students/rain.ipynb").read_text("utf-8")
            right = (course / "solutions/rain.ipynb").read_text("utf-8")
            work = {"1815.ipynb": right, "1906.ipynb": right.replace("sum(RAIN)", "1 / 0")}
            write(tmp_path / "lab-handins", {**work, "1912.ipynb": starter.replace("= ...", "= 40")})
        run(line, course)
    assert column(tmp_path / "lab-results", "rain") == {"1815": "4", "1906": "2", "1912": "2"}
    assert (tmp_path / "lab-results/parts.csv").exists()


def test_an_nbgrader_notebook_and_a_check50_problem_move_over(course, tmp_path):
    answer = notebook("# %%\nx = 6 * 7\n", nbgrader={"grade_id": "x", "solution": True})
    test = notebook("# %%\nassert x == 42\n", nbgrader={"grade_id": "t", "grade": True, "points": 1})
    master = json.loads(answer)
    master["cells"] += json.loads(test)["cells"]
    write(course, {"old/lab1.ipynb": json.dumps(master)})
    printed = [run(line, course) for line in commands("moving.md", course)]
    assert "YOUR CODE HERE" in (tmp_path / "students/exercises/lab1/starter/lab1.ipynb").read_text("utf-8")
    assert "hours <= 1" in printed[-1]
    write(course, {"wrong.py": "print('Fee:', 2 * int(input()))"})
    checks = json.loads(grade("parking", "wrong.py", "--json", cwd=course).stdout)["checks"]
    assert [check["status"] == "passed" for check in checks] == [True, False, False]
