"""Python literals, read from their source text without running anything."""

import ast
import json
import re
import warnings

_NUMBERS_AND_LISTS = re.compile(r"[\[\]0-9., \n-]+")
_NAMED = {"inf": float("inf"), "nan": float("nan")}


def parse(text: str) -> object:
    """The value of a literal. Raises ValueError for any other text.

    Beyond `ast.literal_eval`, it knows `float("inf")`, `math.inf`, their NaNs, and `frozenset({...})`.
    """
    if _NUMBERS_AND_LISTS.fullmatch(text):
        # Here JSON means what Python means, and a long list is read fifty times as fast.
        try:
            return json.loads(text)
        except (ValueError, RecursionError):
            pass
    try:
        tree = syntax(text.strip(), "eval")
        if "inf" in text or "nan" in text or "frozenset" in text:
            tree = _Constants().visit(tree)
        return ast.literal_eval(tree)
    except (SyntaxError, TypeError, RecursionError, MemoryError) as error:
        raise ValueError(str(error)) from None


def syntax(source: str, mode: str = "exec") -> ast.AST:
    """`ast.parse`, without the warnings that it prints about escapes such as \\d."""
    if "\\" not in source:
        return ast.parse(source, mode=mode)
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(source, mode=mode)


class _Constants(ast.NodeTransformer):
    """Turns the usual spellings of values that have no literal into constants."""

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return ast.Constant(_NAMED[node.id]) if node.id in _NAMED else node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        match node:
            case ast.Attribute(ast.Name("math"), "inf" | "nan" as name):
                return ast.Constant(_NAMED[name])
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        match node:
            case ast.Call(ast.Name("float"), [ast.Constant(str(text))], []):
                return ast.Constant(float(text))
            case ast.Call(ast.Name("frozenset"), [] | [_] as items, []):
                members = [ast.literal_eval(self.visit(item)) for item in items]
                return ast.Constant(frozenset(*members))  # type: ignore[arg-type]
        return node
