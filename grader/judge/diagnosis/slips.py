"""Code that cannot do what it was written to do, in a function that is known to be wrong."""

import ast
from collections.abc import Callable, Iterator

from grader.judge.changes.source import is_call
from grader.judge.changes.statements import changes_in_place, resized_in, resizes
from grader.judge.diagnosis.attempt import Attempt, code, names_in, own_nodes
from grader.judge.diagnosis.scene import Explanation, leaves
from grader.judge.syntax import Function, Loop, Program
from grader.judge.verdict import Finding

Slip = tuple[int, Explanation] | None
_NEW_VALUE = frozenset({"upper", "lower", "strip", "replace", "split", "title", "join", "copy", "capitalize"})


def find(attempt: Attempt) -> Finding | None:
    program, nodes = attempt.program(), attempt.reached()
    for spot in _SPOTTERS:
        for node in nodes:
            if isinstance(node, ast.stmt | ast.BoolOp | ast.BinOp) and (found := spot(program, node)):
                line, (problem, facts) = found
                return attempt.written("logic", problem, line, **facts)
    return None


def _first_round(program: Program, node: ast.AST) -> Slip:
    """Every way through a loop's body returns."""
    if (
        isinstance(node, Loop)
        and leaves(node.body)
        and not isinstance(getattr(node, "test", None), ast.Constant)
    ):
        inside = list(own_nodes(node))
        returns = [
            inner.lineno for inner in inside if isinstance(inner, ast.Return) and inner not in node.orelse
        ]
        if returns and not any(isinstance(inner, ast.Continue) for inner in inside):
            # A recursive function may use `for` or `while` as an `if`.
            function = program.function(node)
            if not (function and any(is_call(inner, function.name) for inner in inside)):
                branches = not any(isinstance(line, ast.Return) for line in node.body)
                return returns[-1], ("first_round", {"source": node.lineno, "branches": branches})
    return None


def _no_effect(program: Program, node: ast.AST) -> Slip:
    if not isinstance(node, ast.Expr):
        return None
    match value := node.value:
        case ast.Compare(ops=[ast.Eq()]):
            return node.lineno, ("compares", {})
        case ast.Attribute():
            return node.lineno, ("not_called", {"code": code(value)})
        case ast.BinOp() | ast.Subscript() if not any(isinstance(part, ast.Call) for part in ast.walk(value)):
            return node.lineno, ("dropped", {"code": code(value)})
        case ast.Call(
            func=ast.Name(id="sorted" | "reversed" | "round" | "abs" | "list" | "int" | "float") as name
        ):
            return None if program.binders(name) else (node.lineno, ("dropped", {"code": code(value)}))
        case ast.Call(func=ast.Attribute(attr=method)) if method in _NEW_VALUE - {"join", "replace", "copy"}:
            return node.lineno, ("dropped", {"code": code(value)})
        case ast.Call(func=ast.Attribute(value=ast.Subscript(slice=ast.Slice()) as part)) if changes_in_place(
            value
        ):
            return node.lineno, ("changes_copy", {"code": code(part)})
    return None


def _always_true(program: Program, node: ast.AST) -> Slip:
    match node:
        case ast.BoolOp(
            op=ast.Or(), values=[ast.Compare(ops=[ast.Eq()]), *_, ast.Constant(value=value) as last]
        ):
            if value and isinstance(program.parent[node], ast.If | ast.While):
                return node.lineno, ("always_true", {"code": code(last)})
        case ast.BinOp(op=ast.BitXor(), right=ast.Constant(value=2)):
            return node.lineno, ("caret", {})
    return None


def _reads(nodes: Iterator[ast.AST] | list[ast.AST], name: str) -> list[ast.Name]:
    return [
        node
        for node in nodes
        if isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Load)
    ]


def _accumulator(program: Program, loop: ast.AST) -> Slip:
    """A total that starts again, or is overwritten, on every round."""
    if not isinstance(loop, Loop):
        return None
    for line in loop.body[:20]:
        if not (isinstance(line, ast.Assign) and isinstance(target := line.targets[0], ast.Name)):
            continue
        name, binders = target.id, program.binders(target)
        inside = list(own_nodes(loop))
        adds = [
            n
            for n in inside
            if resizes(n, name) == "grows" or (isinstance(n, ast.AugAssign) and code(n.target) == name)
        ]
        if len(_reads(inside, name)) > sum(isinstance(node, ast.Call) for node in adds) + sum(
            isinstance(n, ast.Compare) and name in names_in(n) and isinstance(n.ops[0], ast.NotIn)
            for n in inside
        ):
            continue
        if adds and code(line.value) in ("0", "0.0", "[]", "''", "1", "()"):
            return line.lineno, ("reset", {"name": name, "source": loop.lineno})
        first = program.assigned(binders[0])
        if (
            (
                not adds
                and len(binders) == 2
                and first
                and first.lineno < loop.lineno
                and code(first) in ("0", "0.0", "[]", "''")
            )
            and not any(isinstance(node, ast.Break | ast.Return) for node in inside)
            and isinstance(line.value, ast.BinOp | ast.Call | ast.List)
        ):
            return line.lineno, ("overwritten", {"name": name, "source": loop.lineno})
    return None


def _backwards(program: Program, loop: ast.AST) -> Slip:
    """`item = best` where `best = item` was meant."""
    if isinstance(loop, ast.For) and isinstance(loop.target, ast.Name):
        match loop.body:
            case [ast.If(body=[ast.Assign([ast.Name(id=stored)], ast.Name(id=other)) as line], orelse=[])]:
                if stored == loop.target.id:
                    return line.lineno, ("backwards", {"name": stored, "other": other})
    return None


def _resized(program: Program, loop: ast.AST) -> Slip:
    if isinstance(loop, ast.For) and (node := resized_in(loop)):
        statement = program.statement(node)
        holder = program.parent[statement]
        block = next(
            b
            for b in (getattr(holder, "body", []), getattr(holder, "orelse", []), [statement])
            if statement in b
        )
        if not isinstance(block[-1], ast.Break | ast.Return):
            return node.lineno, ("resized", {"name": code(loop.iter), "source": loop.lineno})
    return None


def _never_used(program: Program, function: ast.AST) -> Slip:
    """A list that is filled and then neither read nor returned."""
    if not isinstance(function, Function):
        return None
    inside = list(ast.walk(function))
    for name, binders in list(program.bindings.get(function, {}).items())[:30]:
        first = program.assigned(binders[0])
        if isinstance(first, ast.List) and not first.elts and len(binders) == 1:
            fills = [node for node in inside if isinstance(node, ast.Call) and resizes(node, name) == "grows"]
            if fills and len(_reads(inside, name)) == len(fills):
                return fills[0].lineno, ("never_used", {"name": name})
    return None


_SPOTTERS: tuple[Callable[[Program, ast.AST], Slip], ...] = (
    _no_effect,
    _first_round,
    _always_true,
    _backwards,
    _accumulator,
    _never_used,
    _resized,
)
