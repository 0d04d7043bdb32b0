"""The smallest failing input, and the steps of the student's run on it."""

import json
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import grade, notebook, write

from grader.api import Audience
from grader.course import notebook as notebooks
from grader.diagnosis.shrinking import shrink
from grader.report import steps, terminal
from grader.report.result import Step, as_json

COUNT = "def twice(day, days):\n    return [d for _, d in days].count(day) == 2\n"
FIRST_ONLY = """
    def twice(day, days):
        count = 0
        for month, d in days:
            if d == day:
                count = 1
        return count == 2
"""
DAYS = [(month, day) for month in range(1, 6) for day in (month + 10, month + 11)]
CASES = f"cases:\n  - call: twice(13, {DAYS})\n    returns: True\n"


@pytest.fixture
def traced(grader, grade_part):
    def traced(exercise, code, audience=Audience.TEACHER, **modules):
        before = grade_part(exercise, code, audience, **modules)
        after = grader.trace(before)
        assert (after.result.checks, after.result.score) == (before.result.checks, before.result.score)
        return after.result.evidence

    return traced


def table(evidence):
    return [(evidence.lines[step.row].label, *step.effects) for step in evidence.steps]


def test_ten_days_become_two_and_each_line_shows_what_it_changed(exercise, traced):
    evidence = traced(exercise(CASES, solution=COUNT), FIRST_ONLY)
    assert evidence.message == "`twice(13, [(2, 13), (3, 13)])` returned `False`, but it should be `True`."
    assert table(evidence) == [
        ("1", "day = 13", "days = [(2, 13), (3, 13)]"),
        ("2", "count = 0"),
        ("3", "month = 2", "d = 13"),
        ("4",),
        ("5", "count = 1"),
        ("3", "month = 3"),
        ("4",),
        ("5",),
        ("3",),
        ("6", "returns False"),
    ]


def test_without_a_solution_the_steps_are_those_of_the_case_itself(exercise, traced):
    evidence = traced(exercise(CASES), FIRST_ONLY)
    assert (evidence.is_smaller, evidence.call) == (False, f"twice(13, {DAYS})")


@pytest.mark.parametrize(
    "solution",
    [
        "def second(xs):\n    return sorted(xs)[1]",
        "def second(xs):\n    if len(xs) > 1:\n        return sorted(xs)[1]",
    ],
)
def test_an_input_stays_where_the_solution_returns_a_result(exercise, traced, solution):
    work = exercise("cases: [{call: 'second([5, 1, 4, 3, 9])', returns: 3}]", solution=solution)
    assert traced(work, "def second(xs):\n    return -1").call == "second([5, 1])"


def test_a_smaller_input_shows_the_same_fault_and_not_another(exercise, traced):
    work = exercise("cases: [{call: 'top([1, 5, 2, 7, 3])', returns: 7}]", solution="top = max")
    evidence = traced(work, "def top(xs):\n    return max(xs[0], xs[2])")
    assert evidence.message == "`top([1, 5, 2])` returned `2`, but it should be `5`."


@pytest.mark.parametrize(
    ("own", "smallest"),
    [
        ([([1, 2, 3, 4], [5, 6, 7, 8])], ([1], [5])),
        ([([1, 2, 3, 4, 5], 3)], ([1, 2, 3, 4], 3)),
        ([([9, 8, 7, 6], 7)], ([7], 7)),
        ([([[1, 2], [3, 4]],)], ([[1, 2], [3, 4]],)),
        ([((3, 4), "abcd")], ((3, 4), "a")),
        ([({"name": "a", "age": 3},)], ({"name": "a", "age": 3},)),
        ([("ab-1",), ("cd-2",), ("ef-3",)], ("ab-1",)),
        ([(50, 90), (2, 60), (10, 20)], (2, 20)),
        ([([1, 2],), ([],)], ([1],)),
    ],
)
def test_what_holds_in_every_known_call_holds_in_the_smaller_one(own, smallest):
    assert shrink(own[0], own, lambda _: True) == smallest


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.integers(0, 9), min_size=1, max_size=12), st.integers(0, 9))
def test_shrinking_only_drops_items_and_keeps_the_failure(items, bad):
    [smaller] = shrink(([*items, bad],), [([*items, bad],)], lambda arguments: bad in arguments[0])
    assert smaller == [bad]


HIDDEN = f"from work import twice\n\ndef test_many():\n    assert twice(13, {DAYS}) == True\n"


def test_a_hidden_checks_input_is_shown_to_the_teacher_alone(exercise, traced, grade_part, grader):
    work = exercise("cases: [{call: 'twice(1, [(1, 1)])', returns: False}]", solution=COUNT, checks=HIDDEN)
    assert traced(work, FIRST_ONLY).call == "twice(13, [(2, 13), (3, 13)])"
    assert traced(work, FIRST_ONLY, Audience.STUDENT) is None
    teachers = grader.trace(grade_part(work, FIRST_ONLY))
    assert "13" not in as_json(grader.trace(grader.hand_back(teachers)).result)


