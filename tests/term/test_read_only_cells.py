"""A read-only cell that is added after the release runs in the notebooks that students already have."""

import json

import pytest
from support import grade, notebook, write

from tests.authoring.masters import answer, code, graded, marked

TOTAL = answer("def total(xs):\n    ### BEGIN SOLUTION\n    return sum(xs)\n    ### END SOLUTION", "sum")
FIRST = [code("import math"), TOTAL, graded("assert total([1]) == 1", "small")]
LATER = [marked("prices = [math.floor(2.5), 3]", "data", locked=True), marked("n = 1", "n", locked=True)]
HIDDEN = "### BEGIN HIDDEN TESTS\nassert total(prices) == 5\n### END HIDDEN TESTS"


def master(term, *cells, ids=True):
    whole = json.loads(notebook(*cells))
    for cell in whole["cells"]:
        cell["id"] = cell["metadata"].get("nbgrader", {}).get("grade_id", "plain") + "-id" if ids else None
    files = {"exercise.yaml": "title: Lab\n", "master.ipynb": json.dumps(whole)}
    write(term.course / "exercises/lab", files)


def released(term):
    assert grade("release", term.root / "copy", cwd=term.course).returncode == 0
    return json.loads((term.root / "copy/exercises/lab/starter/lab.ipynb").read_text())


def answered(given, body):
    return json.dumps(given).replace("raise NotImplementedError()", f"return {body}")


@pytest.mark.parametrize("ids", [True, False])
@pytest.mark.parametrize("is_new_test", [True, False])
def test_older_notebooks_get_the_mark_that_they_earn(term, ids, is_new_test):
    master(term, *FIRST, *[graded("assert total([]) == 0", "big", 2)] * (not is_new_test), ids=ids)
    given = released(term)
    master(term, *FIRST, *LATER, graded(HIDDEN, "big", 2), ids=ids)
    bodies = {"right": "sum(xs)", "wrong": "max(xs)", "typo": "summ(xs)"}
    term.batch({f"{name}/lab.ipynb": answered(given, body) for name, body in bodies.items()}, "lab")
    assert term.grades("lab") == {"right": "3", "wrong": "1", "typo": "0"}


def test_an_added_cell_that_fails_on_wrong_work_gives_the_earned_mark(term):
    master(term, *FIRST)
    given = released(term)
    master(term, *FIRST, marked("both = total([2, 3])", "both", locked=True), graded("assert both == 5", "b"))
    bodies = {"right": "sum(xs)", "wrong": "xs[0] // (len(xs) == 1)"}
    handins = {f"{name}/lab.ipynb": answered(given, body) for name, body in bodies.items()}
    term.batch(handins, "lab", "--diagnose")
    assert term.grades("lab") == {"right": "2", "wrong": "1"}
    assert "ZeroDivisionError" in term.page("wrong")


def test_work_with_no_place_for_the_cell_has_no_mark_if_it_needs_it(term):
    master(term, *FIRST, *LATER, graded(HIDDEN, "big", 2))
    work = "import math\ndef total(xs):\n    return sum(xs)\n"
    handins = {"script/lab.py": work, "fresh/lab.ipynb": notebook(code(work)), "wrong/lab.py": "x = 1\n"}
    assert "read-only cell data" in term.batch(handins, "lab", code=2)
    assert term.grades("lab") == {"script": "-", "fresh": "-", "wrong": "0"}
