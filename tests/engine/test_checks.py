from fractions import Fraction

import pytest
from engine_support import causes, exercise_in, files, run
from msgspec.structs import replace
from support import write

from grader.grading.engine import Engine


def test_titles_weights_and_skips(tmp_path):
    checks = '''
        import pytest, unittest

        @pytest.mark.weight(3)
        @pytest.mark.parametrize("word", ["a::b", "secret", "c"])
        def test_upper_case(student, word):
            assert student.shout(word) != "SECRET"

        def test_second(student):
            """Keeps digits."""
            assert student.shout("1") == "1"

        @pytest.mark.skip
        def test_skipped(): assert False

        @pytest.mark.xfail
        def test_expected_to_fail(): assert False

        class Old(unittest.TestCase):
            @unittest.skip("later")
            def testCamelCase(self): assert False
    '''
    verdict = run(tmp_path, "shout = str.upper", checks)
    names = [seen.name for seen in verdict.observations]
    assert (
        names[1::2] == ["upper case (2 of 3)", "Keeps digits.", "expected to fail"]
        and names[-1] == "camel case"
    )
    assert causes(verdict) == ["", "assertion", "", "", "teacher", "teacher", "teacher"]
    assert verdict.score == Fraction(3, 4)


@pytest.mark.parametrize(
    "checks",
    [
        "",
        "def test_syntax(:",
        "import no_such_library",
        "def test_fixture(no_such_fixture): pass",
        "def test_name(student): student.f(); no_such_name",
        "def test_no_solution(reference): reference.f()",
        "import os\ndef test_dies(): os._exit(0)",
        "import runpy\ndef test_path(): runpy.run_path('work.py')",
        "import subprocess, sys\ndef test_process(): subprocess.run([sys.executable, 'work.py'])",
        "import pickle\ndef test_model(student): student.save(); pickle.load(open('model', 'rb'))",
    ],
)
def test_a_faulty_or_unsafe_check_is_broken_and_no_pass(tmp_path, checks):
    escaped = tmp_path / "escaped"
    code = f"""
        import pickle
        def f(): pass
        def save(): pickle.dump(print, open('model', 'wb'))
        try: open({str(escaped)!r}, 'w')
        except OSError: pass
    """
    verdict = run(tmp_path, code, checks)
    assert (causes(verdict), verdict.passed) == (["broken"], False)
    assert not escaped.exists()


def test_skipping_everything_is_no_pass(tmp_path):
    assert not run(tmp_path, "", "import pytest\ndef test_later(): pytest.skip()").passed


def test_failures_give_the_call_and_both_values(tmp_path):
    checks = """
        import pytest, unittest
        from work import half

        def test_equal(): assert 2 == half(5), "Think of odd numbers."
        def test_approx(): assert half(x=5) == pytest.approx(2.0)
        def test_raises():
            with pytest.raises(ValueError): half(1)
        def test_error(): half("a")
        def test_use(): half(1)[0]
        def test_program(student): assert student.run(stdin="4") == "2"
        class Old(unittest.TestCase):
            def test_equal(self):
                with self.subTest(): self.assertEqual(half(5), 2)
                with self.subTest(): self.skipTest("no")
    """
    seen = run(tmp_path, "def half(x): return x / 2\nprint(half(int(input('9?'))))", checks).observations
    assert [each.cause for each in seen] == [
        "value",
        "value",
        "no_raise",
        "raised",
        "unusable",
        "output",
        "value",
    ]
    assert (seen[0].call, seen[0].expected.text, seen[0].actual.text) == ("half(5)", "2", "2.5")
    assert seen[0].note == "Think of odd numbers."
    assert (seen[1].call, seen[1].expected.text) == ("half(x=5)", "2.0")
    assert (seen[2].expected_error, seen[3].raised.type) == ("ValueError", "TypeError")
    assert (seen[5].stdin, seen[5].printed, seen[5].expected_output) == ("4", "2.0\n", "2")
    assert (seen[6].expected.text, seen[6].actual.text) == ("2", "2.5")


