"""What is known about Python's own methods and modules, for edits and diagnoses alike."""

import ast
from typing import Literal

METHODS = frozenset(
    name for kind in (list, dict, set, str) for name in vars(kind) if not name.startswith("_")
)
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


def changes_in_place(node: ast.AST | None) -> bool:
    if not (isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute)):
        return False
    return node.func.attr in IN_PLACE or "inplace=True" in map(ast.unparse, node.keywords)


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
    name = loop.iter.id if isinstance(loop.iter, ast.Name) else ""
    return next((n for n in ast.walk(loop) if isinstance(n, ast.stmt | ast.expr) and resizes(n, name)), None)
