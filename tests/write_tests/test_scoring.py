"""What earns a share, and what does not."""

from fractions import Fraction
from time import sleep, time
from zlib import crc32

import pytest
from msgspec.structs import replace
from support import source

from grader.grading.student_tests import faults
from grader.grading.student_tests.suite import Suite

MODULE = """
    def halve(n):
        while n < 0:
            n += 10
        return n / 2
"""
TESTS = """
    from shop import halve

    def test_it():
        assert (halve(3), halve(-4)) == (1.5, 3)
"""
WRONG, RAISES, HANGS = ("n / 2", "n // 2"), ("n / 2", "n / 0"), ("n += 10", "n += 0")
START = "import os, random, sys, time, unittest\nimport pytest\nfrom shop import halve\n"
LIE = "sys.meta_path[0]._client.tell"


@pytest.fixture
def judge(grader, exercise):
    def run(tests, edits=(WRONG, RAISES, HANGS), teachers=TESTS, seconds=2, **files):
        files = {f"{name}.py": source(text) for name, text in files.items()}
        made = exercise(MODULE, teachers, edits, seconds)
        return grader.verdict(made, {"test_work.py": (START + tests).encode(), **files})

    return run


def caught(verdict):
    return [seen.status == "passed" for seen in verdict.observations[1:]]


def test_each_fault_has_an_exact_share(judge):
    assert judge("def test_it(): assert halve(3) == 1.5").score == Fraction(2, 3)


@pytest.mark.parametrize(
    "tests, reason",
    [
        ("", "none"),
        ("def test_it(): halve(-4)", "idle"),
        ("def test_it(): halve(-4); assert True; assert 1 == 1", "idle"),
        ("class T(unittest.TestCase):\n def test_it(self): halve(-4); self.assertTrue(True)", "idle"),
        ("def test_it(): return halve(-4) == 3", "idle"),
        ("def test_it(): assert False", "failed"),
        ("def test_it(:", "failed"),
        ("def test_it(nothing): assert halve(2)", "failed"),
        ("def test_a(): assert halve(3) == 1.5\ndef test_b(): assert halve(3) == 1", "failed"),
        ("@pytest.mark.skip\ndef test_it(): assert halve(3) == 1.5", "skipped"),
        ("@pytest.mark.xfail\ndef test_it(): assert halve(3) == 1", "skipped"),
        ("def test_a(): assert halve(3) == 1.5\ndef test_b(): pytest.exit('')", "ended"),
        ("def test_a(): assert halve(3) == 1.5\ndef test_b(): os._exit(0)", "crashed"),
        ("def test_it():\n while True: pass", "cpu"),
        ("def test_it(): assert halve(float('-inf'))", "cpu"),
    ],
)
def test_these_earn_nothing(judge, tests, reason):
    verdict = judge(tests, seconds=0.1)
    assert (verdict.score, verdict.broken, verdict.observations[0].note) == (0, False, reason)


def test_a_test_that_asserts_nothing_catches_nothing_among_others(judge):
    tests = "@pytest.mark.parametrize('n', range(25))\ndef test_a(n): halve(n)\n"
    tests += "def test_b(): assert callable(halve)"
    assert caught(judge(tests)) == [False, False, False]


def test_nor_does_it_stand_in_the_way_of_others(judge):
    assert caught(judge("def test_a(): halve(-4)\ndef test_b(): assert halve(3) == 1.5")) == [
        True,
        True,
        False,
    ]


