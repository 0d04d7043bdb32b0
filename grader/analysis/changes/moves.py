"""Changes to where a line stands: its depth, and its place among its neighbours."""

import ast
from collections.abc import Iterator
from itertools import pairwise

from grader.analysis.changes.source import Changes, EditableSource, is_filler, last_line, working
from grader.analysis.syntax import Function, Loop


def depth(source: EditableSource) -> Changes:
    """The end of a block moved out of it, and a line moved into the block above."""
    for _, block in source.blocks():
        for statement, following in zip(block, [*block[1:], None], strict=True):
            outer = source.indent(statement)
            for level, inner in enumerate(_last_blocks(statement)):
                indent = source.indent(inner[-1])
                if outer is None or indent is None:
                    break
                for moved in working(inner[1:])[:-3:-1]:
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


def _elifs(branch: ast.If) -> Iterator[ast.If]:
    while len(branch.orelse) == 1 and isinstance(branch.orelse[0], ast.If):
        yield (branch := branch.orelse[0])


def early_else(source: EditableSource) -> Changes:
    """`else: return` inside a loop, which was meant for when the loop has found nothing."""
    for loop in source.nodes:
        if isinstance(loop, Loop) and not loop.orelse and isinstance(head := loop.body[-1], ast.If):
            branch, outer = [head, *_elifs(head)][-1], source.indent(loop)
            if outer is not None and branch.orelse and (indent := source.indent(branch.orelse[0])):
                first, last = branch.orelse[0].lineno, last_line(branch)
                lines = source.excerpt(first, last, indent, outer)
                yield source.rewrite("depth", last_line(branch.body[-1]) + 1, last, lines, first)


def placement(source: EditableSource) -> Changes:
    """A line that belongs just outside or inside the top of a loop, or after the next line."""
    for holder, block in source.blocks():
        for one, other in pairwise(working(block)):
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


def branch_order(source: EditableSource) -> Changes:
    """A later branch of an `if` tested first, and a later `if` of a function moved to its top."""
    for head in source.every(ast.If):
        indent = source.indent(head)
        if indent is None or not source.data.startswith(b"if", source.start(head)):
            continue
        for branch in _elifs(head):
            if source.indent(branch) == indent:
                last = last_line(branch.body[-1])
                moved = source.excerpt(branch.lineno, last).replace("elif", "if", 1)
                passed = source.excerpt(head.lineno, branch.lineno - 1).replace("if", "elif", 1)
                yield source.rewrite("too_late", head.lineno, last, moved + passed, branch.lineno)
        function = source.program.parent[head]
        top = working(function.body)[0] if isinstance(function, Function) else head
        if top is not head and not head.orelse:
            lines = source.excerpt(head.lineno, last_line(head)) + source.excerpt(top.lineno, head.lineno - 1)
            yield source.rewrite("too_late", top.lineno, last_line(head), lines, head.lineno)
