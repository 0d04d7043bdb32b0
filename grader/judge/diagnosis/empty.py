"""Explains a function that fails on empty input."""

import ast

from grader.judge.changes import expressions
from grader.judge.diagnosis.attempt import (
    Attempt,
    arguments,
    code,
    function_called,
    names_in,
    own_nodes,
    value_of,
)
from grader.judge.verdict import Finding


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
    function, program = attempt.function, attempt.program()
    if not function:
        return None
    given = zip(function.args.args, arguments(attempt.seen), strict=False)
    for name, value in ((parameter.arg, value) for parameter, value in given if is_empty(value)):
        if len(program.bindings[function][name]) > 1 and (value := _converted(attempt, name, value)) is ...:
            continue
        tests = {
            node: caught
            for node in own_nodes(function)
            if (caught := _catches(node, name, value)) is not None
        }
        working = [node for node, caught in tests.items() if caught and isinstance(node, ast.expr)]
        if tests and not working:
            first = next(iter(tests))
            assert isinstance(first, ast.expr)
            if not _in_loop(attempt, first, name):
                facts = {
                    "test": code(first),
                    "name": name,
                    "value": repr(value),
                    "type": type(value).__name__,
                }
                return attempt.observed("near_miss", "empty_other_kind", first.lineno, **facts)
            working = [first]
        if working and all(loops := [_in_loop(attempt, test, name) for test in working]):
            return attempt.observed(
                "near_miss", "empty_in_loop", working[0].lineno, name=name, source=loops[0]
            )
        raised = attempt.seen.raised
        if working and raised and raised.frames and raised.type in ("IndexError", "ValueError"):
            line = raised.frames[-1].line
            early = [
                node
                for node in own_nodes(function)
                if isinstance(node, ast.Subscript | ast.Call)
                and node.lineno == line
                and name in names_in(node)
                and (node.lineno, node.col_offset) < (working[0].lineno, working[0].col_offset)
            ]
            if early:
                facts = {"name": name, "code": code(early[-1]), "test": code(working[0])}
                return attempt.observed(
                    "near_miss", "empty_too_late", line, source=working[0].lineno, **facts
                )
    return None


def _converted(attempt: Attempt, name: str, value: object) -> object:
    """What a parameter holds after `items = list(items)`; `...` if it is set in any other way."""
    program, function = attempt.program(), attempt.function
    assert function
    binders = program.bindings[function][name]
    if (
        len(binders) == 2
        and (source := program.assigned(binders[1]))
        and program.statement(source) in function.body[:3]
    ):
        return {f"list({name})": [], f"tuple({name})": ()}.get(code(source), ...)
    return ...


def _catches(node: ast.AST, name: str, value: object) -> bool | None:
    """Whether a test for `name` being empty is true of this value. None if the node is no such test."""
    match node:
        case ast.Compare(left=ast.Name(id=left), ops=[ast.Eq() | ast.Is()], comparators=[right]) if (
            left == name
        ):
            if expressions.is_empty(right):
                return bool({"list()": [], "tuple()": ()}.get(code(right), value_of(right)) == value)
        case ast.Compare(left=left, comparators=[ast.Constant(value=0 | 1)]) if code(left) == f"len({name})":
            return True
        case ast.UnaryOp(op=ast.Not(), operand=ast.Name(id=operand)) if operand == name:
            return True
    return None


def _in_loop(attempt: Attempt, test: ast.AST, name: str) -> int | None:
    """The line of the loop over `name` that holds the test."""
    for outer in attempt.program().around(test):
        if isinstance(outer, ast.For) and code(outer.iter) in (
            name,
            f"enumerate({name})",
            f"range(len({name}))",
            f"range(0, len({name}))",
            f"range(len({name}) - 1)",
        ):
            return outer.lineno
    return None
