from fractions import Fraction

import pytest
from engine_support import causes, exercise_in, files, run

from grader.course.model import Case
from grader.grading.engine import Engine

MEAN = (
    Case(call="mean([1, 2, 6])", returns="3"),
    Case(call="mean([])", raises="ValueError"),
    Case(stdin="4 6\n", prints="5.0"),
)
UNGUARDED = """
    def mean(values):
        if not values:
            raise ValueError("no values")
        return sum(values) / len(values)

    print("", end="")
    while True:
        try:
            numbers = [float(word) for word in input("Type 2 numbers: ").split()]
            break
        except:
            print("Try again")
    print(mean(numbers))
"""


@pytest.fixture(scope="module")
def grade(tmp_path_factory):
    root = tmp_path_factory.mktemp("cases")
    with Engine([root]) as engine:
        yield lambda code, *cases, **more: engine.run(exercise_in(root, cases=cases, **more), files(code))


def test_a_beginners_unguarded_file_passes(grade):
    assert grade(UNGUARDED, *MEAN).passed


def test_a_bom_crlf_and_accents_change_nothing(grade):
    code = "\ufeffdef f():\r\n    return 'Á”🐍'\r\nprint(f())\r\n".encode()
    assert grade(code, Case(call="f()", returns="'Á”🐍'"), Case(prints="Á”🐍  \r\n\r\n")).passed


@pytest.mark.parametrize(
    ("value", "expected", "passes"),
    [
        ("0.1 + 0.2", "0.3", True),
        ("[(0.1 + 0.2, {'a': {0.1 + 0.2}})]", "[(0.3, {'a': {0.3}})]", True),
        ("3.0", "3", True),
        ("__import__('numpy').bool_(True)", "True", True),
        ("__import__('numpy').array([0.1 + 0.2])", "[0.3]", True),
        ("__import__('fractions').Fraction(1, 2)", "0.5", True),
        ("__import__('collections').namedtuple('P', 'x')(0.1 + 0.2)", "(0.3,)", True),
        ("__import__('collections').Counter('aa')", "{'a': 2}", True),
        ("__import__('numpy').array([5])", "5", False),
        ("[__import__('numpy').array([5])]", "[5]", False),
        ("__import__('numpy').float32(0.1)", "0.1", True),
        ("0.1 + 0.2 - 0.3", "0", True),
        ("0", "6.6e-34", False),
        ("None", "False", False),
        ("2000", "2024", False),
        ("10**20 + 1", "100000000000000000000", False),
        ("float('inf')", "1.0", False),
        ("float('nan')", "1.0", False),
        ("1e300", "1.0", False),
        ("'6'", "6", False),
        ("[1, 2]", "(1, 2)", False),
        ("{1.0, 1.0 + 1e-15}", "{1.0, 2.0}", False),
    ],
)
def test_values_compare_as_in_python(grade, value, expected, passes):
    assert grade(f"def f(): return {value}", Case(call="f()", returns=expected)).passed is passes


def test_tolerance_widens_the_comparison(grade):
    cases = [Case(call=f"[{value}]", returns="[1.0]", tolerance=0.1) for value in (1.1, 1.11)]
    assert causes(grade("", *cases)) == ["", "value"]


@pytest.mark.parametrize(
    ("code", "found"),
    [
        ("import sys; sys.exit(0)", ["missing", "missing", "exited"]),
        ("import os; os._exit(0)", ["crashed", "earlier", "crashed"]),
        ("import ctypes; ctypes.string_at(0)", ["crashed", "earlier", "crashed"]),
        ("def mean(values:", ["load", "earlier", "earlier"]),
        ("1 / 0", ["load", "earlier", "raised"]),
        ("input(); input()", ["missing", "missing", "input"]),
        ("while True:\n try: input()\n except: pass", ["missing", "missing", "input"]),
        ("x = [0] * 1_250_000_000", ["memory", "earlier", "memory"]),
        ("while True: pass", ["cpu", "earlier", "cpu"]),
        ("while True: print('again')", ["too_much_output", "earlier", "too_much_output"]),
        ("", ["missing", "missing", "output"]),
    ],
)
def test_silence_exits_and_crashes_earn_nothing(grade, code, found):
    verdict = grade(code, *MEAN, seconds=0.3, output_megabytes=0.1)
    assert (causes(verdict), verdict.score) == (found, 0)


def test_a_missing_function_is_not_the_expected_error(grade):
    assert causes(grade("", Case(call="f()", raises="Exception"))) == ["missing"]


def test_a_program_may_exit_once_it_has_printed_all(grade):
    assert grade("print(1); exit()", Case(prints="1")).passed


def test_an_endless_function_costs_only_its_own_case(grade):
    code = """
        def stuck():
            n = 0
            while n < 5:
                for _ in range(3):
                    fine()
        def fine():
            return 1
    """
    verdict = grade(code, Case(call="stuck()", returns="1"), Case(call="fine()", returns="1"), seconds=0.2)
    assert causes(verdict) == ["cpu", ""]
    assert (verdict.observations[0].stuck.function, verdict.observations[0].stuck.lines) == (
        "stuck",
        (3, 4, 5),
    )


