"""Changes to a whole line: what it does with its value, and where it stands."""

import ast
import builtins
from itertools import pairwise
from typing import Literal

from grader.judge.changes.source import Change, Changes, Source, is_call, is_filler, last_line
from grader.judge.syntax import Function, Loop

IN_PLACE = frozenset({"append", "extend", "insert", "remove", "reverse", "sort", "clear", "add", "update"})
"""Methods that change their object and return None."""
_RESIZING: dict[str, Literal["grows", "shrinks"]] = {
    "append": "grows", "extend": "grows", "insert": "grows", "remove": "shrinks", "pop": "shrinks",
}  # fmt: skip
HOMES = {
    **dict.fromkeys(("sqrt", "floor", "ceil", "pi", "sin", "cos", "log", "exp", "inf", "isclose"), "math"),
    **dict.fromkeys(("Counter", "OrderedDict", "defaultdict", "deque", "namedtuple"), "collections"),
    **dict.fromkeys(("randint", "shuffle"), "random"),
    "reduce": "functools",
    "itemgetter": "operator",
    "deepcopy": "copy",
}
"""Names that beginners use without importing, and their modules."""
MODULES = frozenset(
    {"math", "random", "statistics", "csv", "json", "os", "sys", "re", "collections", "itertools"}
)


def _working(block: list[ast.stmt]) -> list[ast.stmt]:
    return [statement for statement in block if not is_filler(statement)]


def depth(source: Source) -> Changes:
    """The end of a block moved out of it, and a line moved into the block above."""
    for _, block in source.blocks():
        for statement, following in zip(block, [*block[1:], None], strict=True):
            outer = source.indent(statement)
            for level, inner in enumerate(_last_blocks(statement)):
                indent = source.indent(inner[-1])
                if outer is None or indent is None:
                    break
                for moved in _working(inner[1:])[:-3:-1]:
                    lines = source.excerpt(moved.lineno, last_line(inner[-1]), indent, outer)
                    yield source.rewrite("depth", moved.lineno, last_line(inner[-1]), lines)
                if following and not level and _movable(following) and source.indent(following) == outer:
                    first, last = following.lineno, last_line(following)
                    yield source.rewrite("depth", first, last, source.excerpt(first, last, outer, indent))


def _movable(statement: ast.stmt) -> bool:
    return not is_filler(statement) and not isinstance(statement, Function | ast.ClassDef)


def _last_blocks(statement: ast.stmt) -> list[list[ast.stmt]]:
    """The nested blocks that end where the statement ends, outermost first."""
    blocks: list[list[ast.stmt]] = []
    while isinstance(statement, Loop | ast.If) and len(blocks) < 4:
        blocks.append(statement.orelse or statement.body)
        statement = blocks[-1][-1]
    return blocks


def early_else(source: Source) -> Changes:
    """`else: return` inside a loop, which was meant for when the loop has found nothing."""
    for loop in source.nodes:
        if isinstance(loop, Loop) and not loop.orelse and (outer := source.indent(loop)) is not None:
            branch = loop.body[-1]
            while (
                isinstance(branch, ast.If)
                and len(branch.orelse) == 1
                and isinstance(branch.orelse[0], ast.If)
            ):
                branch = branch.orelse[0]
            if isinstance(branch, ast.If) and branch.orelse and (indent := source.indent(branch.orelse[0])):
                first, last = branch.orelse[0].lineno, last_line(branch)
                lines = source.excerpt(first, last, indent, outer)
                yield source.rewrite("depth", last_line(branch.body[-1]) + 1, last, lines, first)


