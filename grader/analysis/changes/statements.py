"""Changes to what a whole line does."""

import ast
import builtins
from difflib import get_close_matches

from grader.analysis.changes.source import Changes, EditableSource, is_call, last_line, working
from grader.analysis.idioms import HOMES, MODULES, changes_in_place, resized_in
from grader.analysis.syntax import Loop


def extra_line(source: EditableSource) -> Changes:
    for _, block in source.blocks():
        for statement in working(block):
            if isinstance(
                statement, ast.Expr | ast.AugAssign | ast.Assign | ast.Delete | ast.Break | ast.Return
            ):
                yield source.swap("extra_line", statement, "pass")


def flow(source: EditableSource) -> Changes:
    for node in source.nodes:
        if isinstance(node, ast.Break | ast.Continue):
            yield source.swap("flow", node, "continue" if isinstance(node, ast.Break) else "break")


def missing_break(source: EditableSource) -> Changes:
    for node in source.every(ast.If):
        last = node.body[-1]
        is_simple = isinstance(last, ast.Assign | ast.AugAssign | ast.Expr)
        if is_simple and _in_loop(source, node) and (indent := source.indent(last)):
            yield source.insert("keeps_going", last_line(last), f"{indent}break\n", last.lineno)


def _in_loop(source: EditableSource, node: ast.AST) -> bool:
    return any(isinstance(outer, Loop) for outer in source.program.around(node))


def assignment(source: EditableSource) -> Changes:
    for node in source.every(ast.AugAssign):
        yield source.swap("assignment", node, f"{source.text(node.target)} = {source.operand(node.value)}")


def accumulation(source: EditableSource) -> Changes:
    """`=` for `+=`, `==` for `=`, and a value that is worked out and dropped."""
    for node in source.nodes:
        match node:
            case ast.Assign(targets=[ast.Name() | ast.Subscript() | ast.Attribute() as stored]):
                if _in_loop(source, node):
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


def stored_none(source: EditableSource) -> Changes:
    for node in source.nodes:
        match node:
            case ast.Assign() | ast.AugAssign() | ast.Return() if changes_in_place(node.value):
                assert isinstance(node.value, ast.Call) and isinstance(node.value.func, ast.Attribute)
                call, changed = source.text(node.value), source.text(node.value.func.value)
                yield source.swap(
                    "stored_none", node, f"{call}; return {changed}" if isinstance(node, ast.Return) else call
                )


def print_for_return(source: EditableSource) -> Changes:
    for node in source.every(ast.Expr):
        match node.value:
            case ast.Call(ast.Name("print"), [_, *_] as shown) if source.program.function(node):
                yield source.swap("print_for_return", node, f"return {', '.join(map(source.text, shown))}")


def _results(source: EditableSource, at: ast.stmt) -> list[str]:
    names = source.variables(at, most=6)
    return [*names, *(f"len({name})" for name in names), "0", "[]", "False", "True"]


def missing_return(source: EditableSource) -> Changes:
    for _, block in source.blocks():
        for last in working(block)[-1:]:
            is_value = isinstance(last, ast.Expr) and not is_call(last.value, "print")
            if is_value and source.program.function(last):
                yield source.swap("missing_return", last, f"return {source.text(last)}")
    for function in source.every(ast.FunctionDef):
        for last in working(function.body)[-1:]:
            if not isinstance(last, ast.Return) and (indent := source.indent(last)):
                end = last_line(last)
                for result in _results(source, last):
                    yield source.insert("missing_return", end, f"{indent}return {result}\n", end)


def result(source: EditableSource) -> Changes:
    for node in source.every(ast.Return):
        for other in _results(source, node):
            yield source.swap("result", node, f"return {other}")
    for start in source.every(ast.Assign):
        if isinstance(start.value, ast.Constant | ast.List) and source.program.function(start):
            for other in ("0", "1", "[]"):
                yield source.swap("value", start.value, other)


def unknown_name(source: EditableSource) -> Changes:
    """A name that nothing defines: misspelt, not imported, or never given its first value."""
    program = source.program
    for node in source.every(ast.Name):
        if program.home(node.id, node) or node.id in vars(builtins):
            continue
        known = [*source.variables(node, most=50), *program.bindings[program.tree], *vars(builtins)]
        for name in get_close_matches(node.id, known):
            yield source.swap("variable", node, name)
        for name in get_close_matches(node.id, source.variables(node)):
            home = program.home(name, node)
            if home and isinstance(first := program.bindings[home][name][0], ast.Name):
                yield source.swap("spelling", first, node.id)
        for name in source.variables(node):
            yield source.swap("variable", node, name)
        if node.id in HOMES or node.id in MODULES:
            line = f"from {HOMES[node.id]} import {node.id}" if node.id in HOMES else f"import {node.id}"
            yield source.insert("import", 0, f"{line}\n", node.lineno)
        else:
            yield from first_value(source, node.id, node.lineno)


def first_value(source: EditableSource, name: str, line: int) -> Changes:
    """A value at the top of the function, for a variable that this line uses before it has one."""
    for node in [node for node in source.every(ast.Name) if (node.id, node.lineno) == (name, line)][:1]:
        if (function := source.program.function(node)) and (indent := source.indent(top := function.body[0])):
            for value in ("0", "[]", "False", "''"):
                yield source.insert("unset", top.lineno - 1, f"{indent}{name} = {value}\n", line)


def shared_list(source: EditableSource) -> Changes:
    for node in source.nodes:
        if isinstance(node, ast.For) and resized_in(node):
            yield source.swap("changed_in_loop", node.iter, f"list({source.text(node.iter)})")
        elif isinstance(node, ast.Assign) and isinstance(node.value, ast.Name):
            yield source.swap("alias", node.value, f"{node.value.id}.copy()")
