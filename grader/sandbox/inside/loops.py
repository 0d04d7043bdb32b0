"""Proves that a `while` loop will never end, so that nobody waits out the time limit for it.

The proof: the loop uses only plain data and functions without side effects, and it has come back to its
first line with every variable as it was. Totals that it adds to but never reads are left out.
"""

import _ast
import builtins
import marshal
import sys
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any, NamedTuple

_MOST_LINES = 600
_MOST_BYTES = 20_000
_PURE = {
    name: vars(builtins)[name]
    for name in (
        *("abs", "all", "any", "bool", "dict", "divmod", "enumerate", "float", "int", "isinstance", "len"),
        *("list", "max", "min", "range", "reversed", "round", "set", "sorted", "str", "sum", "tuple", "zip"),
    )
}
_NUMBERS = (type(None), bool, int, float)
_SIZED = (str, list, tuple, dict)  # not set, which pops in an order that its contents do not show
_TOTALS = (int, float, str, list, tuple)
_BEYOND_PROOF = (_ast.Yield, _ast.YieldFrom, _ast.Await, _ast.Import, _ast.ImportFrom, _ast.With, _ast.Lambda)
_DEFINITIONS = (_ast.FunctionDef, _ast.AsyncFunctionDef, _ast.ClassDef)


class Loop(NamedTuple):
    first: int
    last: int
    state: tuple[str, ...]
    totals: tuple[str, ...]


def provable_loops(source: bytes) -> list[Loop]:
    """The loops to which the proof can apply, each before those inside it."""
    return loops_of(compile(source, "", "exec", _ast.PyCF_ONLY_AST)) if b"while" in source else []


def loops_of(tree: Any) -> list[Loop]:
    loops = (_loop(node) for node in _walk(tree) if isinstance(node, _ast.While))
    return [loop for loop in loops if loop is not None]


def _walk(node: Any) -> Iterator[Any]:
    yield node
    for field in node._fields:
        value = getattr(node, field, None)
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, _ast.AST):
                yield from _walk(child)


def _loop(loop: Any) -> Loop | None:
    nodes = list(_walk(loop))
    added_to = set()
    for node in nodes:
        if isinstance(node, _BEYOND_PROOF + _DEFINITIONS) or loop.orelse:
            return None
        if isinstance(node, _ast.Attribute) and (node.attr.startswith("_") or "format" in node.attr):
            return None  # the ways from plain data to everything else
        if (
            isinstance(node, _ast.stmt)
            and node.lineno == loop.lineno
            and type(node) not in (_ast.While, _ast.Pass)
        ):
            return None  # on one line, a turn of the loop cannot be told from a step within it
        match node:
            case _ast.AugAssign(target=_ast.Name() as total, op=_ast.Add() | _ast.Sub()):
                added_to.add(total)
            case _ast.Expr(value=_ast.Call(func=_ast.Attribute(value=_ast.Name() as total, attr="append"))):
                added_to.add(total)
    has_steps_in_test = any(
        isinstance(node, _ast.comprehension | _ast.NamedExpr) for node in _walk(loop.test)
    )
    if has_steps_in_test or loop.test.end_lineno != loop.lineno:
        return None
    state = {node.id for node in nodes if isinstance(node, _ast.Name) and node not in added_to}
    return Loop(loop.lineno, loop.end_lineno, tuple(state), tuple({name.id for name in added_to} - state))


def _snapshot(frame: FrameType, loop: Loop) -> bytes | None:
    """The loop's variables, with which of them are one object. None unless they are small and plain."""
    scope = {**frame.f_builtins, **frame.f_globals, **frame.f_locals}
    if any(type(scope.get(name)) not in _TOTALS for name in loop.totals):
        return None
    values = [
        (name, scope[name])
        for name in loop.state
        if name in scope and scope[name] is not _PURE.get(name, scope)
    ]
    if not all(
        type(value) in _NUMBERS or (type(value) in _SIZED and len(value) <= 2000) for _, value in values
    ):
        return None
    try:
        snapshot = marshal.dumps(values)
    except ValueError:
        return None
    return snapshot if len(snapshot) < _MOST_BYTES else None


def examine(frame: FrameType, loops: list[Loop], endless: Callable[[set[int]], None]) -> None:
    """Watch the frame for a few turns, and call `endless` with the lines that repeat if it is proved."""
    now = frame.f_lineno  # None on some jumps, which is just where signals are handled
    around = {loop.first: loop for loop in loops if not now or loop.first <= now <= loop.last}
    if not around or sys.gettrace() is not None:
        return
    lines: list[int] = []
    seen: dict[tuple[int, bytes], int] = {}

    def stop() -> None:
        frame.f_trace = None
        sys.settrace(None)

    def trace(_: FrameType, event: str, __: Any) -> Any:
        if event != "line" or len(lines) > _MOST_LINES:
            return stop()
        line = frame.f_lineno
        if (loop := around.get(line)) is not None:
            if (snapshot := _snapshot(frame, loop)) is None:
                return stop()
            turn = lines[seen.get((frame.f_lasti, snapshot), len(lines)) :]
            if turn and all(loop.first <= each <= loop.last for each in turn):
                endless(set(turn))
            seen[frame.f_lasti, snapshot] = len(lines)
        lines.append(line)
        return trace

    frame.f_trace = trace
    sys.settrace(lambda *_: None)
