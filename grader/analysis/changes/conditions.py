"""Changes to comparisons, and to the conditions that they stand in."""

import ast
from itertools import pairwise

from grader.analysis.changes.source import Change, Changes, EditableSource, is_empty_literal

_ORDER = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="}
_COMPARISONS = {**_ORDER, ast.In: "in", ast.NotIn: "not in", ast.Is: "is", ast.IsNot: "is not"}
_OTHER_COMPARISONS = {
    "<": ("<=", ">", ">="),
    "<=": ("<", ">=", ">"),
    ">": (">=", "<", "<="),
    ">=": (">", "<=", "<"),
    "==": ("!=",),
    "!=": ("==",),
    "in": ("not in",),
    "not in": ("in",),
    "is": ("is not",),
    "is not": ("is",),
}


def _comparisons(source: EditableSource) -> list[tuple[ast.expr, ast.expr, str]]:
    return [
        (left, right, _COMPARISONS[type(op)])
        for node in source.every(ast.Compare)
        for op, (left, right) in zip(node.ops, pairwise([node.left, *node.comparators]), strict=True)
    ]


def comparison(source: EditableSource) -> Changes:
    for left, right, old in _comparisons(source):
        for new in _OTHER_COMPARISONS[old]:
            yield from source.symbol("comparison", left, right, old, new)


def rarer_comparison(source: EditableSource) -> Changes:
    for left, right, old in _comparisons(source):
        others = {"is": ["=="], "is not": ["!="], "in": ["=="], "not in": ["!="]}.get(old, _ORDER.values())
        for new in others:
            if new != old and new not in _OTHER_COMPARISONS[old]:
                yield from source.symbol("comparison", left, right, old, new)


def emptiness(source: EditableSource) -> Changes:
    """`items == []` is false for an empty tuple or string, and `items == None` for anything empty."""
    for node in source.nodes:
        test = node.values[0] if isinstance(node, ast.BoolOp) and is_empty_literal(node.values[-1]) else node
        match test:
            case ast.Compare(left=left, ops=[op], comparators=[right]) if is_empty_literal(right):
                assert isinstance(node, ast.expr)
                if isinstance(op, ast.Eq | ast.Is | ast.NotEq | ast.IsNot):
                    sign = "==" if isinstance(op, ast.Eq | ast.Is) else "!="
                    yield source.swap("emptiness", node, f"len({source.text(left)}) {sign} 0")


def alternatives(source: EditableSource) -> Changes:
    """`day == 6 or 7` is always true."""
    for node in source.every(ast.BoolOp):
        match node:
            case ast.BoolOp(ast.Or(), [ast.Compare(left, [ast.Eq()], [first]), *rest]) if all(
                isinstance(other, ast.Constant) for other in rest
            ):
                listed = ", ".join(map(source.operand, (first, *rest)))
                yield source.swap("logic", node, f"{source.operand(left)} in ({listed})")


def condition(source: EditableSource) -> Changes:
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


def part_or_whole(source: EditableSource) -> Changes:
    """Whole items compared where one part of each was meant, or the wrong part of both."""
    for left, right, _ in _comparisons(source):
        parts = [_without_index(source, side) for side in (left, right)]
        for index in (0, 1):
            one, other = (f"{part}[{index}]" for part in parts)
            for pair in ((one, other), (one, source.text(right)), (source.text(left), other)):
                if not isinstance(right, ast.Constant):
                    yield source.swap_pair("compared", left, right, *pair)


def _without_index(source: EditableSource, node: ast.expr) -> str:
    fixed = isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Constant)
    return source.operand(node.value if isinstance(node, ast.Subscript) and fixed else node)


def guard(source: EditableSource) -> Changes:
    """A condition that looks at an item without first asking whether there is one."""
    for node in source.nodes:
        if not isinstance(node, ast.If | ast.While):
            continue
        test = source.operand(node.test)
        for item in ast.walk(node.test):
            match item:
                case ast.Subscript(value=ast.Name(id=name), slice=ast.BinOp(op=ast.Add()) as position):
                    exists = f"{source.text(position)} < len({name})"
                case ast.Subscript(value=ast.Name(id=name)) | ast.Call(
                    ast.Name("min" | "max"), [ast.Name(id=name)]
                ):
                    exists = name
                case _:
                    continue
            yield source.swap("guard", node.test, f"{exists} and {test}")
            yield source.swap("guard", node.test, f"not {exists} or {test}")
