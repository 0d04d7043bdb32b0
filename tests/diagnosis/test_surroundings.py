"""Code that is right at home, and needs a window or a file that the grader does not have."""

import pytest
from support import grade, write

from grader.diagnosis.errors import needs_window
from grader.sandbox.trouble import Raised


@pytest.mark.parametrize(
    ("kind", "message", "expected"),
    [
        ("TclError", "Can't find a usable init.tcl in the following directories:", True),
        ("TclError", "no display name and no $DISPLAY environment variable", True),
        ("TclError", 'couldn\'t connect to display ":0"', True),
        ("ImportError", "No module named '_tkinter'", True),
        ("ImportError", "No module named 'turtle'", True),
        ("ImportError", "libtk8.6.so: cannot open shared object file", True),
        ("ImportError", "No module named 'Tkinter'", False),
        ("ImportError", "No module named 'display'", False),
        ("ImportError", "cannot import name 'Buton' from 'tkinter'", False),
        ("TclError", "bad color string: blu", False),
        ("ValueError", "no display name", False),
    ],
)
def test_each_way_in_which_tk_fails_is_known(kind, message, expected):
    assert needs_window(Raised(type=kind, message=message)) is expected


def test_verify_says_that_the_solution_needs_a_window(tmp_path):
    draws = "import turtle; turtle.forward(1); print(1)"
    files = {
        "exercises/a/exercise.yaml": f"title: t\nsolution: {draws}\ncases: [{{prints: 1}}]\n",
        "exercises/b/exercise.yaml": f"title: t\nkind: predict_output\nstarter: {draws}\n",
    }
    assert grade("verify", cwd=write(tmp_path, files)).stdout.count("cannot open a window") == 2


@pytest.mark.parametrize(
    "reading", ["open({!r})", "__import__('numpy').loadtxt({!r})", "__import__('pandas').read_csv({!r})"]
)
@pytest.mark.parametrize("path", ["{}/work/data.csv", r"C:\Users\o'neil\data.csv"])
def test_a_full_path_to_the_exercises_data_is_told_to_be_just_its_name(tmp_path, reading, path):
    files = {
        "course/exercises/hw/exercise.yaml": "title: t\ncases: [{prints: 1}]\n",
        "course/exercises/hw/starter/data.csv": "1\n",
        "work/data.csv": "1\n",
        "work/hw.py": f"import numpy, pandas\n{reading.format(path.format(tmp_path))}",
    }
    said = grade("--course", "course", "hw", "work", "--json", cwd=write(tmp_path, files)).stdout
    assert r"write just `\"data.csv\"`" in said