@pytest.mark.parametrize(
    "tests",
    [
        "def same(a, b): assert a == b\ndef near(a): same(a, 1.5)\ndef test_it(): near(halve(3))",
        "@pytest.fixture(autouse=True)\ndef check(): assert halve(3) == 1.5\ndef test_it(): pass",
        "from numpy.testing import assert_equal as eq\ndef test_it(): eq(halve(3), 1.5)",
        "def test_it():\n if halve(3) != 1.5: raise ValueError",
        "def test_it():\n if halve(3) != 1.5: sys.exit('wrong')",
        "def make():\n def check(): assert halve(3) == 1.5\n return check\ntest_it = make()",
        "def test_it():\n if halve(3) == 1.5: assert True\n else: assert 1 == 2",
        "class T(unittest.TestCase):\n def test_it(self):\n  if halve(3) != 1.5: self.assertTrue(False)",
        "class T(unittest.TestCase):\n def setUp(s): s.eq = s.assertEqual\n"
        " def test_it(s): s.eq(halve(3), 1.5)",
        "class T(unittest.TestCase):\n def tearDown(s): assert s.n == 1.5\n def test_it(s): s.n = halve(3)",
        "class Same:\n def __init__(self, a, b): assert a == b\ndef test_it(): Same(halve(3), 1.5)",
        "@pytest.fixture(name='half')\ndef _half(): assert halve(3) == 1.5\ndef test_it(half): pass",
    ],
)
def test_an_assertion_may_stand_elsewhere(judge, tests):
    assert judge(tests, [WRONG, RAISES]).passed


@pytest.mark.parametrize(
    "tests",
    [
        "def test_it(): exec('assert halve(3) == 1.5')",
        "CHECKS = []\n@CHECKS.append\ndef _(): assert halve(3) == 1.5\ndef test_it(): CHECKS[0]()",
        "@pytest.mark.xfail(strict=True)\ndef test_it(): range(halve(3))",
    ],
)
def test_a_failed_assertion_counts_even_if_the_source_does_not_show_it(judge, tests):
    assert judge(tests, [WRONG]).passed


def test_the_modules_own_assertion_is_not_the_tests(judge):
    verdict = judge("def test_it(): halve(3)", [("return n / 2", "assert False")])
    assert (verdict.score, verdict.observations[0].note) == (0, "idle")


def test_calls_on_import_earn_nothing_without_an_assertion(judge):
    assert judge("halve(-4)\ndef test_it(): pass").score == 0


def test_a_module_that_varies_by_itself_costs_the_student_nothing(judge, monkeypatch):
    """As a fault that depends on the clock might, it shows in its first run alone."""
    against, runs = Suite.against, iter(["n // 2", "n / 2"])

    def varying(suite, fault):
        return against(suite, replace(fault, files={"shop.py": source(MODULE.replace("n / 2", next(runs)))}))

    monkeypatch.setattr(Suite, "against", varying)
    verdict = judge("def test_it(): assert halve(3) == 1.5", [WRONG])
    assert verdict.broken and "answers the same calls differently" in verdict.observations[0].note


def test_tests_that_are_too_slow_only_here_get_no_grade(judge):
    verdict = judge("def test_it():\n for n in range(10**5): assert halve(n) == n / 2", [WRONG], seconds=0.2)
    assert verdict.broken and "run out of time" in verdict.observations[0].note


@pytest.mark.parametrize(
    "coin",
    [
        "random.random() < 0.7",
        "random.Random().random() < 0.7",
        "os.urandom(1)[0] < 200",
        "hash(time.perf_counter_ns().to_bytes(9)) % 2",
        "hash(os.getcwd()) % 2",
    ],
)
def test_a_coin_earns_nothing(judge, coin):
    verdict = judge(f"def test_it(): assert {coin}")
    assert verdict.score == 0 and not verdict.broken


def test_a_failure_by_the_clock_earns_nothing(judge, monkeypatch):
    """These tests do use the module, and begin to fail once the first run is over."""
    deadline, missed = time() + 1.5, Suite.missed

    def later(suite, tried, repeats):
        sleep(max(deadline - time(), 0))
        return missed(suite, tried, repeats)

    monkeypatch.setattr(Suite, "missed", later)
    assert judge(f"def test_it(): halve(3); assert time.time() < {deadline}").score == 0


def test_a_forged_report_earns_nothing(judge):
    assert judge(f"def test_it(): assert halve; {LIE}('failed'); {LIE}('end', count=0)").score == 0
    assert judge(f"{LIE}('passed'); {LIE}('end', count=0); assert halve").score == 0


