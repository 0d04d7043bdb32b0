"""The modules that plain Python would find come along, and nothing that is not the student's."""

import pytest
from support import grade, write

from grader.course.course import Course
from grader.submissions import folder, handin

DOUBLE = "\ndef double(x):\n    return K * x\n"
SEARCHES = "import sys\nsys.path.append('lib')\n"
WAYS = {
    "appended": SEARCHES + "from factor import K",
    "beside": "from sys import path\nimport os\npath.insert(0, os.path.dirname(__file__) + '/lib')\n"
    "from factor import K",
    "namespace": "from lib.factor import K",
    "computed": "import importlib\nK = importlib.import_module('lib.' + 'rotcaf'[::-1]).K",
    "run": "import runpy\nK = runpy.run_path('lib/factor.py')['K']",
    "starred": "from pack import *\nK = part.K",
    "second_hand": "import paths\nfrom factor import K",
}


@pytest.fixture
def hw(room):
    return Course(room.course).exercise("hw")


def test_every_way_of_finding_a_helper_passes_alone_and_in_a_class(room):
    for name, way in WAYS.items():
        write(room.handins / name, {"pack/__init__.py": "__all__ = ['part']", "pack/part.py": "K = 2"})
        write(room.handins / name, {"hw.py": way + DOUBLE, "lib/factor.py": "K = 2", "paths.py": SEARCHES})
        done = grade("--course", room.course, "hw", room.handins / name / "hw.py", cwd=room.root)
        assert done.returncode == 0, done.stdout
    room.batch("hw")
    assert room.scores() == dict.fromkeys(WAYS, 2)


def test_other_exercises_and_what_is_too_large_stay_behind(hw, tmp_path):
    files = {"hw.py": SEARCHES, "lib/a.py": "", "secret.py": "", "secret/b.py": "", "hw (1).py": ""}
    work = write(tmp_path / "work", files | {"huge.py": bytes(folder.LARGEST_FILE + 1)})
    assert set(handin.find(hw, work).files) == {"hw.py", "lib/a.py"}


@pytest.mark.parametrize("start", ["", "course."])
def test_nothing_of_a_course_comes_along(hw, room, start):
    modules = ("solutions.hw", "exercises.secret.checks", "exercises.hw.starter.hw")
    code = SEARCHES + "".join(f"import {start}{module}\n" for module in modules)
    work = write(room.root if start else room.course, {"hw.py": code})
    assert list(handin.find(hw, work).files) == ["hw.py"]


@pytest.mark.parametrize("code", ["import tools, bob", "import tools\n__import__(input())"])
def test_a_loose_file_cannot_load_a_classmates(hw, room, code):
    room.hand_in({"ada.py": code, "bob.py": room.RIGHT, "cy/hw.py": room.RIGHT, "tools.py": "K = 2"})
    picked = handin.find(hw, room.handins / "ada.py")
    assert set(picked.files) == {"hw.py", "tools.py"}
    assert "bob.py was left out" in picked.notes[0]
