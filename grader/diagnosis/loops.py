"""Names the loop in which time, memory or room for output ran out."""

import ast

from grader.analysis.changes.source import is_call, last_line
from grader.analysis.idioms import resizes
from grader.analysis.syntax import Loop, Program
from grader.diagnosis.attempt import Attempt, code, names_in, own_nodes
from grader.grading.verdict import Finding
from grader.sandbox.trouble import Stuck

_NAMES = 8  # in a condition that a sentence can still speak of
_PURE = frozenset({"len", "abs", "min", "max", "sum", "range", "print", "int", "float", "str", "round"})


def explain(attempt: Attempt) -> Finding | None:
    seen = attempt.seen
    stuck = seen.stuck
    if not stuck and seen.raised and seen.raised.frames:
        frame = seen.raised.frames[-1]
        stuck = Stuck(frame.file, frame.function, (frame.line,))
    if not stuck:
        # The process was stopped without saying where. A lone `while` is the place to look.
        loops = [node for node in attempt.reached() if isinstance(node, ast.While)]
        if seen.cause == "too_much_output":
            loops = [loop for loop in loops if any(is_call(node, "print") for node in own_nodes(loop))]
        stuck = Stuck(attempt.exercise.main, "", (loops[0].lineno,)) if len(loops) == 1 else None
    if not stuck or not stuck.lines:
        return None
    program = attempt.program(stuck.file)
    loop = _loop(program, stuck.lines)
    facts: dict[str, object] = {"file": stuck.file, "limit": seen.cause}
    if not loop:
        problem = "waiting" if seen.cause == "wall" else "no_loop"
        return attempt.finding("loop", problem, min(stuck.lines), **facts)
    if isinstance(loop, ast.For):
        name = code(loop.iter)
        if grows := [node for node in own_nodes(loop) if resizes(node, name) == "grows"]:
            source = program.statement(grows[0]).lineno
            return attempt.finding("loop", "grows", loop.lineno, name=name, source=source, **facts)
        return attempt.finding("loop", "long", loop.lineno, **facts)
    inside = list(own_nodes(loop))
    exits = [node.lineno for node in inside if isinstance(node, ast.Break | ast.Return)]
    facts["test"] = code(loop.test)
    if isinstance(loop.test, ast.Constant):
        if exits:
            return attempt.finding("loop", "exit_not_reached", loop.lineno, source=exits[0], **facts)
        return attempt.finding("loop", "no_exit", loop.lineno, **facts)
    names = [name for name in names_in(loop.test) if name not in _PURE]
    if len(names) > _NAMES or any(
        isinstance(node, ast.Call | ast.NamedExpr) and not is_call(node, *_PURE)
        for node in ast.walk(loop.test)
    ):
        return attempt.finding("loop", "endless", loop.lineno, **facts)  # the test may change by itself
    changes = sorted({program.statement(node).lineno for node in inside if _may_change(program, node, names)})
    match step := next(iter(program.following(loop)), None):
        case ast.AugAssign(target=ast.Name(id=name)) | ast.Assign([ast.Name(id=name)], ast.BinOp()):
            if name in names and not any(_may_change(program, node, [name]) for node in inside):
                facts |= {"name": name, "source": step.lineno}
                return attempt.finding("loop", "step_outside", loop.lineno, **facts)
    if names and not changes:
        return attempt.finding("loop", "unchanged", loop.lineno, names=names, **facts)
    # One line is a glimpse, and says nothing about which lines do not run.
    if names and len(stuck.lines) > 1 and not set(changes) & set(stuck.lines):
        return attempt.finding("loop", "skipped", loop.lineno, names=names, source=changes[0], **facts)
    return attempt.finding("loop", "endless", loop.lineno, **facts)


def _loop(program: Program, lines: tuple[int, ...]) -> Loop | None:
    """The innermost loop that holds all the lines, or the `while` that keeps starting it again."""
    holding = [
        node
        for node in program.nodes
        if isinstance(node, Loop) and node.lineno <= min(lines) and max(lines) <= last_line(node)
    ]
    for loop in reversed(holding):
        if isinstance(loop, ast.While) or any(
            resizes(n, code(loop.iter)) == "grows" for n in own_nodes(loop)
        ):
            return loop
    return holding[0] if holding else None


def _may_change(program: Program, node: ast.AST, names: list[str]) -> bool:
    """Whether this could alter the value of one of the variables. In doubt, it could."""
    match node:
        case ast.Name(ctx=ast.Store() | ast.Del()):
            return node.id in names
        case ast.Subscript(ctx=ast.Store() | ast.Del()) | ast.Attribute(ctx=ast.Store() | ast.Del()):
            return names_in(node.value)[:1] in ([name] for name in names)
        case ast.Call(func=ast.Attribute(value=holder, attr=method)):
            return method not in ("count", "index", "copy") and bool(set(names_in(holder)) & set(names))
        case ast.Call(func=ast.Name() as callee) if callee.id not in _PURE:
            is_global = any(program.home(name, node) is program.tree for name in names)
            given = callee.id in names or any(code(argument) in names for argument in node.args)
            return given or (is_global and program.definition(callee) is not None)
    return False
