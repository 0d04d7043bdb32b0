"""Python files are read as Python reads them, by their coding line."""

import pytest
from support import grade, notebook, write

from grader.course.decoding import source_of
from grader.course.notebook import script

EXERCISE = """
    title: Greet
    starter: "def greet(name): ..."
    solution: "def greet(name): return 'Grüß ' + name"
    cases: [{call: greet("Al"), returns: 'Grüß Al'}]
"""


@pytest.fixture
def course(tmp_path):
    return write(tmp_path / "course", {"course.yaml": "title: T", "exercises/greet/exercise.yaml": EXERCISE})


def test_feedback_shows_and_explains_a_file_in_another_encoding(course):
    code = "# coding: cp1252\ndef greet(name):\n    grüße = 'Grüß '\n    return größe + name\n"
    write(course, {"mine.py": code.encode("cp1252")})
    said = grade("greet", "mine.py", cwd=course).stdout
    assert "Did you mean `grüße`?" in said and "return größe + name" in said


def test_visible_checks_in_another_encoding_mean_the_same_in_the_release(course, tmp_path):
    checks = "# coding: cp1252\nfrom greet import *\ndef test_zoe(): assert greet('Zoë') == 'Grüß Zoë'\n"
    write(course, {"exercises/greet/visible_checks.py": checks.encode("cp1252")})
    assert grade("release", "../copy", cwd=course).returncode == 0
    write(tmp_path / "copy", {"greet.py": "def greet(name): return 'Grüß ' + name"})
    done = grade("greet", cwd=tmp_path / "copy")
    assert done.returncode == 0 and "zoe" in done.stdout


def test_a_coding_line_in_a_notebook_means_nothing():
    assert "'é'" in source_of(script(notebook("# coding: latin-1\nx = 'é'")))


def test_a_file_that_python_cannot_read_is_still_shown():
    assert source_of(b"# coding: none\r\nx = 1\r\n") == "# coding: none\nx = 1\n"
