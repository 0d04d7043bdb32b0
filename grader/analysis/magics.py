"""A notebook's cell as plain Python, for reading. IPython says what its own syntax means."""

import ast
import re
from collections.abc import Callable
from functools import cache

Parse = Callable[[str], ast.Module | None]

# These run the Python that follows them.
_WRAPPING = frozenset({"time", "timeit", "capture", "prun"})
_OPTIONS = re.compile(r"(?:-[nrplsTD] ?[\w.]+\s+|--?[a-z][a-z-]*\s+)*")
# These run none of the student's code. Any other stays a call of `get_ipython()`, which `forbid` doubts.
_HARMLESS = frozenset(
    {"matplotlib", "pip", "conda", "pwd", "cd", "ls", "who", "whos", "autoreload", "precision", "pinfo"}
    | {"pinfo2", "html", "HTML", "markdown", "latex", "javascript", "js", "svg", "bash", "sh", "autosave"}
    | {"cat", "lsmagic"}
)
# IPython evaluates what is in braces. A mere name, as in `!{sys.executable} -m pip`, calls nothing.
_EXPANSION = re.compile(r"\{(?![\w.]+\})")
_HARMLESS_LINES = re.compile(
    r"""(?:re)?load_ext (?:autoreload|grader)|config InlineBackend\.figure_formats? ?= ?[\w'"\[\], ]+"""
    r"|config (?:IP)?Completer\.\w+ ?= ?(?:True|False)"
)


def tree(source: str, parse: Parse, depth: int = 0) -> ast.Module | None:
    """Parse a cell, with lines counted from its first. None if IPython would refuse the cell too."""
    if (plain := parse(source)) is not None or depth > 5:
        return unwrapped(plain, parse, depth) if plain and "get_ipython" in source and depth <= 5 else plain
    found = parse(_transformed(source))
    word = re.match(r"\s*(\w+)(?: .*)?\s*\Z", source)
    if found is None and word and word[1] in _line_magics():  # a cell of one line needs no %
        found = parse(_transformed(f"%{source.lstrip()}"))
    if found is None:
        return None
    ast.increment_lineno(found, source.count("\n", 0, len(source) - len(source.lstrip())))
    return unwrapped(found, parse, depth)


def unwrapped(module: ast.Module, parse: Parse, depth: int = 0) -> ast.Module:
    """Replace each magic by the code that it runs, or by `pass` if it runs none."""
    return ast.Module(_Unwrapper(parse, depth).visit(module).body, [])


def _transformed(source: str) -> str:
    from IPython.core.inputtransformer2 import TransformerManager

    try:
        return str(TransformerManager().transform_cell(source))
    except Exception:  # IPython, too, takes any error here for a cell that cannot be read
        return source


@cache
def _line_magics() -> frozenset[str]:
    from IPython.core import magics

    classes = (getattr(magics, name) for name in dir(magics) if name.endswith("Magics"))
    return frozenset(name for kind in classes for name in (kind.magics or {}).get("line", ()))


class _Unwrapper(ast.NodeTransformer):
    def __init__(self, parse: Parse, depth: int) -> None:
        self._parse, self._depth = parse, depth

    def visit_Expr(self, node: ast.Expr) -> ast.AST | list[ast.stmt]:
        return self._unwrapped(node)

    def _unwrapped(self, statement: ast.Expr | ast.Assign) -> ast.AST | list[ast.stmt]:
        match statement.value:
            case ast.Call(ast.Attribute(ast.Call(ast.Name("get_ipython"), []), how), arguments):
                texts = [each.value for each in arguments if isinstance(each, ast.Constant)]
            case _:
                return statement
        if len(texts) < len(arguments) or not texts or not all(type(text) is str for text in texts):
            return statement
        name, line, body = [*map(str, texts), "", ""][:3]
        has_expansion = name not in _WRAPPING and _EXPANSION.search(line or name)
        is_idle = (
            how in ("system", "getoutput") or name in _HARMLESS or _HARMLESS_LINES.fullmatch(f"{name} {line}")
        )
        if is_idle and not has_expansion:
            inner: list[ast.stmt] | None = []
        elif name in _WRAPPING:
            code = "" if name == "capture" else line[_OPTIONS.match(line).end() :]  # type: ignore[union-attr]
            inner = self._statements(f"{code}\n{body}", statement)
        elif name in ("writefile", "file"):  # the notebook may import it
            inner = self._statements(f"\n{body}", statement) if ".py" in line else []
        else:
            inner = None
        if inner is None:
            return statement
        if isinstance(statement, ast.Assign):
            last = inner.pop() if inner and isinstance(inner[-1], ast.Expr) else None
            statement.value = getattr(last, "value", None) or ast.copy_location(ast.Constant(None), statement)
            inner.append(statement)
        return inner or ast.copy_location(ast.Pass(), statement)

    def visit_Assign(self, node: ast.Assign) -> ast.AST | list[ast.stmt]:
        return self._unwrapped(node)

    def _statements(self, code: str, at: ast.stmt) -> list[ast.stmt] | None:
        found = tree(code, self._parse, self._depth + 1)
        return None if found is None else ast.increment_lineno(found, at.lineno - 1).body
