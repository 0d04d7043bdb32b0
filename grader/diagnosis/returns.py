"""Explains a function that is not written yet, or that gives nothing back."""

import ast

from grader.analysis.changes.source import is_call, is_filler, last_line
from grader.analysis.idioms import changes_in_place
from grader.analysis.syntax import Function, Loop, tree_of
from grader.course import kinds
from grader.diagnosis.attempt import Attempt, arguments, code, literal, own_nodes
from grader.diagnosis.empty import is_empty
from grader.diagnosis.error_site import leaves, may_return_nothing
from grader.grading.verdict import Finding


def unwritten(attempt: Attempt) -> Finding | None:
    exercise, function, program = attempt.exercise, attempt.function, attempt.program()
    if kinds.of(exercise).typed:
        return None
    if function and all(map(_is_placeholder, function.body)):
        first = program.bindings[program.tree][function.name][0]
        if (
            isinstance(first, Function)
            and not all(map(_is_placeholder, first.body))
            and first is not function
        ):
            return attempt.finding("unwritten", "replaced", function.lineno, source=first.lineno)
        return attempt.finding("unwritten", "function", function.lineno)
    starter = exercise.starter.get(exercise.main, b"")
    untouched = all(data == exercise.starter.get(name) for name, data in attempt.files.items())
    if untouched and not attempt.some_pass and all(map(is_filler, tree_of(starter).body)):
        return attempt.finding("unwritten", "file")
    return None


def _is_placeholder(line: ast.stmt) -> bool:
    return is_filler(line) or code(line) == "return" or "NotImplemented" in code(line)


def nothing(attempt: Attempt) -> Finding | None:
    """The call came back with None, where a value was wanted."""
    seen, function = attempt.seen, attempt.function
    if attempt.variable:
        return None
    if not seen.actual or seen.actual.text != "None" or (seen.cause == "assertion" and not seen.expected):
        return None
    inside = list(own_nodes(function)) if function else []
    returns = [node for node in inside if isinstance(node, ast.Return)]
    prints = [node.lineno for node in inside if isinstance(node, ast.Call) and is_call(node, "print")]
    wanted = literal(seen.expected)
    if seen.printed.strip() and seen.printed.strip().splitlines()[-1] == str(wanted):
        return attempt.finding(
            "no_return", "printed", prints[-1] if len(prints) == 1 or (prints and not returns) else None
        )
    if not function:
        return attempt.finding("no_return", "other")
    working = [line for line in function.body if not is_filler(line)]
    if not any(node.value for node in returns) and working:
        if prints and prints[-1] == working[-1].lineno:
            return attempt.finding("no_return", "printed", prints[-1])
        if isinstance(helper := working[-1], Function):
            return attempt.finding("no_return", "never_called", helper.lineno, callee=helper.name)
        if not returns:
            return attempt.finding("no_return", "never", last_line(working[-1]))
    sources = [found for node in returns if (found := _gives_none(attempt, node))]
    for node in inside:
        if isinstance(node, ast.Expr) and is_call(node.value, function.name) and not leaves(function.body):
            return attempt.finding("no_return", "dropped_call", node.lineno)
    if leaves(function.body):
        return sources[0] if len(sources) == 1 else attempt.finding("no_return", "other")
    # A `return None` inside a loop over nothing is not where an empty input ends up.
    empty = any(map(is_empty, arguments(seen)))
    spans = [range(loop.lineno, last_line(loop.body[-1]) + 1) for loop in inside if isinstance(loop, ast.For)]
    looped = {node.lineno for node in returns if any(node.lineno in span for span in spans)}
    if empty:
        sources = [found for found in sources if found.line not in looped]
    if sources:
        sure = len(sources) == 1 and (sources[0].problem != "explicit" or empty)
        return sources[0] if sure else attempt.finding("no_return", "other")
    loops = [line for line in inside if isinstance(line, Loop)]
    if empty and looped and len(loops) == 1:
        return attempt.finding("no_return", "empty_loop", loops[0].lineno)
    return attempt.finding("no_return", "falls_off", last_line(working[-1]))


def _gives_none(attempt: Attempt, statement: ast.Return) -> Finding | None:
    """How a `return` could hand back None."""
    program, value = attempt.program(), statement.value
    if value is None or (isinstance(value, ast.Constant) and value.value is None):
        return attempt.finding("no_return", "explicit", statement.lineno)
    values = program.values(value)[:20] if isinstance(value, ast.Name) else [value]
    for node in values:
        match node:
            case ast.Call(ast.Attribute(attr=method)) if changes_in_place(node):
                return attempt.finding("no_return", "in_place", node.lineno, method=method)
            case ast.Call(ast.Name("print")):
                return attempt.finding("no_return", "printed", node.lineno)
            case ast.Call(ast.Name() as callee) if own := program.definition(callee):
                if own is not attempt.function and may_return_nothing(own):
                    return attempt.finding("no_return", "helper", node.lineno, callee=callee.id)
    for node in values:
        if isinstance(node, ast.Constant) and node.value is None:
            return attempt.finding("no_return", "still_none", node.lineno, name=code(value))
    return None