def placement(source: Source) -> Changes:
    """A line that belongs just outside or inside the top of a loop, or after the next line."""
    for holder, block in source.blocks():
        for one, other in pairwise(_working(block)):
            indent = source.indent(one)
            if indent is None or source.indent(other) is None or not (_movable(one) and _movable(other)):
                continue
            upper = source.excerpt(one.lineno, other.lineno - 1)
            yield source.rewrite(
                "order", one.lineno, last_line(other), source.excerpt(other.lineno, last_line(other)) + upper
            )
        if isinstance(holder, Loop) and block is holder.body and (outer := source.indent(holder)) is not None:
            for statement in block[:3]:
                if isinstance(statement, ast.Assign) and (indent := source.indent(statement)):
                    first, last = statement.lineno, last_line(statement)
                    lines = source.excerpt(first, last, indent, outer) + source.excerpt(
                        holder.lineno, first - 1
                    )
                    yield source.rewrite("depth", holder.lineno, last, lines, first)
            for statement in block[:1]:
                if isinstance(statement, ast.If) and (indent := source.indent(statement)):
                    first, last = statement.lineno, last_line(statement.body[-1])
                    lines = source.excerpt(first, last, indent, outer) + source.excerpt(
                        holder.lineno, last_line(holder)
                    )
                    yield source.rewrite("depth", holder.lineno, last_line(holder), lines, first)
        for index, loop in enumerate(block):
            if isinstance(loop, Loop) and (indent := source.indent(loop.body[0])):
                for statement in block[max(0, index - 3) : index]:
                    if isinstance(statement, ast.Assign) and (outer := source.indent(statement)) is not None:
                        first, last, top = statement.lineno, last_line(statement), loop.body[0].lineno - 1
                        lines = source.excerpt(last + 1, top) + source.excerpt(first, last, outer, indent)
                        yield source.rewrite("depth", first, top, lines)


def extra_line(source: Source) -> Changes:
    for _, block in source.blocks():
        for statement in _working(block):
            if isinstance(
                statement, ast.Expr | ast.AugAssign | ast.Assign | ast.Delete | ast.Break | ast.Return
            ):
                yield source.swap("extra_line", statement, "pass")


def flow(source: Source) -> Changes:
    for node in source.nodes:
        if isinstance(node, ast.Break | ast.Continue):
            yield source.swap("flow", node, "continue" if isinstance(node, ast.Break) else "break")


def missing_break(source: Source) -> Changes:
    for node in source.every(ast.If):
        in_loop = any(isinstance(outer, Loop) for outer in source.program.around(node))
        last = node.body[-1]
        if (
            in_loop
            and isinstance(last, ast.Assign | ast.AugAssign | ast.Expr)
            and (indent := source.indent(last))
        ):
            yield source.rewrite(
                "keeps_going", last_line(last) + 1, last_line(last), f"{indent}break\n", last.lineno
            )


def condition(source: Source) -> Changes:
    for node in source.nodes:
        if isinstance(node, ast.If | ast.While):
            start = source.start(node)
            if isinstance(node.test, ast.BoolOp):
                for kept in node.test.values:
                    yield source.swap("condition", node.test, source.text(kept))
            elif isinstance(node.test, ast.Name | ast.Call):
                yield source.swap("logic", node.test, f"not {source.text(node.test)}")
            for old, new in (("if", "while"), ("while", "if"), ("elif", "if"), ("if", "elif")):
                if source.data.startswith(old.encode(), start):
                    yield Change("keyword", node.lineno, start, start + len(old), new)


def assignment(source: Source) -> Changes:
    for node in source.every(ast.AugAssign):
        yield source.swap("assignment", node, f"{source.text(node.target)} = {source.operand(node.value)}")


def accumulation(source: Source) -> Changes:
    """`=` for `+=`, `==` for `=`, and a value that is worked out and dropped."""
    for node in source.nodes:
        match node:
            case ast.Assign(targets=[ast.Name() | ast.Subscript() | ast.Attribute() as stored]):
                if any(isinstance(outer, Loop) for outer in source.program.around(node)):
                    for new in ("+=", "-=", "*="):
                        yield from source.symbol("assignment", stored, node.value, "=", new)
            case ast.Expr(value=ast.Compare(left=left, ops=[ast.Eq()], comparators=[right])):
                yield from source.symbol("dropped", left, right, "==", "=")
            case ast.Expr(
                value=ast.BinOp(left=ast.Name() as stored)
                | ast.Subscript(value=ast.Name() as stored)
                | ast.Call(func=ast.Name(), args=[ast.Name() as stored, *_])
                | ast.Call(func=ast.Attribute(value=ast.Name() as stored))
            ) if not changes_in_place(node.value) and not is_call(node.value, "print"):
                yield source.swap("dropped", node, f"{stored.id} = {source.text(node)}")


def changes_in_place(node: ast.AST | None) -> bool:
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr in IN_PLACE