@pytest.mark.parametrize("top", ["", "COUNTER = Counter()"], ids=["collected once", "collected each time"])
def test_after_a_crash_names_and_fixtures_reach_the_new_process(tmp_path, top):
    checks = f"""
        import pytest
        from work import Counter, crash, spin
        {top}
        @pytest.fixture(scope="module")
        def counter(): return Counter()

        def test_first(counter): assert counter.n == 0
        def test_crash():
            with pytest.raises(BaseException): crash()
        def test_second(counter): assert counter.n == 0
        def test_spin(): spin()
        def test_third(counter): assert counter.n == globals().get("COUNTER", counter).n
    """
    code = "import os\nclass Counter: n = 0\ndef crash(): os._exit(0)\ndef spin():\n while True: pass"
    assert causes(run(tmp_path, code, checks, seconds=0.2)) == ["", "crashed", "", "cpu", ""]


@pytest.mark.parametrize(
    "checks",
    [
        "from work import RATE\ndef test_rate(): assert RATE == 2",
        "from work import RATE\nDOUBLE = 2 * RATE\ndef test_rate(): assert DOUBLE == 4",
        "from work import RATE\nALL = [RATE]\ndef test_rate(): assert ALL == [2]",
        "from work import RATE\ndef test_rate(rate=RATE): assert rate == 2",
        "from work import RATE\nIS_SET = RATE is not None\ndef test_rate(): assert IS_SET",
        "import work\nRATE = work.RATE\ndef test_rate(): assert RATE == 2",
        "from work import *\ndef test_rate(): assert RATE == 2",
        "SEEN = []\ndef test_rate(student): SEEN.append(student.RATE); assert SEEN == [2]",
    ],
)
def test_one_submission_leaves_nothing_for_the_next(tmp_path, checks):
    exercise = exercise_in(tmp_path, checks)
    with Engine() as engine:
        verdicts = [engine.run(exercise, files(f"RATE = {rate}")) for rate in (2, None, 2)]
    assert [verdict.passed for verdict in verdicts] == [True, False, True]


def test_a_missing_name_costs_only_the_checks_that_use_it(tmp_path):
    checks = """
        import pytest
        from work import here, absent
        def test_here(): assert here() == 1
        def test_absent():
            with pytest.raises(Exception): absent()
        def test_fixture(student): student.absent()
    """
    verdict = run(tmp_path, "def here(): return 1", checks)
    assert causes(verdict) == ["", "missing", "missing"]
    assert (verdict.observations[2].missing, verdict.observations[2].defined) == ("absent", ("here",))


@pytest.mark.parametrize("top", ["", "from work import f", "import work; F = work.f"])
def test_a_file_that_cannot_load_is_reported_once(tmp_path, top):
    checks = f"{top}\ndef test_a(student): student.f()\ndef test_b(student): student.f()"
    found = causes(run(tmp_path, "def f(): pass\n1 / 0", checks))
    assert found[0] == "load" and set(found[1:]) <= {"earlier"}


def test_hypothesis_reports_the_smallest_input_against_the_reference(tmp_path):
    checks = """
        from hypothesis import given, strategies as st
        @given(st.lists(st.integers(), min_size=1))
        def test_like_the_solution(student, reference, items):
            assert student.largest(items) == reference.largest(items)
    """
    verdict = run(tmp_path, "def largest(xs): return max([0, *xs])", checks, solution="largest = max")
    (seen,) = verdict.observations
    assert (seen.call, seen.expected.text, seen.actual.text) == ("largest([-1])", "-1", "0")


def test_the_wires_own_work_is_not_the_students(tmp_path):
    checks = """
        from work import same, many
        def test_many_calls(): assert all(same(n) == n for n in range(5000))
        def test_a_long_list(): assert many() == list(range(1_000_000))
    """
    code = "def same(n): return n\ndef many(): return list(range(1_000_000))"
    assert run(tmp_path, code, checks, seconds=0.1).passed


def test_edited_checks_are_noticed(tmp_path):
    exercise = exercise_in(tmp_path, "def test_a(student): assert student.N == 1")
    with Engine() as engine:
        assert engine.run(exercise, files("N = 1")).passed
        write(exercise.folder, {"checks.py": "def test_a(student): assert student.N == 22"})
        assert not engine.run(exercise, files("N = 1")).passed


def test_packages_in_the_starter_are_the_students(tmp_path):
    starter = {"work.py": "", "shapes/__init__.py": "", "shapes/square.py": "SIDES = 0"}
    checks = "from shapes.square import SIDES\nfrom shapes import square\ndef test_a(): assert SIDES == square.SIDES == 4"
    assert run(tmp_path, {"shapes/square.py": "SIDES = 4"}, checks, starter=starter).passed


