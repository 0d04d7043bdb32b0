"""Explains a function that fails on empty input."""

import ast

from grader.analysis.changes.source import is_call, is_empty_literal
from grader.diagnosis.attempt import Attempt, arguments, code, function_called, names_in, own_nodes, value_of
from grader.grading.verdict import Finding


def is_empty(value: object) -> bool:
    return isinstance(value, list | tuple | str | dict | set) and not value


def only_empty(attempt: Attempt) -> bool:
    """Whether the function is right except on empty input."""
    called = function_called(attempt.seen)
    failures = [seen for seen in attempt.failures if function_called(seen) == called]
    if not called or not all(any(map(is_empty, arguments(seen))) for seen in failures):
        return False
    # A check that passed keeps no call, so only the cases tell which function it was.
    cases = zip(attempt.exercise.cases, attempt.verdict.observations, strict=False)
    if any(seen.status == "passed" and (case.call or "").startswith(f"{called}(") for case, seen in cases):
        return True
    return attempt.some_pass and len(failures) == len(attempt.failures)


def guard(attempt: Attempt) -> Finding | None:
    """The student did think of empty input, but their test for it does not catch it."""
    function = attempt.function
    if not function:
        return None
    for parameter, value in zip(function.args.args, arguments(attempt.seen), strict=False):
        name = parameter.arg
        if not is_empty(value) or (value := _converted(attempt, name, value)) is ...:
            continue
        nodes = [node for node in own_nodes(function) if isinstance(node, ast.expr)]
        tests = [node for node in nodes if _catches(node, name, value) is not None]
        working = [test for test in tests if _catches(test, name, value)]
        if not tests:
            continue
        test = (working or tests)[0]
        facts = {"name": name, "test": code(test)}
        if early := _failed_before(attempt, test, [node for node in nodes if name in names_in(node)]):
            facts |= {"code": code(early)}
            return attempt.finding("near_miss", "empty_too_late", early.lineno, source=test.lineno, **facts)
        if all(loops := [_in_loop(attempt, one, name) for one in working or tests]):
            return attempt.finding("near_miss", "empty_in_loop", test.lineno, source=loops[0], **facts)
        if not working:
            return attempt.finding("near_miss", "empty_other_kind", test.lineno, value=repr(value), **facts)
    return None


def _failed_before(attempt: Attempt, test: ast.expr, uses: list[ast.expr]) -> ast.expr | None:
    """The use of the empty value that raised, if it comes before the test."""
    raised = attempt.seen.raised
    if not raised or not raised.frames or raised.type not in ("IndexError", "ValueError"):
        return None
    early = [
        node
        for node in uses
        if (isinstance(node, ast.Subscript) or is_call(node, "min", "max"))
        and node.lineno == raised.frames[-1].line
        and (node.lineno, node.col_offset) < (test.lineno, test.col_offset)
    ]
    return early[0] if early else None


def _converted(attempt: Attempt, name: str, value: object) -> object:
    """What a parameter holds after `items = list(items)`; `...` if it is set in any other way."""
    program, function = attempt.program(), attempt.function
    assert function
    binders = program.bindings[function][name]
    if len(binders) == 1:
        return value
    source = program.assigned(binders[1])
    if len(binders) == 2 and source and program.statement(source) in function.body[:3]:
        return {f"list({name})": [], f"tuple({name})": ()}.get(code(source), ...)
    return ...


def _catches(node: ast.AST, name: str, value: object) -> bool | None:
    """Whether a test for `name` being empty is true of this value. None if the node is no such test."""
    match node:
        case ast.Compare(ast.Name(left), [ast.Eq() | ast.Is()], [right]) if left == name:
            if is_empty_literal(right):
                return bool({"list()": [], "tuple()": ()}.get(code(right), value_of(right)) == value)
        case ast.Compare(left=left, comparators=[ast.Constant(value=0 | 1)]) if code(left) == f"len({name})":
            return True
        case ast.UnaryOp(op=ast.Not(), operand=ast.Name(id=operand)) if operand == name:
            return True
    return None


def _in_loop(attempt: Attempt, test: ast.AST, name: str) -> int | None:
    """The line of the loop over `name` that holds the test."""
    ways = ("{}", "enumerate({})", "range(len({}))", "range(0, len({}))", "range(len({}) - 1)")
    for outer in attempt.program().around(test):
        if isinstance(outer, ast.For) and code(outer.iter) in [way.format(name) for way in ways]:
            return outer.lineno
    return None