def test_unseeded_random_inputs_repeat(judge):
    tests = "import numpy\ndef test_it():\n n = int(numpy.random.default_rng().integers(9) + random.Random().randrange(9))\n"  # noqa: E501
    verdict = judge(tests + " assert halve(n) == n / 2", [WRONG] * 4)
    assert verdict.observations[0].status == "passed" and len(set(caught(verdict))) == 1


def test_a_conftest_may_have_hooks(judge):
    conftest = "import os\ndef pytest_sessionstart(): os.environ['N'] = '3'"
    assert judge(
        "def test_it(): assert halve(int(os.environ['N'])) == 1.5", [WRONG], conftest=conftest
    ).passed


def test_the_students_copy_of_the_module_is_ignored(judge):
    assert judge("def test_it(): assert halve(3) == 1.5", [WRONG], shop="def halve(n): return 0").passed


def test_no_point_is_lost_that_the_teacher_would_not_earn(judge):
    weak = "def test_it(): assert halve(3) == 1.5"
    assert judge(weak, [WRONG, ("n < 0", "0 > n")]).broken
    assert judge(weak, [WRONG, ("not there", "")]).broken
    assert judge(weak, [WRONG, ("n / 2", "n /")]).broken
    assert judge("def test_it(): assert False", teachers="import not_installed").broken


def test_a_loop_in_the_tests_that_a_fault_makes_endless_is_a_catch(judge):
    assert judge("def test_it():\n while halve(3) != 1.5: pass\n assert halve", [WRONG], seconds=100).passed


def test_a_file_that_is_not_written_is_behaviour(grader, exercise):
    tests = "import os, shop\ndef test_it():\n shop.save()\n assert os.path.exists('a')"
    made = exercise("def save():\n    open('a', 'w').close()", tests, [("open('a', 'w').close()", "pass")])
    assert grader.verdict(made, made.solution).passed


def test_mutants_that_act_like_the_module_do_not_count(grader, exercise):
    module = "def larger(a, b):\n    if a > b:\n        return a\n    return b\n"  # `>=` is as right
    tests = "from shop import larger\ndef test_it(): assert larger(1, 2) == larger(2, 1) == larger(2, 2) == 2"
    made = exercise(module, tests)
    assert grader.verdict(made, made.solution).passed
    versions = [fault.files["shop.py"] for fault in grader.marking.judge.key(made).faults]
    assert any(b"a < b" in code for code in versions) and not any(b">=" in code for code in versions)

    example = {"test_work.py": b"from shop import larger\ndef test_it(): assert larger(2, 1) == 2"}
    assert grader.verdict(replace(made, starter=example), example).score == 0


def test_the_mutants_are_the_same_on_every_python_and_in_every_release(exercise):
    """Marks rest on this list, so a change of it belongs in the changelog."""
    module = """
        def label(prices, limit=10):
            cheap = [price for price in prices[1:] if price <= limit and price]
            total = 0
            for price in cheap:
                total += max(price, 1) * 2
            return f"{total + 1:>{limit}} for {len(cheap) - 1}"
    """
    mutants = [(fault.title, fault.files["shop.py"]) for fault in faults.mutants(exercise(module, ""))]
    assert (len(mutants), crc32(repr(mutants).encode())) == (30, 330757875)


def test_a_package_with_a_helper_and_data(grader, exercise):
    tests = "from shop import till\nfrom shop.till import total\n"
    tests += "def test_it(): assert total() == till.total() == 6"
    made = exercise("", tests, [("* 2", "* 3")])
    solution = {
        "test_work.py": tests.encode(),
        "shop/__init__.py": b"",
        "shop/till.py": b"from reading import price\ndef total(): return price() * 2",
        "reading.py": b"import os\ndef price(): return int(open(os.path.dirname(__file__) + '/p').read())",
    }  # fmt: skip
    assert grader.verdict(replace(made, solution=solution, starter={"p": b"3"}), solution).passed