def test_points_are_exact_and_a_weightless_failure_still_fails(grade):
    right = [Case(call="1", returns="1")] * 7
    assert grade("", *right[:3], *[Case(call="1", returns="2")] * 4).score == Fraction(3, 7)
    verdict = grade("", *right, Case(call="1", returns="2", weight=0))
    assert (verdict.score, verdict.passed, verdict.observations[-1].status) == (1, False, "failed")


def test_the_students_globals_are_untouched(grade):
    code = "result, test, t = 1, 2, 3\ndef names(): return sorted(n for n in globals() if n[0] != '_')"
    cases = [
        Case(call="t = 9; result", returns="1"),
        Case(call="t, names()", returns="3, ['names', 'result', 't', 'test']"),
    ]
    assert grade(code, *cases).passed


def test_every_way_of_reading_and_printing_works(grade):
    code = "import os, sys\nos.write(1, open(0, 'rb').read())\nsys.stdout.buffer.write(b'b')\nprint(1, file=sys.stderr)"
    assert grade(code, Case(stdin="a", prints="ab")).passed


def test_data_files_come_from_the_course_and_modules_from_the_student(grade):
    starter = {"data.txt": "course", "helper.py": "WHO = 'course'", "other.py": "WHO = 'course'"}
    code = {"work.py": "import helper, other", "data.txt": "student", "helper.py": "WHO = 'student'"}
    case = Case(
        call="open('data.txt').read(), helper.WHO, other.WHO", returns="'course', 'student', 'course'"
    )
    assert grade(code, case, starter=starter).passed


def test_recursion_reaches_pythons_own_limit(grade):
    assert grade("def f(n): return n and 1 + f(n - 1)", Case(call="f(995)", returns="995")).passed


def test_random_numbers_and_set_order_repeat(grade):
    code = "import random\nprint(random.random(), set('abcdefgh'))"
    first, second = (grade(code, Case(prints="")).observations[0].printed for _ in range(2))
    assert first == second != ""


def test_an_error_shows_the_students_frames_and_values(grade):
    code = "def f(items):\n    return g(items, 2)\ndef g(items, at):\n    return sorted(items)[at]"
    raised = grade(code, Case(call="f([1])", returns="1")).observations[0].raised
    assert [(frame.file, frame.line) for frame in raised.frames] == [("work.py", 2), ("work.py", 4)]
    assert (raised.type, raised.frames[-1].values) == ("IndexError", {"items": "[1]", "at": "2"})


def test_a_late_difference_is_pointed_at(grade):
    case = Case(call="[*range(3000), [1, 'x']]", returns=repr([*range(3000), [1, "y"]]))
    assert grade("", case).observations[0].difference == ("[3000][1]", "'y'", "'x'")


def test_importing_a_library_does_not_count_against_the_time(grade):
    code = "import matplotlib.pyplot as plt\nfrom sklearn import linear_model\nplt.plot([1]); plt.show(); print(1)"
    verdict = grade(code, Case(prints="1"), seconds=0.3)
    assert verdict.passed and len(verdict.figures) == 1


def test_a_budget_of_steps_stops_a_loop_that_catches_everything(tmp_path):
    code = files("def f():\n while True:\n  try: 1\n  except BaseException: pass")
    with Engine() as engine:
        verdict = engine.run(
            exercise_in(tmp_path, cases=[Case(call="f()", returns="1")] * 2), code, steps=100, stop_early=True
        )
    assert causes(verdict) == ["steps"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("while True: pass", "cpu"),
        ("while True: print('x' * 100)", "too_much_output"),
        ("return [0] * 1_250_000_000", "memory"),
        ("__import__('os')._exit(0)", "crashed"),
    ],
)
def test_limits_hold_where_nothing_can_fork(tmp_path, monkeypatch, body, cause):
    monkeypatch.setenv("GRADE_WITHOUT", "fork")
    cases = [Case(call="f()", returns="1"), Case(call="'€'", returns="'€'")]
    verdict = run(tmp_path, f"def f():\n {body}", cases=cases, seconds=0.3)
    assert causes(verdict) == [cause, ""]
    assert cause != "cpu" or verdict.observations[0].stuck.lines == (2,)


def test_builtins_in_a_case_are_the_students_only_where_the_task_defines_them(grade):
    case, solution = Case(call="list(sum([1]))", returns="[1]"), "def sum(items): return items"
    assert grade(solution + "\nlist = [5]", case, solution=solution).passed
    assert causes(grade("", Case(call="sum([1])", returns="1"), solution=solution)) == ["missing"]


def test_a_name_that_only_starts_like_a_builtin_does_not_hide_it(grade):
    solution = "def sumář(): return [1]"
    assert grade(solution, Case(call="sum(sumář())", returns="1"), solution=solution).passed


def test_library_values_are_shown_as_they_print(grade):
    calls = ["collections.Counter('aa')", "numpy.arange(2)", "pandas.DataFrame({'a': ['x']})"]
    verdict = grade("import collections, numpy, pandas", *(Case(call=call, returns="0") for call in calls))
    assert [seen.actual.text for seen in verdict.observations] == [
        "Counter({'a': 2})",
        "array([0, 1])",
        "<DataFrame of 1 row and 1 column>",
    ]
