"""Code that cannot do what it was written to do, in a function that is known to be wrong."""

import ast
import re
from collections.abc import Callable

from grader.analysis.changes.source import is_call
from grader.analysis.idioms import changes_in_place, resized_in, resizes
from grader.analysis.syntax import Function, Loop, Program
from grader.diagnosis.attempt import Attempt, code, names_in, own_nodes
from grader.diagnosis.error_site import Explanation, leaves
from grader.diagnosis.tables import new_table
from grader.grading.verdict import Finding

Spotted = tuple[int, Explanation] | None
_STARTS = ("0", "0.0", "1", "[]", "()", "''")
_NEW_VALUE = frozenset({"upper", "lower", "strip", "split", "title", "capitalize"})


def find(attempt: Attempt, *, only_order: bool = False) -> Finding | None:
    program, nodes = attempt.program(), attempt.reached()
    if attempt.verdict.notebook and not attempt.function:
        # Cells show values, and most of them belong to other questions than the one that failed.
        subject = attempt.seen.compared.subject if attempt.seen.compared else ""
        named = set(re.findall(r"\w+", subject)) & program.bindings[program.tree].keys()
        loops: list[ast.AST] = [n for n in nodes if isinstance(n, Loop) and named & set(names_in(n))]
        nodes = loops if attempt.seen.cause else [node for node in nodes if program.function(node)]
    for spot in _SPOTTERS:
        # A list that changes under its loop loses or keeps items, which is not what reorders them.
        for node in () if spot is _resized and only_order else nodes:
            if isinstance(node, ast.stmt | ast.BoolOp | ast.BinOp) and (found := spot(program, node)):
                line, (problem, facts) = found
                return attempt.finding("logic", problem, line, **facts)
    return None


def _first_round(program: Program, loop: ast.AST) -> Spotted:
    """Every way through a loop's body returns."""
    if not isinstance(loop, Loop) or not leaves(loop.body):
        return None
    inside = [node for line in loop.body for node in (line, *own_nodes(line))]
    function = program.function(loop)
    returns = [node for node in inside if isinstance(node, ast.Return)]
    # A loop may come round by `continue`, and a recursive function may use one as an `if`.
    if not returns or any(
        isinstance(n, ast.Continue) or (function and is_call(n, function.name)) for n in inside
    ):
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
        case ast.BinOp() | ast.Subscript() if not any(isinstance(part, ast.Call) for part in ast.walk(value)):
            return node.lineno, ("dropped", {"code": code(value)})
        case ast.Call(
            func=ast.Name(id="sorted" | "reversed" | "round" | "abs" | "list" | "int" | "float") as name
        ):
            return None if program.binders(name) else (node.lineno, ("dropped", {"code": code(value)}))
        case ast.Call() if (called := new_table(value)) and program.function(node):
            is_own = any(function.name == called for function in program.every(ast.FunctionDef))
            return None if is_own else (node.lineno, ("table_dropped", {"code": code(value)}))
        case ast.Call(ast.Attribute(attr=method), arguments) if method in _NEW_VALUE:
            if arguments and method not in (
                "strip",
                "split",
            ):  # a text's method takes none, and `plt.title` does
                return None
            return node.lineno, ("dropped", {"code": code(value)})
        case ast.Call(func=ast.Attribute(value=ast.Subscript(slice=ast.Slice()) as part)) if changes_in_place(
            value
        ):
            return node.lineno, ("changes_copy", {"code": code(part)})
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


def _reads(nodes: list[ast.AST], name: str) -> list[ast.Name]:
    names = (node for node in nodes if isinstance(node, ast.Name))
    return [node for node in names if node.id == name and isinstance(node.ctx, ast.Load)]


def _accumulator(program: Program, loop: ast.AST) -> Spotted:
    """A total that starts again, or is overwritten, on every round."""
    inside = list(own_nodes(loop)) if isinstance(loop, Loop) else []
    if not isinstance(loop, Loop) or any(isinstance(node, ast.Break | ast.Return) for node in inside):
        return None
    for line in loop.body[:20]:
        if not (isinstance(line, ast.Assign) and isinstance(target := line.targets[0], ast.Name)):
            continue
        name, facts = target.id, {"name": target.id, "source": loop.lineno}
        uses = [program.parent[node] for node in _reads(inside, name)]
        if not all(isinstance(use, ast.Compare) or resizes(program.parent[use], name) for use in uses):
            continue  # each round makes use of its own value
        adds = any(
            resizes(node, name) or (isinstance(node, ast.AugAssign) and code(node.target) == name)
            for node in inside
        )
        if adds and code(line.value) in _STARTS and not any(isinstance(use, ast.Compare) for use in uses):
            return line.lineno, ("reset", facts)
        starts = program.values(target)
        started = len(starts) == 2 and starts[0].lineno < loop.lineno and code(starts[0]) in _STARTS
        if started and not adds and not uses and isinstance(line.value, ast.BinOp | ast.Call | ast.List):
            return line.lineno, ("overwritten", facts)
    return None


def _leftover(program: Program, loop: ast.AST) -> Spotted:
    """A loop picks out an item, and the code after it uses the loop's variable, which is just the last."""
    match loop:
        case ast.For(
            target=ast.Name(id=name), body=[ast.If(body=[ast.Assign([ast.Name(id=found)])], orelse=[])]
        ):
            after = [node for line in program.following(loop)[:10] for node in ast.walk(line)]
            rebound = any(isinstance(node, ast.For | ast.comprehension) for node in after)
            if (uses := _reads(after, name)) and not _reads(after, found) and not rebound and name != found:
                return uses[0].lineno, ("leftover", {"name": name, "other": found, "source": loop.lineno})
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


def _backwards(program: Program, loop: ast.AST) -> Spotted:
    """`item = best` where `best = item` was meant."""
    match loop:
        case ast.For(ast.Name(name), _, [ast.If(body=[ast.Assign([ast.Name(stored)]) as line], orelse=[])]):
            if stored == name and isinstance(line.value, ast.Name):
                return line.lineno, ("backwards", {"name": name, "other": line.value.id})
    return None


def _resized(program: Program, loop: ast.AST) -> Spotted:
    if not isinstance(loop, ast.For) or not (node := resized_in(loop)):
        return None
    statement = program.statement(node)
    if any(isinstance(line, ast.Break | ast.Return) for line in (statement, *program.following(statement))):
        return None
    return node.lineno, ("resized", {"name": code(loop.iter), "source": loop.lineno})


def _never_used(program: Program, function: ast.AST) -> Spotted:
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


_SPOTTERS: tuple[Callable[[Program, ast.AST], Spotted], ...] = (
    _no_effect,
    _input_lost,
    _first_round,
    _always_true,
    _backwards,
    _leftover,
    _accumulator,
    _never_used,
    _resized,
)