def test_a_worker_that_goes_on_to_another_exercise_forgets_the_last(tmp_path):
    checks = "from helper import N\ndef test_a(student): assert student.N == N"
    exercises = [exercise_in(tmp_path / str(n), checks, beside={"helper.py": f"N = {n}"}) for n in range(6)]
    with Engine() as engine:
        passes = [engine.run(exercise, files("N = 4")).passed for exercise in exercises]
    assert passes == [n == 4 for n in range(6)]


@pytest.mark.parametrize(
    "checks",
    [
        "ITEMS = [2]\ndef test_a(student): assert student.take(ITEMS) == 2",
        "def test_a(student, items=[2]): assert student.take(items) == 2",
        "import pytest\n@pytest.mark.parametrize('items', [[2]])\ndef test_a(student, items): assert student.take(items) == 2",
        "N = 1\ndef test_a(student):\n global N\n N += 1\n assert student.take([N]) == 2",
        "ITEMS = iter([2])\ndef test_a(student): assert student.take(list(ITEMS)) == 2",
        "def test_a(student): assert student.take([test_a.__dict__.get('n', 2)]) == 2; test_a.n = 3",
        "def helper(): return 2\ndef test_a(student): assert student.mark(helper) is None",
        "def test_a(student): assert student.take([2]) == 2",
    ],
)
def test_what_one_submission_does_to_the_checks_data_is_gone_for_the_next(tmp_path, checks):
    code = "def take(items): return items.pop()\ndef mark(f): seen = getattr(f, 'seen', None); f.seen = 1; return seen"
    exercise = exercise_in(tmp_path, checks)
    with Engine() as engine:
        assert [engine.run(exercise, files(code)).passed for _ in range(3)] == [True] * 3


def test_a_crash_in_the_middle_of_patches_leaves_none_behind(tmp_path):
    checks = """
        import math, work
        def test_crash(monkeypatch):
            monkeypatch.setattr(math, "pi", 3)
            monkeypatch.setattr(work, "crash", work.crash)
            work.crash()
        def test_after(): assert work.pi() == math.pi > 3
    """
    code = "import math, os\ndef crash(): os._exit(0)\ndef pi(): return math.pi"
    assert causes(run(tmp_path, code, checks)) == ["crashed", ""]


def test_a_file_that_hangs_as_it_loads_is_waited_for_once(tmp_path):
    checks = "def test_a(student): student.f()\ndef test_b(student): student.f()\ndef test_c(student): student.run()"
    code = "while __name__ != '__main__': pass"
    assert causes(run(tmp_path, code, checks, seconds=0.2)) == ["cpu", "earlier", ""]


@pytest.mark.parametrize("frames", range(4))
def test_endless_recursion_through_a_checks_object_costs_only_that_check(tmp_path, frames):
    checks = f"""
        import pytest
        class Node: value = 1
        def test_a(student): student.start(Node(), {frames})
        def test_b(student):
            assert student.depth(900) == 900
            with pytest.raises(RecursionError): student.depth(1100)
    """
    code = """
        def start(node, n): return start(node, n - 1) if n else total(node)
        def total(node): return node.value + sum(total(node) for _ in [0])
        def depth(n): return n and 1 + depth(n - 1)
    """
    assert causes(run(tmp_path, code, checks)) == ["raised", ""]


def test_timeouts_take_no_time_from_later_checks(tmp_path):
    checks = """
        import pytest
        from work import busy
        @pytest.mark.parametrize("seconds", [9] * 13 + [0.07])
        def test_busy(seconds): busy(seconds)
    """
    code = """
        from time import process_time
        def busy(seconds):
            end = process_time() + seconds
            while process_time() < end: pass
    """
    assert causes(run(tmp_path, code, checks, seconds=0.15)) == ["cpu"] * 13 + [""]


def test_many_calls_on_one_long_list_are_in_time_and_still_see_a_change(tmp_path):
    checks = """
        from work import find, spoil
        def test_search():
            items = list(range(30_000))
            assert all(find(items, n) == n for n in range(500))
            spoil(items)
            assert type(items[1234]) is float
    """
    code = "from bisect import bisect_left as find\ndef spoil(items): items[1234] += 0.0"
    assert run(tmp_path, code, checks, seconds=0.2).passed


