"""Code that looks as if it cannot do what it was written to do. `suspicions.py` decides whether it is so."""

import ast
import re
from collections.abc import Iterator

from grader.analysis.idioms import resized_in, resizes
from grader.analysis.syntax import Function, Loop, Program
from grader.diagnosis.attempt import Attempt, code, names_in, own_nodes
from grader.diagnosis.error_site import Explanation, leaves
from grader.diagnosis.tables import new_table
from grader.grading.verdict import Finding

Spotted = tuple[int, Explanation] | None
_STARTS = ("0", "0.0", "1", "[]", "()", "''")
_NEW_VALUE = frozenset(
    {"upper", "lower", "strip", "split", "title", "capitalize", "replace"}
    | {"sorted", "reversed", "round", "abs", "list", "int", "float"}
)


def suspicions(attempt: Attempt) -> Iterator[Finding]:
    program, nodes = attempt.program(), attempt.reached()
    if attempt.verdict.notebook and not attempt.function:
        # Cells show values, and most of them belong to other questions than the one that failed.
        subject = attempt.seen.compared.subject if attempt.seen.compared else ""
        named = set(re.findall(r"\w+", subject)) & program.bindings[program.tree].keys()
        nodes = [node for node in nodes if isinstance(node, Loop) and named & set(names_in(node))]
    for spot in _SPOTTERS:
        for node in nodes:
            if isinstance(node, ast.stmt | ast.BoolOp | ast.BinOp) and (found := spot(program, node)):
                line, (problem, facts) = found
                yield attempt.finding("logic", problem, line, **facts)


def _first_round(program: Program, loop: ast.AST) -> Spotted:
    """Every way through a loop's body returns."""
    if not isinstance(loop, Loop) or not leaves(loop.body):
        return None
    inside = [node for line in loop.body for node in (line, *own_nodes(line))]
    returns = [node for node in inside if isinstance(node, ast.Return)]
    if not returns or any(isinstance(node, ast.Continue) for node in inside):
        return None
    direct = [node for node in returns if node in loop.body]
    return (direct or returns)[-1].lineno, ("first_round", {"source": loop.lineno, "branches": not direct})


def _no_effect(program: Program, node: ast.AST) -> Spotted:
    if not isinstance(node, ast.Expr):
        return None
    match value := node.value:
        case ast.Compare(ops=[ast.Eq()]):
            return node.lineno, ("compares", {})
        case ast.Attribute():
            return node.lineno, ("not_called", {"code": code(value)})
        case ast.Call() if new_table(value):
            return node.lineno, ("table_dropped", {"code": code(value)})
        case ast.BinOp() | ast.Subscript():
            return node.lineno, ("dropped", {"code": code(value)})
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name)) if name in _NEW_VALUE:
            return node.lineno, ("dropped", {"code": code(value)})
    return None


def _always_true(program: Program, node: ast.AST) -> Spotted:
    match node:
        case ast.BoolOp(
            op=ast.Or(), values=[ast.Compare(ops=[ast.Eq()]), *_, ast.Constant(value=value) as last]
        ):
            if value and isinstance(program.parent[node], ast.If | ast.While):
                return node.lineno, ("always_true", {"code": code(last)})
        case ast.BinOp(op=ast.BitXor(), right=ast.Constant(value=2)):
            return node.lineno, ("caret", {})
    return None


def _accumulator(program: Program, line: ast.AST) -> Spotted:
    """A total that starts again, or is overwritten, on every round."""
    match line, program.parent[line]:
        case ast.Assign([ast.Name(name) as target], value), ast.For() | ast.While() as loop:
            facts = {"name": name, "source": loop.lineno}
            if code(value) in _STARTS:
                adds = (
                    resizes(node, name) or (isinstance(node, ast.AugAssign) and code(node.target) == name)
                    for node in own_nodes(loop)
                )
                return (value.lineno, ("reset", facts)) if any(adds) else None
            first = program.values(target)[0]
            if first.lineno < loop.lineno and code(first) in _STARTS and name not in names_in(value):
                return value.lineno, ("overwritten", facts)
    return None


def _input_lost(program: Program, function: ast.AST) -> Spotted:
    """A parameter is replaced before anything has read it."""
    if isinstance(function, Function):
        for parameter in function.args.args[:10]:
            first = next(
                (n for n in own_nodes(function) if isinstance(n, ast.Name) and n.id == parameter.arg), None
            )
            value = program.assigned(first) if first and isinstance(first.ctx, ast.Store) else None
            if value and parameter.arg not in names_in(value) and program.statement(value) in function.body:
                return value.lineno, ("input_lost", {"name": parameter.arg})
    return None


def _resized(program: Program, loop: ast.AST) -> Spotted:
    if isinstance(loop, ast.For) and (node := resized_in(loop)):
        return node.lineno, ("resized", {"name": code(loop.iter), "source": loop.lineno})
    return None


_SPOTTERS = (_no_effect, _input_lost, _first_round, _always_true, _accumulator, _resized)
