"""The modules that plain Python would find come along, and nothing that is not the student's."""

import pytest
from support import grade, write

from grader.course.course import Course
from grader.submissions import folder, handin
from grader.submissions.names import Ambiguous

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


PACKAGE = {"shop/__init__.py": "", "shop/cart.py": "def add(): ...\n", "shop/till.py": "def pay(): ...\n"}
CART, TILL = b"def add(): return 1\n", b"def pay(): return 2\n"


def flat(room, files, starter=PACKAGE):
    write(room.course / "exercises/hw/starter", starter)
    return handin.choose(Course(room.course).exercise("hw"), files, guess=True)


def test_a_packages_files_that_come_without_folders_go_where_the_starter_has_them(room):
    picked = flat(room, {"hw.py": b"import shop.more", "cart-2.py": CART, "till.py": TILL, "more.py": b"1"})
    assert {"shop/cart.py": CART, "shop/till.py": TILL, "shop/more.py": b"1"}.items() <= picked.files.items()
    assert "till.py was graded as shop/till.py." in picked.notes


@pytest.mark.parametrize("name", ["cart.py", "shop/cart.py", "work/shop/cart.py"])
def test_a_packages_file_may_come_alone(room, name):
    assert flat(room, {name: CART}).files["shop/cart.py"] == CART


def test_files_of_one_name_are_placed_by_what_they_define_and_never_by_a_guess(room):
    starter = {"util.py": "def add(): ...\n", "b/util.py": "def pay(): ...\n"}
    picked = flat(room, {"hw.py": b"1", "util.py": TILL, "util-1.py": CART}, starter)
    assert (picked.files["util.py"], picked.files["b/util.py"]) == (CART, TILL)
    with pytest.raises(Ambiguous, match=r"b/util\.py or util\.py"):
        flat(room, {"hw.py": b"1", "util.py": b"x = 1"}, starter)


def test_a_package_of_the_students_own_is_put_together_from_its_imports(room):
    files = {"hw.py": b"from mine import a\nfrom os import path", "a.py": b"from . import b", "b.py": b"1"}
    assert set(flat(room, files | {"path.py": b"1"}, {}).files) == {"hw.py", "mine/a.py", "mine/b.py"}


def test_other_work_does_not_take_the_place_of_a_packages_file(room):
    starter = {"shop/secret.py": "def key(): ...\n"}
    assert list(flat(room, {"hw.py": b"1", "secret.py": b"def triple(x): ..."}, starter).files) == ["hw.py"]
    assert "shop/cart.py" not in flat(room, {"hw.py": b"1", "shop/till.py": TILL, "cart.py": CART}).files