def test_what_is_handed_back_takes_no_value_from_a_hidden_check(exercise, traced):
    checks = "from work import double\n\ndef test_it():\n    assert double(7) == 14\n"
    work = exercise(
        "cases: [{call: double(500), returns: 1000}]", solution="double = lambda n: 2 * n", checks=checks
    )
    assert traced(work, "def double(n):\n    return n").call == "double(7)"
    assert traced(work, "def double(n):\n    return n", Audience.STUDENT).call == "double(500)"


def test_recursion_is_followed_down_and_up(exercise, traced):
    code = "def f(n):\n    if n == 0:\n        return 0\n    return n * f(n - 1)"
    evidence = traced(exercise("cases: [{call: f(1), returns: 1}]"), code)
    assert [step.depth for step in evidence.steps] == [0, 0, 0, 1, 1, 1, 0]
    assert table(evidence)[3:] == [("1", "n = 0"), ("2",), ("3", "returns 0"), ("4", "returns 0")]


def test_a_dialogue_is_followed_to_where_it_waits(exercise, traced):
    work = exercise("cases: [dialogue: [type: 4, see: '8']]")
    code = "import helper\nn = input('n? ')\nprint(\n    helper.double(n)\n)\ninput()"
    assert table(traced(work, code, helper="def double(n):\n    return n * 2")) == [
        ("work.py:2", "shows 'n? '", "reads '4'", "n = '4'"),
        ("work.py:3",),
        ("helper.py:1", "n = '4'"),
        ("helper.py:2", "returns '44'"),
        ("work.py:3", "shows '44'"),
        ("work.py:6",),
    ]


def test_a_notebooks_lines_are_counted_in_their_cells(exercise, traced):
    code = notebooks.script(notebook("%time 1", "x = 1\ndef f():\n    return 1 / 0"))
    evidence = traced(exercise("cases: [{call: x, returns: 2}, {call: f(), returns: 1}]"), code)
    assert table(evidence) == [("cell 2:2",), ("cell 2:3", "raises ZeroDivisionError")]


def test_a_variable_is_followed_as_the_file_loads(exercise, traced):
    evidence = traced(exercise("cases: [{call: len(xs), returns: 2}]"), "xs = []\nxs += [1]")
    assert table(evidence) == [("1", "xs = []"), ("2", "xs = [1]")]


def test_a_call_that_fails_only_after_others_is_shown_after_them(exercise, traced):
    cases = "cases: [{call: 'add([1, 5])', returns: 2}, {call: 'add([2, 3, 4])', returns: 3}]"
    code = "def add(xs, seen=[]):\n    seen += xs\n    return len(seen)"
    evidence = traced(exercise(cases, solution="add = len"), code)
    assert (evidence.follows_others, evidence.call) == (True, "add([2, 3, 4])")
    assert table(evidence)[0] == ("1", "xs = [2, 3, 4]", "seen = [1, 5]")


@pytest.mark.parametrize(
    "body",
    [
        "while True: pass",
        "return f()",
        "while True:\n        print('\\x1b[2J' * 1000)",
        "for n in range(10**5):\n        big = [list(range(1000))] * 1000, 'é' * 10**6, 10**9999",
        "class Loop:\n        def __repr__(self):\n            while True: pass\n    x = Loop(); x.x = [x]",
    ],
)
def test_the_steps_are_bounded_whatever_the_code_does(exercise, grade_part, grader, course, body):
    work = exercise("limits: {seconds: 0.5}\ncases: [{call: f(), returns: 1}]")
    result = grader.trace(grade_part(work, f"def f():\n    {body}")).result
    shown = terminal.page(course, terminal.Pen(width=80), "evidence", result=result, exercise=work)
    assert 0 < len(result.evidence.steps) <= steps.MOST_STEPS
    assert len(as_json(result)) < 40_000
    assert shown.replace("\n", "").isprintable()
    assert shown.count("\n") < 24
    assert max(map(len, shown.split("\n"))) <= 80


def test_a_long_loop_keeps_its_first_rounds_and_its_last():
    rows = [0, *[1, 2, 3] * 50, 1, 4]
    kept = steps.fold([Step(row=row) for row in rows], 16)
    assert [step.row for step in kept] == [0, *[1, 2, 3] * 3, 1, 4]
    assert [step.after for step in kept if step.after] == [len(rows) - len(kept)]


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 2)), min_size=1, max_size=80), st.integers(2, 20))
def test_folding_accounts_for_every_step(places, most):
    kept = steps.fold([Step(row=row, frame=frame) for row, frame in places], most)
    assert len(kept) <= most
    assert sum(1 + step.after for step in kept) == len(places)


