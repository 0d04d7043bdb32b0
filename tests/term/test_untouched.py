"""A starter in which nothing was written never replaces a mark, and never makes work late."""

import pytest
from support import grade, write

from grader.course import starters

SPEC = "exercises/three/exercise.yaml"


def release(term):
    done = grade("release", term.root / "copy", cwd=term.course)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture
def edited(term):
    """The starter was changed after a release, and then released again."""
    release(term)
    term.edit(SPEC, "x = y = 0", "x = y = None")
    release(term)
    return term


def test_an_earlier_starter_leaves_the_mark_and_its_time(edited):
    edited.batch({"a_1_1_three.py": edited.RIGHT, "b_2_2_three.py": edited.RIGHT}, "week2")
    edited.batch({"a_LATE_1_3_three.py": edited.STARTER, "b_2_4_three.py": edited.HALF}, "week2")
    assert edited.grades("week2") == {"1": "10", "2": "5"}


def test_an_earlier_starter_beside_the_work_raises_no_doubt(edited):
    edited.batch({"a/three.py": edited.STARTER, "a/three (1).py": edited.RIGHT}, "week2")
    assert edited.grades("week2") == {"a": "10"}


def test_each_version_of_an_earlier_starter_is_known(term):
    term.edit(SPEC, 'starter: "x = y = 0"', 'variables: {n: [7, 8]}\nstarter: "x = y = {{ n }}"')
    release(term)
    term.edit(SPEC, "x = y = {{ n }}", "y = x = {{ n }}")
    term.batch({f"{name}/three.py": term.RIGHT for name in "ab"}, "week2")
    term.batch({"a/three.py": "x = y = 7\n", "b/three.py": "x = y = 8\n"}, "week2")
    assert term.grades("week2") == {"a": "10", "b": "10"}


def test_a_hand_in_cannot_say_what_was_a_starter(term):
    term.batch({"a/three.py": term.RIGHT}, "week2")
    starters.note(term.root / "own", "three", [{"three.py": term.HALF.encode()}])
    noted = ".grade-editions/three/starters.txt"
    own = {noted: (term.root / "own" / noted).read_text(), "course.yaml": "title: A term\n"}
    own |= {SPEC: "title: Three\n", "exercises/three/starter/three.py": term.HALF, "three.py": term.HALF}
    term.batch({f"a/{name}": text for name, text in own.items()}, "week2")
    assert term.grades("three") == {"a": "5"}


def test_a_later_attempt_with_the_starter_leaves_the_earlier_attempt(term):
    attempt = "H_1_attempt_2021-01-{}-10-00-00_three.py".format
    term.batch({attempt(20): term.RIGHT, attempt(27): term.STARTER}, "week2")
    assert term.grades("week2") == {"1": "10"}


def test_a_starter_that_earns_points_makes_no_other_work_late(term):
    term.edit("exercises/two/exercise.yaml", "x = y = 0", "x, y = 1, 0")
    term.batch({"b_2_3_one.py": term.RIGHT}, "week1")
    term.batch({"b_LATE_2_4_two.py": term.HALF}, "week1")
    assert term.grades("week1")["2"] == "8"


@pytest.mark.parametrize("step", [1, -1])
def test_a_starter_that_earns_points_replaces_no_work(term, step):
    term.edit(SPEC, "x = y = 0", "x, y = 1, 0")
    for handin in [{"a_1_1_three.py": "x = y = 5\n"}, {"a_LATE_1_2_three.py": term.HALF}][::step]:
        term.batch(handin, "week2")
    assert term.grades("week2") == {"1": "0"}


@pytest.mark.parametrize(
    ("starter", "solution"),
    [
        ("x = y = 1\nif not x:\n    x = 0\n    y = 2\n", "x = y = 1\nif not x:\n    x = 0\ny = 2\n"),
        ("x, y = 1, len(' ')\n", "x, y = 1, len('  ')\n"),
    ],
)
def test_a_solution_that_differs_from_the_starter_only_in_spacing_is_work(term, starter, solution):
    write(term.course, {"exercises/three/starter/three.py": starter})
    term.edit(SPEC, 'starter: "x = y = 0"', "")
    term.batch({"a_1_1_three.py": term.HALF}, "week2")
    term.batch({"a_1_2_three.py": solution}, "week2")
    assert term.grades("week2") == {"1": "10"}
