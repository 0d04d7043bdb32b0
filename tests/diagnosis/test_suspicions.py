"""A rule about how code looks speaks only where a run shows that it matters."""

import pytest

from grader.api import Audience

WORK_LIST = """
    def reach(start, roads):
        towns = [start]
        for town in towns:
            for other in roads.get(town, []):
                if other not in towns:
                    towns.append(other)
        return len(towns) * 100
    """
TITLED = """
    class Plot:
        def title(self, text):
            self.text = text

    def draw(prices):
        plt = Plot()
        plt.title("Prices")
        return plt.text, sum(prices) * 100
    """
SEARCH = "def has(xs):\n    for x in xs:\n        if x > 1:\n            return True\n        return False\n"


@pytest.mark.parametrize(
    ("case", "code"),
    [
        ("{call: 'reach(1, {1: [2], 2: [3]})', returns: 3}", WORK_LIST),
        ("call: draw([1, 2])\n    returns: ('Prices', 3)", TITLED),
        ("{call: 'first([4, 5])', returns: 4}", "def first(xs):\n    for x in xs:\n        return x * 70"),
    ],
)
def test_code_that_only_looks_wrong_is_not_blamed_for_a_fault_elsewhere(exercise, graded, case, code):
    verdict = graded(exercise(f"cases:\n  - {case}\n"), code)
    assert not verdict.passed
    assert verdict.finding is None or verdict.finding.kind == "symptom"


def test_hidden_checks_confirm_a_suspicion_for_the_teacher_alone(exercise, graded):
    work = exercise(checks="def test_it(student):\n    assert student.has([1, 2]) == True\n")
    assert graded(work, SEARCH).finding.problem == "first_round"
    assert graded(work, SEARCH, audience=Audience.STUDENT).finding is None


def test_too_much_output_is_not_hidden_behind_an_edit(exercise, graded):
    work = exercise("cases: [{call: f(), returns: 1}]")
    verdict = graded(work, "def f():\n    print('x' * 50_000_000)\n    return 1\n", repair=True)
    assert verdict.failures[0].cause == "too_much_output"
    assert verdict.finding.kind != "edit"
