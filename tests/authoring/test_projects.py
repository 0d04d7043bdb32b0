import json

import pytest
from support import grade, write

from grader.authoring import release
from grader.authoring.outcome import Outcome
from grader.authoring.verify import verify
from grader.course.course import Course
from grader.course.problems import SpecError

MAIN = "from shop.money.tax import gross\ndef total(net):\n    return gross(net)\n"
TAX = "def gross(net):\n    return net + int(open('rate.txt').read())\n"
PROJECT = {
    "exercises/till/exercise.yaml": "title: Till\ncases: [{call: total(10), returns: 12}]\n",
    "exercises/till/visible_checks.py": "from labels import tag\ndef test_tag():\n    assert tag() == 1\n",
    "exercises/till/starter/till.py": MAIN,
    "exercises/till/starter/rate.txt": "2",
    "exercises/till/starter/shop/__init__.py": "",
    "exercises/till/starter/shop/money/tax.py": "def gross(net):\n    pass\n",
    "solutions/till/shop/money/tax.py": TAX,
    "solutions/till/labels.py": "from own_trick import tag\n",
    "solutions/till/own_trick.py": "def tag():\n    return 1\n",
}
SOLVED = {
    "exercises/till/starter/shop/money/tax.py": TAX,
    "exercises/till/starter/labels.py": "tag = lambda: 1",
}
BY_HAND = {
    "exercises/lab/exercise.yaml": "title: Lab\npoints: 0\nrubric: [{id: a, text: b}]\n",
    "exercises/lab/starter/lab.ipynb": (EMPTY := '{"cells": [], "nbformat": 4, "metadata": {}}'),
    "solutions/lab.ipynb": EMPTY,
}


@pytest.mark.parametrize(
    ("files", "sound"),
    [
        (PROJECT, True),
        (PROJECT | {"solutions/till/till.py": MAIN}, True),
        (PROJECT | {"solutions/till/till.py": MAIN} | SOLVED, False),
        (BY_HAND, False),
    ],
)
def test_verify_and_release_agree(tmp_path, monkeypatch, files, sound):
    monkeypatch.setattr("grader.authoring.mutation.measure", lambda *_: Outcome("x"))  # it is slow
    course = Course(write(tmp_path, files))
    assert all(problem.warning for outcome in verify(course, []) for problem in outcome.problems) == sound
    if sound:
        assert b"own_trick" not in b"".join(release.for_students(course).values())
    else:
        with pytest.raises(SpecError, match="give it away"):
            release.for_students(course)


@pytest.mark.parametrize("labels", ["labels.py", "labels/__init__.py"])
def test_a_module_that_only_the_checks_import_is_part_of_the_work(tmp_path, labels):
    assert grade("release", "../out", cwd=write(tmp_path / "course", PROJECT)).returncode == 0
    out = write(tmp_path / "out", {"till.py": MAIN, "shop/money/tax.py": TAX, labels: "tag = lambda: 1"})
    assert json.loads(grade("till", "--json", cwd=out).stdout)["passed"]


def test_visible_checks_that_need_a_file_which_students_lack_are_not_sound(tmp_path):
    checks = (
        "def test_rate():\n    assert open(__file__.replace('visible_checks.py', 'key.txt')).read() == '2'\n"
    )
    write(tmp_path, PROJECT | {"exercises/till/visible_checks.py": checks, "exercises/till/key.txt": "2"})
    [outcome] = verify(Course(tmp_path), ["till"])
    assert ["students' copy" in each.message for each in outcome.problems if not each.warning] == [True]


def test_the_student_of_a_project_is_not_sent_to_the_main_file_alone(tmp_path):
    assert "Edit `till.py` or the other modules" in grade("till", cwd=write(tmp_path, PROJECT)).stdout


def test_verify_names_a_fixture_that_students_do_not_get(tmp_path):
    files = {
        "exercises/till/conftest.py": "import pytest\n@pytest.fixture\ndef net(): return 1\n",
        "exercises/till/visible_checks.py": "def test_net(net):\n    assert net\n",
    }
    assert "there is no fixture `net`" in grade("verify", cwd=write(tmp_path, PROJECT | files)).stdout
