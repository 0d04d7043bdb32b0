"""The comparison itself finds differences that are planted for it, and excuses only what it should."""

import os
from textwrap import dedent

import pytest
from differential import plain
from differential import suite as suites
from differential.comparison import compare

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="plain pytest is run in forks")

SOLUTION = "def one():\n    return 1\n\n\ndef two():\n    return 2\n"
CHECKS = """
    from work import one, two

    def test_one():
        assert one() == 1

    def test_two():
        assert two() == 2
"""


def suite_of(checks):
    return suites.Suite(name="planted", checks=dedent(checks), solution=SOLUTION)


def test_a_difference_is_found_in_either_direction():
    # Only the grader has the `variables` fixture.
    checks = """
    import pytest

    def test_the_grader_passes(variables):
        assert one() == 1

    def test_pytest_passes(request):
        try:
            request.getfixturevalue("variables")
        except pytest.FixtureLookupError:
            return
        assert one() == 2
    """
    found = compare(suite_of(CHECKS + checks), {"ada": SOLUTION}, seconds=3, jobs=1)
    assert [(each.check, each.pytest_passes) for each in found.differences] == [
        ("test_the_grader_passes", False),
        ("test_pytest_passes", True),
    ]
    assert found.checks == 4


def test_broken_checks_are_counted_apart_and_bounded():
    checks = """
    def test_in_a_subprocess():
        import subprocess, sys
        subprocess.run([sys.executable, "work.py"], check=True)
    """
    found = compare(suite_of(CHECKS + checks), {"ada": SOLUTION}, seconds=3, jobs=1)
    assert "test_in_a_subprocess" in [each.check for each in found.broken]
    assert found.has_too_many_broken and not found.differences


def test_a_missing_name_excuses_nothing_else():
    programs = {
        "lacks_two": "def one():\n    return 1\n",
        "lacks_two_and_is_wrong": "def one():\n    return 0\n",
        "lacks_both": "",
        "lacks_a_librarys_name": f"from math import two\n{SOLUTION}",
    }
    outcomes = plain.run(suite_of(CHECKS), programs, seconds=3, jobs=2)
    assert {name: outcome.passed for name, outcome in outcomes.items()} == {
        "lacks_two": [True, False],
        "lacks_two_and_is_wrong": [False, False],
        "lacks_both": [False, False],
        "lacks_a_librarys_name": [],
    }


def test_only_a_program_that_hangs_is_left_out():
    programs = {"hangs": SOLUTION.replace("return 2", "while True: pass"), "ends": SOLUTION.replace("2", "3")}
    found = compare(suite_of(CHECKS), programs, seconds=0.5, jobs=2)
    assert (found.left_out, found.pytest_passes) == (["hangs"], {"ends": False})


def test_subtests_teardown_and_marks_count_towards_pytests_verdict():
    checks = """
    import unittest
    import pytest

    @pytest.fixture
    def spoilt():
        yield
        raise OSError

    def test_teardown(spoilt): pass

    def test_subtest(subtests):
        with subtests.test():
            assert False

    def test_skipped_subtest(subtests):
        with subtests.test():
            pytest.skip()

    @pytest.mark.skip
    def test_skipped(): pass

    class Units(unittest.TestCase):
        def test_subtest(self):
            with self.subTest():
                self.fail()
    """
    outcome = plain.run(suite_of(checks), {"ada": SOLUTION}, seconds=3, jobs=1)["ada"]
    assert outcome.passed == [False, False, True, False, False]


def test_a_seed_picks_the_mutants():
    suite = suites.read("vector")
    first = suites.mutants(suite, 5, seed=1)
    assert len(first) == 5 and suite.solution not in first.values()
    assert first == suites.mutants(suite, 5, seed=1) != suites.mutants(suite, 5, seed=2)
