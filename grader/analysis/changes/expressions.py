"""Changes within one expression."""

import ast
from itertools import pairwise

from grader.analysis.changes.source import Change, Changes, EditableSource, is_call
from grader.analysis.idioms import METHODS
from grader.analysis.syntax import Function

# Each operator's symbol, and then those that it is mixed up with.
_OPERATORS = {
    ast.Add: ("+", "-", "*"),
    ast.Sub: ("-", "+", "*"),
    ast.Mult: ("*", "+", "/", "**"),
    ast.Div: ("/", "//", "*"),
    ast.FloorDiv: ("//", "/", "%"),
    ast.Mod: ("%", "//"),
    ast.Pow: ("**", "*"),
    ast.BitXor: ("^", "**"),
}
_TWINS = {
    "min": "max", "max": "min", "any": "all", "all": "any", "append": "extend", "extend": "append",
    "lower": "upper", "upper": "lower", "floor": "ceil", "ceil": "floor", "int": "float", "float": "int",
    "keys": "values", "values": "keys", "pop": "remove", "remove": "pop", "startswith": "endswith",
    "endswith": "startswith",
}  # fmt: skip


def operator(source: EditableSource) -> Changes:
    for node in source.nodes:
        match node:
            case ast.BinOp(left, op, right) | ast.AugAssign(left, op, right) if type(op) in _OPERATORS:
                old, *others = _OPERATORS[type(op)]
                for new in others:
                    yield from source.symbol("operator", left, right, old, new)
            case ast.BoolOp(op, values):
                old, new = ("and", "or") if isinstance(op, ast.And) else ("or", "and")
                for one, other in pairwise(values):
                    yield from source.symbol("logic", one, other, old, new)
            case ast.UnaryOp(ast.Not(), operand):
                yield source.swap("logic", node, source.operand(operand))
            case ast.UnaryOp(ast.USub(), operand):
                yield source.swap("operator", node, source.operand(operand))


def _counts(source: EditableSource, node: ast.expr) -> bool:
    """Whether an expression is a position or a count, where being out by one is a usual slip."""
    parent = source.program.parent[node]
    if isinstance(node, ast.Slice | ast.Tuple | ast.Constant | ast.Starred):
        return False
    if isinstance(parent, ast.Subscript):
        return node is parent.slice
    if isinstance(parent, ast.Call) and is_call(parent, "range"):
        return node is not parent.func
    return isinstance(parent, ast.Slice) or is_call(node, "len")


def _nudged(source: EditableSource, node: ast.expr) -> Changes:
    match node:
        case ast.BinOp(op=ast.Add() | ast.Sub(), right=ast.Constant(value=int())):
            return  # its constant is changed instead
    loose = isinstance(source.program.parent[node], ast.BinOp | ast.UnaryOp | ast.Attribute)
    for step in (" + 1", " - 1"):
        text = (source.text(node) if isinstance(node, ast.BinOp) else source.operand(node)) + step
        yield source.swap("off_by_one", node, f"({text})" if loose else text)


def off_by_one(source: EditableSource) -> Changes:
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


def result_off_by_one(source: EditableSource) -> Changes:
    for node in source.nodes:
        match node:
            case ast.Return(value) | ast.Assign(value=value):
                if isinstance(value, ast.Name | ast.Call | ast.Subscript) and not is_call(value, "len"):
                    yield from _nudged(source, value)
            case ast.Call(ast.Attribute(attr="insert" | "pop"), [position, *_]):
                yield from _nudged(source, position)


def constant(source: EditableSource) -> Changes:
    for node in source.every(ast.Constant):
        if isinstance(node.value, bool):
            yield source.swap("value", node, str(not node.value))


def _is_variable(source: EditableSource, node: ast.expr) -> bool:
    binders = source.program.binders(node) if isinstance(node, ast.Name) else []
    return bool(binders) and isinstance(binders[0], ast.Name | ast.arg)


def variable(source: EditableSource) -> Changes:
    for node in source.every(ast.Name):
        is_read = isinstance(node.ctx, ast.Load) and not source.program.called(node)
        if is_read and node.id != "self" and _is_variable(source, node):
            for name in source.variables(node):
                if name != node.id:
                    yield source.swap("variable", node, name)


