"""The part of Python that may run among the checks although its text may be the student's.

It can compute with plain data and use the student's things. No name or attribute leads anywhere else.
"""

import ast
import builtins
import math
from functools import partial
from types import ModuleType
from typing import Any

from grader.grading.checks.bridge import Bridge
from grader.sandbox.wire.handles import class_of, is_handle
from grader.sandbox.wire.kinds import BASES, ERRORS, is_plain_class

_NODES = (
    ast.mod, ast.Expr, ast.Assign, ast.AugAssign, ast.Assert, ast.Delete, ast.Pass, ast.If, ast.For,
    ast.While, ast.Break, ast.Continue, ast.Import, ast.ImportFrom, ast.alias, ast.Name, ast.Attribute,
    ast.Call, ast.keyword, ast.Starred, ast.Constant, ast.JoinedStr, ast.FormattedValue, ast.Tuple, ast.List,
    ast.Set, ast.Dict, ast.Subscript, ast.Slice, ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.IfExp,
    ast.Lambda, ast.arguments, ast.arg, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp,
    ast.comprehension, ast.operator, ast.unaryop, ast.boolop, ast.cmpop, ast.expr_context,
)  # fmt: skip
_FUNCTIONS = """
abs all any bool callable chr divmod enumerate filter hash isinstance issubclass iter len map max min next ord
pow print range repr reversed round sorted sum zip
"""
_BUILTINS = {
    **{name: getattr(builtins, name) for name in _FUNCTIONS.split()},
    **{kind.__name__: kind for kind in BASES | ERRORS if kind.__module__ == "builtins"},
}
_VALUE_MODULES = ("builtins", "collections", "datetime", "decimal", "fractions")


def is_students(value: Any) -> bool:
    return is_handle(value) or (hasattr(type(value), "__grader_resolve__") and not isinstance(value, type))


def imports_students(tree: ast.AST, bridge: Bridge) -> bool:
    imports = (node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom))
    return any(bridge.is_students(getattr(node, "module", None) or node.names[0].name) for node in imports)


def allows(tree: ast.AST) -> bool:
    nodes = list(ast.walk(tree))
    names = (
        getattr(node, field, None) for node in nodes for field in ("id", "attr", "arg", "name", "asname")
    )
    return all(isinstance(node, _NODES) for node in nodes) and not any(
        part != "_" and part.startswith("_") for name in filter(None, names) for part in name.split(".")
    )


def run(tree: Any, mode: str, scope: dict[str, Any], bridge: Bridge) -> Any:
    policy = bridge.session.context.surroundings.access_policy
    for name, value in scope.items():
        if policy.library_name(value) and type(value) is not ModuleType and not _is_harmless(value):
            raise bridge.unsupported(f"it evaluates text that uses both the student's code and `{name}`")
    for node in list(ast.walk(tree)):
        if isinstance(node, ast.Attribute):
            use = ast.Constant(node.attr), ast.Constant(isinstance(node.ctx, ast.Load))
            node.value = ast.Call(ast.Name("__owner__", ast.Load()), [node.value, *use], [])
    scope["__builtins__"] = _BUILTINS | {
        "type": partial(_type, bridge),
        "__owner__": partial(_owner, bridge),
        "__import__": partial(_import, bridge),
    }
    try:
        return eval(compile(ast.fix_missing_locations(tree), "<string>", mode), scope)
    finally:
        del scope["__builtins__"]


def _is_harmless(value: Any) -> bool:
    module = getattr(value, "__module__", None)
    is_value_class = isinstance(value, type) and module in _VALUE_MODULES and is_plain_class(value)
    return is_value_class or module == "math" or type(value) is float


def _type(bridge: Bridge, value: Any, *more: Any) -> Any:
    """Replaces `type`. It refuses to make a class, whose objects the object guard would not see."""
    kind = class_of(value)
    if more or issubclass(kind, type) or not (is_handle(kind) or is_plain_class(kind)):
        raise bridge.unsupported(
            "it evaluates text that uses both the student's code and a class from `type`"
        )
    return kind


def _owner(bridge: Bridge, owner: Any, name: str, is_read: bool) -> Any:
    """Return the object if the text may use this attribute of it. Otherwise the check is broken."""
    is_data = type(owner) in BASES and not name.startswith("format")  # format strings walk attributes
    if is_students(owner) or (
        is_read and (is_data or (type(owner) is ModuleType and _is_harmless(getattr(owner, name))))
    ):
        return owner
    raise bridge.unsupported(f"it evaluates text that uses both the student's code and `.{name}`")


def _import(bridge: Bridge, name: str, _: Any, __: Any, fromlist: Any, level: int) -> Any:
    if level or not (name == "math" or (bridge.is_students(name) and "." not in name and fromlist != ("*",))):
        raise bridge.unsupported(f"it evaluates text that uses the student's code and imports `{name}`")
    return math if name == "math" else bridge.module(name)