def test_a_released_copy_shows_the_steps_of_a_visible_case(tmp_path):
    spec = f"title: Twice\nstarter: ''\n{CASES}"
    write(tmp_path, {"course/exercises/work/exercise.yaml": spec, "course/solutions/work.py": COUNT})
    assert grade("release", tmp_path / "copy", cwd=tmp_path / "course").returncode == 0
    write(tmp_path, {"copy/work.py": FIRST_ONLY})
    assert (
        "  3 │     for month, d in days:  month = 1, d = 11\n" in grade("work", cwd=tmp_path / "copy").stdout
    )
    evidence = json.loads(grade("work", "--json", cwd=tmp_path / "copy").stdout)["evidence"]
    assert (evidence["call"], evidence["steps"][-1]["returns"]) == (f"twice(13, {DAYS})", "False")


STACK = """
    class Stack:
        def __init__(self):
            self.items = []
        def push(self, item):
            self.items.append(item)
        def pop(self):
            return self.items.pop(0)
"""
STACK_CHECKS = """
    def test_one(student):
        stack = student.Stack()
        stack.push(5)
        assert stack.pop() == 5

    def test_two(student):
        stack = student.Stack()
        stack.push(71)
        stack.push(72)
        assert stack.pop() == 72
"""


def test_a_check_with_several_calls_is_followed_whole(exercise, traced):
    evidence = traced(exercise(checks=STACK_CHECKS), STACK)
    assert (evidence.name, evidence.call) == ("two", "")
    assert table(evidence)[0] == ("2", "self = Stack()")
    assert table(evidence)[-1] == ("7", "self = Stack(items=[72])", "returns 71")


def test_a_whole_check_is_handed_back_only_if_it_is_visible(exercise, course, traced):
    assert traced(exercise(checks=STACK_CHECKS), STACK, Audience.STUDENT) is None
    write(course.root, {"exercises/work/visible_checks.py": STACK_CHECKS.replace("7", "3")})
    evidence = traced(exercise(checks=STACK_CHECKS), STACK, Audience.STUDENT)
    assert table(evidence)[-1] == ("7", "self = Stack(items=[32])", "returns 31")


def test_an_argument_that_is_too_long_to_quote_is_followed_to_the_end(exercise, traced):
    checks = "from work import total\ndef test_it():\n    assert total(list(range(1, 1001))) == 500500\n"
    code = "def total(items):\n    t = 0\n    for item in items[1:]:\n        t += item\n    return t\n"
    assert table(traced(exercise(checks=checks), code))[-1] == ("5", "returns 500499")


def test_an_unwritten_function_does_not_hide_the_steps_of_its_neighbour(exercise, traced):
    work = exercise("cases:\n  - {call: f(1), returns: 1}\n  - {call: g(2), returns: 4}\n")
    evidence = traced(work, "def f(n):\n    pass\ndef g(n):\n    return n + 1\n")
    assert (evidence.call, evidence.is_smaller) == ("g(2)", False)
    assert evidence.message == "`g(2)` returned `3`, but it should be `4`."


def test_a_smaller_input_has_no_tie_where_the_cases_have_none(exercise, traced):
    cases = "cases:\n  - call: mode([1, 2, 2, 3, 3, 3])\n    returns: 3\n"
    work = exercise(cases, solution="def mode(items):\n    return max(items, key=items.count)\n")
    # On [1, 2] the solution gives 1 and this gives 2, and neither is wrong.
    evidence = traced(work, "def mode(items):\n    return items[1] if items[1:] else items[0]\n")
    items = json.loads(evidence.call[5:-1])
    counts = sorted(map(items.count, set(items)))
    assert evidence.is_smaller and counts[-1] > counts[-2]


def test_a_text_with_a_format_is_not_cut_up():
    own = [("2024-03-15",), ("1999-12-1",)]
    assert shrink(own[0], own, lambda _: True) == own[1]
    assert len(shrink(("Hello world",), [("Hello world",)], lambda _: True)[0]) == 1


def test_a_smaller_input_that_prints_wrongly_shows_what_was_expected(exercise, traced):
    cases = 'cases:\n  - call: show([7, 8, 9])\n    prints: "7\\n8\\n9"\n'
    code = "def show(items):\n    for item in items:\n        print(item)\n"
    evidence = traced(exercise(cases, solution=code), code.replace("(item)", "(item + 1)"))
    assert [(row.side, row.before + row.marked) for row in evidence.diff] == [("expected", "7"), ("got", "8")]


def test_a_students_own_kind_of_list_shows_its_items(exercise, traced):
    code = "class Pile(list):\n    pass\ndef f():\n    pile = Pile([1, 2])\n"
    evidence = traced(exercise("cases:\n  - {call: f(), returns: 1}\n"), code)
    assert "pile = Pile([1, 2])" in table(evidence)[-1]


def test_a_notebooks_class_is_followed_through_a_check(exercise, traced):
    cells = notebooks.script(notebook(textwrap.dedent(STACK)))
    assert table(traced(exercise(checks=STACK_CHECKS), cells))[-1][-1] == "returns 71"