def target(source: EditableSource) -> Changes:
    """A value stored in the wrong variable, or an assignment written backwards."""
    for node in source.nodes:
        match node:
            case ast.Assign(targets=[ast.Name() as stored]) | ast.AugAssign(target=ast.Name() as stored):
                if isinstance(node.value, ast.Name | ast.Subscript):
                    yield source.swap("backwards", node, f"{source.text(node.value)} = {stored.id}")
                for name in source.variables(stored):
                    if name != stored.id:
                        yield source.swap("variable", stored, name)


def function(source: EditableSource) -> Changes:
    for node in source.every(ast.Call):
        match node.func:
            case ast.Name(id=name) | ast.Attribute(attr=name) if name in _TWINS:
                end = source.end(node.func)
                yield Change("function", node.lineno, end - len(name), end, _TWINS[name])


def popped_end(source: EditableSource) -> Changes:
    for node in source.every(ast.Call):
        if isinstance(node.func, ast.Attribute) and node.func.attr == "pop":
            yield source.swap("function", node, source.text(node.func) + ("()" if node.args else "(0)"))


def needless_call(source: EditableSource) -> Changes:
    for node in source.every(ast.Call):
        if node.args and is_call(node, "abs", "round", "sorted", "reversed", "sqrt"):
            yield source.swap("extra_call", node, source.operand(node.args[0]))


def conversion(source: EditableSource) -> Changes:
    for node in source.every(ast.Call):
        if len(node.args) == 1 and is_call(node, "str", "int", "set", "tuple", "list", "len"):
            yield source.swap("extra_call", node, source.operand(node.args[0]))
        if is_call(node, "set"):
            yield source.swap("function", node.func, "dict.fromkeys")  # which keeps the order
        if is_call(node, "input"):
            for name in ("int", "float"):
                yield source.swap("type", node, f"{name}({source.text(node)})")
    for node_ in source.every(ast.Return):
        if node_.value and not isinstance(node_.value, ast.Constant):
            for name in ("list", "tuple"):
                yield source.swap("type", node_.value, f"{name}({source.operand(node_.value)})")


def argument_order(source: EditableSource) -> Changes:
    for node in source.nodes:
        match node:
            case ast.BinOp(op=ast.Mult()):
                continue
            case ast.Call(args=[one, other]) | ast.BinOp(one, _, other) | ast.Tuple([one, other]):
                yield source.swap_pair("swapped", one, other, source.text(other), source.text(one))
            case ast.BoolOp(values=[one, *_, other]):
                yield source.swap_pair("test_order", one, other, source.text(other), source.text(one))


def brackets(source: EditableSource) -> Changes:
    """A function that is named and not called, and round brackets mixed up with square ones."""
    program = source.program
    for node in source.every(ast.expr):
        parent = program.parent[node]
        match node:
            case ast.Subscript(ast.Attribute(attr=name) as callee, inside) if name in METHODS:
                yield source.swap("bracket_kind", node, f"{source.text(callee)}({source.text(inside)})")
            case ast.Subscript(ast.Name("len" | "range" | "print" | "sum" | "min" | "max" as name), inside):
                yield source.swap("bracket_kind", node, f"{name}({source.text(inside)})")
            case ast.Call(items, [inside], []):
                if isinstance(items, ast.Subscript) or _is_variable(source, items):
                    yield source.swap("bracket_kind", node, f"{source.text(items)}[{source.text(inside)}]")
            case _ if program.called(node) or isinstance(parent, ast.keyword | ast.Attribute):
                continue
            case ast.Attribute(_, name, ast.Load()) if name in METHODS or isinstance(parent, ast.Expr):
                yield source.swap("brackets", node, f"{source.text(node)}()")
            case ast.Name(name, ast.Load()):
                if name == "input" or any(isinstance(first, Function) for first in program.binders(node)[:1]):
                    yield source.swap("brackets", node, f"{name}()")


def container(source: EditableSource) -> Changes:
    for node in source.nodes:
        match node:
            case ast.Assign(value=ast.Tuple([]) | ast.Dict([]) as empty) | ast.Return(ast.Tuple([]) as empty):
                yield source.swap("type", empty, "[]")
            case ast.Assign(value=ast.List(elts=[])):
                yield source.swap("type", node.value, "()")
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


def position_or_item(source: EditableSource) -> Changes:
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
