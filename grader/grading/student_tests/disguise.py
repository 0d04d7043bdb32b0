"""Compiles a version of the module so that nothing but its behaviour differs from the right one's."""

import ast
import inspect
import symtable
from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import copy
from types import CodeType, FunctionType
from typing import Any

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_Definition = ast.Module | ast.ClassDef | _Function
DECORATOR = "__signed_like__"


class Disguise:
    """The right source is only read here. If it ran, the tests might reach it and compare the two."""

    def __init__(self) -> None:
        self._headers: list[_Function] = []

    def compile(self, source: str, right: str, path: str) -> CodeType:
        """Compile a version with the right one's docstrings and signatures, and with all code on line 1."""
        tree, twins = ast.parse(source), dict(_definitions(ast.parse(right)))
        for name, node in list(_definitions(tree)):
            twin = twins.get(name)
            body = node.body[ast.get_docstring(node) is not None :] or [ast.Pass()]
            node.body = [*(twin.body[: ast.get_docstring(twin) is not None] if twin else ()), *body]
            if isinstance(node, _Function) and isinstance(twin, _Function) and _head(node) != _head(twin):
                number = ast.Constant(len(self._headers))
                node.decorator_list.append(ast.Call(ast.Name(DECORATOR, ast.Load()), [number], []))
                self._headers.append(twin)
        for each in ast.walk(tree):
            vars(each).update(lineno=1, end_lineno=1, col_offset=0, end_col_offset=0)
        return compile(tree, path, "exec", dont_inherit=True)

    def signed_like(self, number: int) -> Callable[[FunctionType], FunctionType]:
        """The decorator that compiled code finds under the name `DECORATOR`."""
        header = copy(self._headers[number])
        header.body, header.decorator_list = [ast.Pass()], []

        def sign(function: FunctionType) -> FunctionType:
            made: dict[str, Any] = {}
            with suppress(NameError):  # a default value may name something of its class
                exec(ast.unparse(header), function.__globals__, made)
                vars(function)["__signature__"] = inspect.signature(made[header.name])
            return function

        return sign


def added_names(source: str, right: str) -> set[str]:
    """The top-level names that this version has, and the right one lacks."""
    own, usual = (set(symtable.symtable(text, "", "exec").get_identifiers()) for text in (source, right))
    return own - usual


def _definitions(node: ast.AST, name: str = "") -> Iterator[tuple[str, _Definition]]:
    if isinstance(node, _Definition):
        # A property's getter and setter have one name.
        roles = [each.attr for each in getattr(node, "decorator_list", ()) if isinstance(each, ast.Attribute)]
        name = ".".join([name, getattr(node, "name", ""), *roles])
        yield name, node
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield from _definitions(child, name)


def _head(function: _Function) -> str:
    return ast.dump(function.args)
