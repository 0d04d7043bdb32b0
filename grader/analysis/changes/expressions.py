"""Changes within one expression."""

import ast
from itertools import pairwise

from grader.analysis.changes.source import Change, Changes, Source, is_call
from grader.analysis.idioms import METHODS
from grader.analysis.syntax import Function

_OPERATORS = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%", ast.Pow: "**",
    ast.BitXor: "^",
}  # fmt: skip
_OTHER_OPERATORS = {
    "+": ("-", "*"),
    "-": ("+", "*"),
    "*": ("+", "/", "**"),
    "/": ("//", "*"),
    "//": ("/", "%"),
    "%": ("//",),
    "**": ("*",),
    "^": ("**",),
}
_TWINS = {
    "min": "max", "max": "min", "any": "all", "all": "any", "append": "extend", "extend": "append",
    "lower": "upper", "upper": "lower", "floor": "ceil", "ceil": "floor", "int": "float", "float": "int",
    "keys": "values", "values": "keys", "pop": "remove", "remove": "pop", "startswith": "endswith",
    "endswith": "startswith",
}  # fmt: skip


def operator(source: Source) -> Changes:
    for node in source.nodes:
        if isinstance(node, ast.BinOp | ast.AugAssign) and (old := _OPERATORS.get(type(node.op))):
            left, right = (
                (node.left, node.right) if isinstance(node, ast.BinOp) else (node.target, node.value)
            )
            for new in _OTHER_OPERATORS[old]:
                yield from source.symbol("operator", left, right, old, new)
        elif isinstance(node, ast.BoolOp):
            old, new = ("and", "or") if isinstance(node.op, ast.And) else ("or", "and")
            for left, right in pairwise(node.values):
                yield from source.symbol("logic", left, right, old, new)
        elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not | ast.USub):
            kind = "logic" if isinstance(node.op, ast.Not) else "operator"
            yield source.swap(kind, node, source.operand(node.operand))


def _counts(source: Source, node: ast.expr) -> bool:
    """Whether an expression is a position or a count, where being out by one is a usual slip."""
    parent = source.program.parent[node]
    if isinstance(node, ast.Slice | ast.Tuple | ast.Constant | ast.Starred):
        return False
    if isinstance(parent, ast.Subscript):
        return node is parent.slice
    if isinstance(parent, ast.Call) and is_call(parent, "range"):
        return node is not parent.func
    return isinstance(parent, ast.Slice) or is_call(node, "len")


def _nudged(source: Source, node: ast.expr, kind: str = "off_by_one") -> Changes:
    match node:
        case ast.BinOp(op=ast.Add() | ast.Sub(), right=ast.Constant(value=int())):
            return  # its constant is changed instead
    loose = isinstance(source.program.parent[node], ast.BinOp | ast.UnaryOp | ast.Attribute)
    for step in (" + 1", " - 1"):
        text = (source.text(node) if isinstance(node, ast.BinOp) else source.operand(node)) + step
        yield source.swap(kind, node, f"({text})" if loose else text)


def off_by_one(source: Source) -> Changes:
    for node in source.every(ast.expr):
        if isinstance(node, ast.Constant) and type(node.value) is int and abs(node.value) < 10**9:
            parent = source.program.parent[node]
            kind = "off_by_one"
            if isinstance(parent, ast.Subscript):
                kind = "index"
            elif isinstance(parent, ast.Return | ast.Assign) or (
                isinstance(parent, ast.BinOp) and not isinstance(parent.op, ast.Add | ast.Sub)
            ):
                kind = "value"
            for step in (1, -1):
                yield source.swap(kind, node, str(node.value + step))
        elif _counts(source, node):
            yield from _nudged(source, node)


def result_off_by_one(source: Source) -> Changes:
    for node in source.nodes:
        if isinstance(node, ast.Return | ast.Assign) and isinstance(
            node.value, ast.Name | ast.Call | ast.Subscript
        ):
            if not is_call(node.value, "len"):
                yield from _nudged(source, node.value)
        elif (
            isinstance(node, ast.Call)
            and isinstance(node.func, ast.Attribute)
            and node.args
            and node.func.attr in ("insert", "pop")
        ):
            yield from _nudged(source, node.args[0])


def constant(source: Source) -> Changes:
    for node in source.every(ast.Constant):
        if isinstance(node.value, bool):
            yield source.swap("value", node, str(not node.value))


def _uses(source: Source) -> list[ast.Name]:
    program = source.program
    return [
        node
        for node in source.every(ast.Name)
        if isinstance(node.ctx, ast.Load)
        and any(isinstance(binder, ast.Name | ast.arg) for binder in program.binders(node)[:1])
        and not program.called(node)
        and node.id != "self"
    ]


def variable(source: Source) -> Changes:
    uses = _uses(source)
    for node in uses:
        for name in source.variables(node):
            if name != node.id:
                yield source.swap("variable", node, name)


def target(source: Source) -> Changes:
    """A value stored in the wrong variable, or an assignment written backwards."""
    for node in source.nodes:
        match node:
            case ast.Assign(targets=[ast.Name() as stored]) | ast.AugAssign(target=ast.Name() as stored):
                if isinstance(node.value, ast.Name | ast.Subscript):
                    yield source.swap("backwards", node, f"{source.text(node.value)} = {stored.id}")
                for name in source.variables(stored):
                    if name != stored.id:
                        yield source.swap("variable", stored, name)


def function(source: Source) -> Changes:
    for node in source.every(ast.Call):
        match node.func:
            case ast.Name(id=name) | ast.Attribute(attr=name) if name in _TWINS:
                end = source.end(node.func)
                yield Change("function", node.lineno, end - len(name), end, _TWINS[name])


