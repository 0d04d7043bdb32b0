"""What first-time users do in place of what the manual says."""

import json

from support import grade, write


def test_a_files_name_in_place_of_an_id_gets_the_whole_command(run, tmp_path):
    write(tmp_path, {"mean.py": "", "my work.py": ""})
    assert "`grade mean mean.py`" in run("mean.py").stderr
    assert '`grade ID "my work.py"`' in run("my work.py").stderr


def test_outside_their_course_a_student_is_told_that_this_is_the_bundled_one(run, tmp_path):
    assert "bundled course" in grade("slug", cwd=tmp_path).stderr
    assert "bundled course" not in run("slug").stderr


def test_the_whole_line_typed_into_a_blank_is_no_answer(run, tmp_path):
    done = run("blanks", "--answer", "0", "--answer", "total+=value * value")
    assert (done.returncode, "Type only what replaces" in done.stderr) == (2, True)
    assert run("blanks", "--answer", "0", "--answer", "total * 0 + value * value").returncode == 0


def test_a_line_of_a_notebook_is_named_by_its_cell(run, tmp_path):
    sources = ["%matplotlib inline\nx = 1", "# mine\ndef mean(values):\n    return sum(valeus)"]
    cells = [{"cell_type": "code", "source": source} for source in sources]
    write(tmp_path, {"mean.ipynb": json.dumps({"cells": cells})})
    assert "line 3 of cell 2" in run("mean").stdout


def test_a_student_who_edits_the_starter_inside_the_release_is_told(run, tmp_path):
    copy = tmp_path / "copy"
    assert run("release", copy).returncode == 0
    grade("mean", cwd=copy)
    assert grade("mean", cwd=copy).stderr == ""
    write(copy, {"exercises/mean/starter/mean.py": "def mean(values):\n    return 3\n"})
    assert "the file that is graded is mean.py" in grade("mean", cwd=copy).stderr
