"""Tells when two pieces of work are the same code, but for names, comments and layout.

Two with one `form` have the same syntax tree once each variable is numbered. A name stays as it is wherever
its spelling can matter to what the code does. Code that Python cannot read alone, such as a cell with a
magic, is compared as text.
"""

import ast
import builtins
import re
from collections.abc import Iterator, Sequence

from grader.analysis.syntax import Function, Program, TooComplex, parse

_READS_NAMES = frozenset({"eval", "exec", "globals", "locals", "vars", "dir", "getattr", "__dict__"})


def form(cells: Sequence[str], modules: Sequence[str]) -> list[object]:
    """The form of a notebook's cells, which share their names, and of Python files."""
    is_shared = len(modules) + bool(cells) > 1
    return [_form(sources, is_shared) for sources in (cells, *([module] for module in modules))]


def matching_line(source: str, line: int, other: str) -> int | None:
    """The line of `other`, which has the same form, that holds what starts on `line` of `source`."""
    if source == other:
        return line
    mine, theirs = _tree(source), _tree(other)
    pairs = zip(ast.walk(mine), ast.walk(theirs), strict=False) if mine and theirs else ()
    return next((getattr(b, "lineno", None) for a, b in pairs if getattr(a, "lineno", 0) == line), None)


def _tree(source: str) -> ast.Module | None:
    """Parse the source, and remove its docstrings, which count as comments."""
    try:
        tree = None if "get_ipython" in source else parse(source)
    except TooComplex:
        return None
    for node in ast.walk(tree) if tree else ():
        if isinstance(node, ast.Module | ast.ClassDef | Function) and ast.get_docstring(node) is not None:
            del node.body[0]
    return tree


def _form(sources: Sequence[str], is_shared: bool) -> list[object]:
    """With `is_shared`, other files may use the names at the top level."""
    trees = [_tree(source) for source in sources]
    unread = [None if tree else source for source, tree in zip(sources, trees, strict=True)]
    program = Program(ast.Module([statement for tree in trees if tree for statement in tree.body], []))
    kept = {word for source in unread for word in re.findall(r"\w+", source or "")}
    kept |= {node.arg for node in program.every(ast.keyword) if node.arg}
    used = kept | {getattr(node, "id", None) or getattr(node, "attr", "") for node in program.nodes}
    is_shared = is_shared or any(alias.name == "*" for alias in program.every(ast.alias))
    numbers: dict[tuple[ast.AST, str], int] = {}

    def variable(name: str, at: ast.AST) -> object:
        if isinstance(at, ast.arg):
            home: ast.AST | None = program.parent[program.parent[at]]
        else:
            home = program.home(name, at)
        is_public = home is program.tree and (is_shared or hasattr(builtins, name))
        is_fixed = name in kept or name.startswith("__") or not _READS_NAMES.isdisjoint(used)
        if home is None or isinstance(home, ast.ClassDef) or is_public or is_fixed:
            return name
        return numbers.setdefault((home, name), len(numbers))

    def traits(node: ast.AST) -> Iterator[object]:
        yield type(node).__name__
        for field, value in ast.iter_fields(node):
            if isinstance(node, ast.alias):
                bound = node.asname or node.name.partition(".")[0]
                yield node.name, "." in node.name and not node.asname, variable(bound, node)
            elif isinstance(node, ast.Global | ast.Nonlocal):
                yield [variable(name, node) for name in node.names]
            elif isinstance(value, str) and field in ("id", "name", "arg", "rest"):
                yield variable(value, node)
            else:  # a child's own traits follow, since every node is listed
                values = value if isinstance(value, list) else [value]
                yield [type(each).__name__ if isinstance(each, ast.AST) else _text(each) for each in values]

    return [unread, [tree and len(tree.body) for tree in trees], [[*traits(node)] for node in program.nodes]]


def _text(value: object) -> str:
    return hex(value) if type(value) is int else ascii(value)  # Python refuses a very long decimal