def popped_end(source: Source) -> Changes:
    for node in source.every(ast.Call):
        if isinstance(node.func, ast.Attribute) and node.func.attr == "pop":
            yield source.swap("function", node, source.text(node.func) + ("()" if node.args else "(0)"))


def needless_call(source: Source) -> Changes:
    for node in source.every(ast.Call):
        if node.args and is_call(node, "abs", "round", "sorted", "reversed", "sqrt"):
            yield source.swap("extra_call", node, source.operand(node.args[0]))


def conversion(source: Source) -> Changes:
    for node in source.every(ast.Call):
        if len(node.args) == 1 and is_call(node, "str", "int", "set", "tuple", "list", "len"):
            yield source.swap("extra_call", node, source.operand(node.args[0]))
        if is_call(node, "input"):
            for name in ("int", "float"):
                yield source.swap("type", node, f"{name}({source.text(node)})")
    for node_ in source.every(ast.Return):
        if node_.value and not isinstance(node_.value, ast.Constant):
            for name in ("list", "tuple"):
                yield source.swap("type", node_.value, f"{name}({source.operand(node_.value)})")


def argument_order(source: Source) -> Changes:
    for node in source.nodes:
        pair: list[ast.expr] = []
        if isinstance(node, ast.Call) and len(node.args) == 2:
            pair = node.args
        elif isinstance(node, ast.BinOp) and not isinstance(node.op, ast.Mult):
            pair = [node.left, node.right]
        elif isinstance(node, ast.Tuple) and len(node.elts) == 2:
            pair = node.elts
        elif isinstance(node, ast.BoolOp) and len(node.values) > 1:
            pair = [node.values[0], node.values[-1]]
        if pair:
            first, second = pair
            between = source.data[source.end(first) : source.start(second)].decode()
            text = source.text(second) + between + source.text(first)
            kind = "test_order" if isinstance(node, ast.BoolOp) else "swapped"
            yield Change(kind, first.lineno, source.start(first), source.end(second), text)


def brackets(source: Source) -> Changes:
    """A function that is named and not called, and round brackets mixed up with square ones."""
    program = source.program
    for node in source.every(ast.expr):
        parent = program.parent[node]
        if isinstance(node, ast.Subscript) and isinstance(node.value, ast.Attribute):
            if node.value.attr in METHODS:
                yield source.swap(
                    "bracket_kind", node, f"{source.text(node.value)}({source.text(node.slice)})"
                )
        elif isinstance(node, ast.Subscript) and isinstance(node.value, ast.Name):
            if node.value.id in ("len", "range", "print", "sum", "min", "max"):
                yield source.swap("bracket_kind", node, f"{node.value.id}({source.text(node.slice)})")
        elif isinstance(node, ast.Call) and len(node.args) == 1 and not node.keywords:
            binders = program.binders(node.func) if isinstance(node.func, ast.Name) else []
            if isinstance(node.func, ast.Subscript) or (
                binders and isinstance(binders[0], ast.Name | ast.arg)
            ):
                yield source.swap(
                    "bracket_kind", node, f"{source.text(node.func)}[{source.text(node.args[0])}]"
                )
        elif program.called(node) or isinstance(parent, ast.keyword | ast.Attribute):
            continue
        elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load):
            if node.attr in METHODS or isinstance(parent, ast.Expr):
                yield source.swap("brackets", node, f"{source.text(node)}()")
        elif (
            isinstance(node, ast.Name)
            and isinstance(node.ctx, ast.Load)
            and (node.id == "input" or any(isinstance(b, Function) for b in program.binders(node)[:1]))
        ):
            yield source.swap("brackets", node, f"{node.id}()")


def container(source: Source) -> Changes:
    for node in source.nodes:
        match node:
            case (
                ast.Assign(value=ast.Tuple(elts=[]) | ast.Dict(keys=[]))
                | ast.Return(value=ast.Tuple(elts=[]))
            ):
                assert node.value
                yield source.swap("type", node.value, "[]")
            case ast.Assign(value=ast.List(elts=[]) as empty):
                yield source.swap("type", empty, "()")
            case ast.AugAssign(op=ast.Add(), value=item) | ast.BinOp(op=ast.Add(), right=item):
                if isinstance(item, ast.Name | ast.Subscript | ast.Call):
                    yield source.swap("item_or_list", item, f"[{source.text(item)}]")
                    yield source.swap("item_or_list", item, f"({source.text(item)},)")
                if isinstance(node, ast.BinOp) and isinstance(node.left, ast.Subscript):
                    yield source.swap("item_or_list", node.left, f"[{source.text(node.left)}]")
            case ast.List(elts=[item], ctx=ast.Load()) | ast.Tuple(elts=[item], ctx=ast.Load()):
                yield source.swap("item_or_list", node, source.operand(item))
                if isinstance(node, ast.Tuple):
                    yield source.swap("type", node, f"[{source.text(item)}]")


def position_or_item(source: Source) -> Changes:
    """A loop over items that wants positions, or the other way round."""
    for node in source.nodes:
        if isinstance(node, ast.For | ast.comprehension):
            text = source.text(node.iter)
            match node.iter:
                case ast.Call(func=ast.Name(id="range"), args=[*_, ast.Call(ast.Name("len"), [items])]):
                    yield source.swap("loop_over", node.iter, source.text(items))
                case ast.Call(func=ast.Name(id="range"), args=[*_, ast.Name() as items]):
                    yield source.swap("loop_over", items, f"len({items.id})")
                case ast.Name() | ast.Call(func=ast.Name(id="len")) | ast.BinOp():
                    for wrapped in (f"range({text})", f"range(len({text}))", f"enumerate({text})"):
                        yield source.swap("loop_over", node.iter, wrapped)
                case ast.Tuple():
                    yield source.swap("loop_over", node.iter, f"range(*{source.operand(node.iter)})")
