"""A notebook ends with the names, the figures and the failed cells that a Jupyter kernel gives it.

DIFFERENTIAL_SEED picks other mixes of the cells, and DIFFERENTIAL_MIXES says how many to try.
"""

import os
import random
from pathlib import Path

import pytest
from differential.kernel import in_grader, in_kernel

from grader.grading.engine import Engine

SEED = int(os.environ.get("DIFFERENTIAL_SEED", "1"))
MIXES = int(os.environ.get("DIFFERENTIAL_MIXES", "2"))
SECTIONS = Path(__file__).with_name("cells.txt").read_text("utf-8").split("=== ")[1:]
NOTEBOOKS = {
    title: text.rstrip().split("\n---\n") for title, text in (section.split("\n", 1) for section in SECTIONS)
}


@pytest.fixture(scope="module")
def engine():
    with Engine() as engine:
        yield engine


def compare(engine, folder, cells):
    expected = in_kernel(folder / "kernel", cells)
    assert in_grader(engine, folder, cells) == expected, "\n".join(map(repr, enumerate(cells, 1)))
    return expected


@pytest.mark.parametrize("title", NOTEBOOKS)
def test_a_notebook_ends_as_in_a_kernel(engine, tmp_path, title):
    expected = compare(engine, tmp_path, NOTEBOOKS[title])
    assert expected["names"]
    assert bool(expected["figures"]) == (title in ("figures", "pylab", "surroundings"))


@pytest.mark.parametrize("number", range(MIXES))
def test_any_mix_of_cells_ends_as_in_a_kernel(engine, tmp_path, number):
    pool = [cell for title, cells in NOTEBOOKS.items() if title != "pylab" for cell in cells]
    cells = random.Random(f"{SEED} {number}").choices(pool, k=40)
    compare(engine, tmp_path, ["import matplotlib.pyplot as plt", *cells])
