"""Each check gets the verdict that plain pytest gives it, on right programs and on wrong ones.

DIFFERENTIAL_SEED picks other mutants, and DIFFERENTIAL_MUTANTS says how many to try on each suite.
"""

import os

import pytest
from differential import suite as suites
from differential.comparison import compare

SEED = int(os.environ.get("DIFFERENTIAL_SEED", "1"))
MUTANTS = int(os.environ.get("DIFFERENTIAL_MUTANTS", "5"))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="plain pytest is run in forks")
@pytest.mark.parametrize("name", suites.names())
def test_verdicts_are_those_of_plain_pytest(name):
    suite = suites.read(name)
    right = {"solution": suite.solution} | suites.written(suite, "right")
    wrong = suites.written(suite, "wrong")
    mutants = suites.mutants(suite, MUTANTS, SEED)
    found = compare(suite, right | wrong | mutants, seconds=5, jobs=2)

    labels = dict.fromkeys(right, True) | dict.fromkeys(wrong, False)
    assert {name: found.pytest_passes.get(name) for name in labels} == labels, "A program is mislabelled."
    assert len(found.left_out) <= len(mutants) / 2 + 1, "Too few mutants were compared."
    assert not found.differences, report(found.differences)
    assert not found.has_too_many_broken, report(found.broken)
    assert not [each for each in found.broken if each.program == "solution"], report(found.broken)
    # The verdict on the whole program has to follow from those on its checks.
    judged = found.pytest_passes.keys() - {each.program for each in found.broken}
    assert [name for name in judged if found.grader_passes[name] != found.pytest_passes[name]] == []


def report(findings):
    return "\n".join([f"With seed {SEED} and {MUTANTS} mutants:", *map(str, findings)])
