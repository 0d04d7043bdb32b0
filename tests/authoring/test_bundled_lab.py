"""The bundled lab takes any honest way of doing it, and says what is wrong with the usual slips."""

import pytest
from support import REPOSITORY

from grader.api import Grader
from grader.course.course import Course

POINTS = 'plt.scatter(heads["volume"], heads["weight"])'
LINE = 'plt.plot(heads["volume"], w * heads["volume"] + b, color="black")'


@pytest.fixture(scope="module")
def changed():
    lab = Course(REPOSITORY).exercise("heads_lab")
    with Grader(REPOSITORY) as grader:

        def changed(old, new):
            solution = lab.solution[lab.main].decode()
            assert old in solution
            return grader.verdict(lab, {lab.main: solution.replace(old, new).encode()})

        yield changed


@pytest.mark.parametrize(
    "old, new",
    [
        (POINTS, 'plt.plot(heads.volume, heads.weight, "o")'),
        (POINTS, 'heads.hist()\nplt.show()\nheads.plot.scatter(x="volume", y="weight")'),
        (LINE, "plt.axline((0, b), slope=w)"),
        (LINE, "plt.plot([2400, 4600], [0.295 * 2400 + 211, 0.295 * 4600 + 211])"),
        (".dropna()", ".dropna().reset_index(drop=True)"),
    ],
)
def test_another_right_way_passes(changed, old, new):
    assert changed(old, new).passed


def test_a_plot_that_is_missing_leads_to_the_cell_that_stopped(changed):
    verdict = changed(POINTS, POINTS.replace("volume", "Volume"))
    assert {(seen.part, seen.plots) for seen in verdict.failures} == {("plot", ())}
    assert verdict.finding.facts["why"].facts["meant"] == "'volume'"


def test_a_line_that_only_shows_a_value_is_not_blamed(changed):
    verdict = changed(POINTS, "heads.shape\nheads['volume']\nheads.sort_values('volume')")
    assert [marks.kind for marks in verdict.failures[0].plots[0].marks] == ["line"]
    assert verdict.finding is None