def test_an_async_check_is_run_and_an_argument_too_large_is_the_teachers_fault(tmp_path):
    checks = "async def test_a(student): assert await student.f() == 2\ndef test_b(student): student.f(bytes(2**27))"
    assert causes(run(tmp_path, "async def f(): return 1", checks)) == ["assertion", "broken"]


def test_rows_that_one_submission_makes_one_are_two_for_the_next(tmp_path):
    checks = "GRID = [[0], [0]]\ndef test_a(student): assert student.apart(GRID)"
    exercise = exercise_in(tmp_path, checks)
    codes = ["def apart(g): g[:] = [g[0]] * 2; return True", "def apart(g): return g[0] is not g[1]"]
    with Engine() as engine:
        assert [engine.run(exercise, files(code)).passed for code in codes] == [True, True]


def test_the_reference_lives_in_the_same_surroundings(tmp_path):
    checks = """
        import random
        def test_same(student, reference, capsys, monkeypatch, tmp_path):
            monkeypatch.setattr("builtins.input", lambda: "typed")
            (tmp_path / "a").write_text("read")
            seen = []
            for program in (student, reference):
                random.seed(1)
                program.show(tmp_path / "a")
                seen.append(capsys.readouterr().out)
            assert seen[0] == seen[1]
        def test_round_trip(student, reference): assert reference.decode(student.encode(1)) == 1
    """
    solution = "import random\ndef show(p): print(input(), open(p).read(), random.random())\ndef encode(n): return str(n)\ndef decode(s): return int(s)"
    exercise = exercise_in(tmp_path, checks, solution=solution)
    with Engine() as engine:
        assert engine.run(exercise, files(solution)).passed
        assert causes(engine.run(exercise, files("def show(p): pass\nencode = hex"))) == [
            "assertion",
            "unusable",
        ]


def test_a_banned_builtin_is_missed_only_by_the_student(tmp_path):
    checks = """
        import builtins, pytest
        @pytest.mark.parametrize("name", ["sum", "max", "min", "map", "zip", "enumerate", "any"])
        def test_without(student, monkeypatch, name):
            monkeypatch.setattr(builtins, name, None)
            assert student.total({"a": list(range(20))}) == 190
    """
    assert causes(run(tmp_path, "def total(d): return sum(d['a'])", checks)) == ["raised"] + [""] * 6


def test_an_id_may_be_the_name_of_a_standard_module(tmp_path):
    exercise = replace(
        exercise_in(tmp_path, "from select import pick\ndef test_a(): assert pick() == 1"), id="select"
    )
    with Engine() as engine:
        assert engine.run(exercise, {"select.py": b"def pick(): return 1"}).passed


def test_a_check_that_relies_on_a_failed_one_is_not_the_teachers_fault(tmp_path):
    checks = "def test_a(student):\n global X\n X = student.f()\ndef test_b(): assert X"
    assert causes(run(tmp_path, "def f(): 1 / 0", checks)) == ["raised", "earlier"]


def test_a_program_ends_as_it_would_on_its_own(tmp_path):
    code = "import atexit, logging\nfile = open('out', 'w')\nfile.write('kept')\natexit.register(print, 'bye')\nlogging.warning('a', 1)"
    checks = "def test_a(student): assert student.run() == 'bye' and open('out').read() == 'kept'"
    assert run(tmp_path, code, checks).passed


def test_hashes_limits_and_clocks_are_those_of_one_process(tmp_path):
    checks = """
        import sys, time
        def test_hash(student): assert student.key("a") == hash("a")
        def test_limit(student): sys.setrecursionlimit(9000); assert student.depth(8000) == 8000
        def test_clock(student):
            student.key("a")
            start = time.process_time()
            student.work()
            assert time.process_time() - start > 0.1
        def test_tracing(student): sys.setprofile(print)
    """
    code = "import time\ndef key(x): return hash(x)\ndef depth(n): return n and 1 + depth(n - 1)\n"
    code += "def work():\n end = time.process_time() + 0.11\n while time.process_time() < end: pass"
    assert causes(run(tmp_path, code, checks)) == ["", "", "", "broken"]


def test_removing_its_own_folders_does_not_break_the_exercise(tmp_path):
    checks = "def test_a(student, tmp_path): student.run()\ndef test_b(student, tmp_path): student.run()"
    code = "import os, shutil\nfor name in os.listdir('..'): shutil.rmtree('../' + name, ignore_errors=True)"
    assert not run(tmp_path, code, checks).broken