def stored_none(source: Source) -> Changes:
    for node in source.nodes:
        match node:
            case ast.Assign() | ast.AugAssign() | ast.Return() if changes_in_place(node.value):
                assert isinstance(node.value, ast.Call) and isinstance(node.value.func, ast.Attribute)
                call, changed = source.text(node.value), source.text(node.value.func.value)
                yield source.swap(
                    "stored_none", node, f"{call}; return {changed}" if isinstance(node, ast.Return) else call
                )


def print_for_return(source: Source) -> Changes:
    for node in source.every(ast.Expr):
        if (
            isinstance(node.value, ast.Call)
            and is_call(node.value, "print")
            and source.program.function(node)
        ) and (shown := ", ".join(map(source.text, node.value.args))):
            yield source.swap("print_for_return", node, f"return {shown}")


def _results(source: Source, at: ast.stmt) -> list[str]:
    names = source.variables(at, most=6)
    return [*names, *(f"len({name})" for name in names), "0", "[]", "False", "True"]


def missing_return(source: Source) -> Changes:
    for _, block in source.blocks():
        for last in _working(block)[-1:]:
            if (
                isinstance(last, ast.Expr)
                and source.program.function(last)
                and not is_call(last.value, "print")
            ):
                yield source.swap("missing_return", last, f"return {source.text(last)}")
    for function in source.every(ast.FunctionDef):
        for last in _working(function.body)[-1:]:
            if not isinstance(last, ast.Return) and (indent := source.indent(last)):
                end = last_line(last)
                for result in _results(source, last):
                    yield source.rewrite("missing_return", end + 1, end, f"{indent}return {result}\n", end)


def result(source: Source) -> Changes:
    for node in source.every(ast.Return):
        for other in _results(source, node):
            yield source.swap("result", node, f"return {other}")
    for start in source.every(ast.Assign):
        if isinstance(start.value, ast.Constant | ast.List) and source.program.function(start):
            for other in ("0", "1", "[]"):
                yield source.swap("value", start.value, other)


def unknown_name(source: Source) -> Changes:
    """A name that nothing defines: misspelt, not imported, or never given its first value."""
    program = source.program
    for node in source.every(ast.Name):
        if program.home(node.id, node) or node.id in vars(builtins):
            continue
        from difflib import get_close_matches

        known = [*source.variables(node, most=50), *program.bindings[program.tree], *vars(builtins)]
        for name in [*get_close_matches(node.id, known), *source.variables(node)]:
            yield source.swap("variable", node, name)
        if node.id in HOMES or node.id in MODULES:
            line = f"from {HOMES[node.id]} import {node.id}" if node.id in HOMES else f"import {node.id}"
            yield source.rewrite("import", 1, 0, f"{line}\n", node.lineno)
        elif (function := program.function(node)) and (indent := source.indent(top := function.body[0])):
            for value in ("0", "[]"):
                yield source.rewrite(
                    "unset", top.lineno, top.lineno - 1, f"{indent}{node.id} = {value}\n", node.lineno
                )


def resizes(node: ast.AST, name: str) -> Literal["grows", "shrinks"] | None:
    """What a node does to the length of the list with this name."""
    match node:
        case ast.Call(func=ast.Attribute(value=ast.Name(id=changed), attr=method)) if changed == name:
            return _RESIZING.get(method)
        case ast.Delete(targets=[ast.Subscript(value=ast.Name(id=changed))]) if changed == name:
            return "shrinks"
        case ast.AugAssign(ast.Name(id=changed), ast.Add(), ast.List() | ast.Tuple()) if changed == name:
            return "grows"
    return None


def resized_in(loop: ast.For) -> ast.stmt | ast.expr | None:
    """Where a loop adds to, or removes from, the very list that it runs over."""
    for node in ast.walk(loop):
        if (
            isinstance(node, ast.stmt | ast.expr)
            and isinstance(loop.iter, ast.Name)
            and resizes(node, loop.iter.id)
        ):
            return node
    return None


def shared_list(source: Source) -> Changes:
    for node in source.nodes:
        if isinstance(node, ast.For) and resized_in(node):
            yield source.swap("changed_in_loop", node.iter, f"list({source.text(node.iter)})")
        elif isinstance(node, ast.Assign) and isinstance(node.value, ast.Name):
            yield source.swap("alias", node.value, f"{node.value.id}.copy()")
