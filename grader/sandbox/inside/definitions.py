"""Picks out what to load of a file whose program has stopped to wait for input above its definitions."""

import ast
from collections.abc import Collection, Iterator
from types import CodeType

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)
_MAKERS = ("int", "float", "str", "list", "tuple", "set", "frozenset", "dict", "range", "len", "round")
_PROGRAM_NAMES = frozenset({"input", "print", "exit", "quit", "__name__"})


def below(path: str, line: int, defined: Collection[str]) -> Iterator[CodeType]:
    """The top-level statements from `line` on that define something, or build the data that those read."""
    with open(path, "rb") as file:
        source = file.read()
    body = ast.parse(source).body
    definitions = [
        node for statement in body for node in ast.walk(statement) if isinstance(node, _DEFINITIONS)
    ]
    variables = _names(ast.Module(body, []), ast.Store)
    # A variable that a definition reads is needed, and so is what that variable is worked out from.
    needed = {name for node in definitions for name in _free(node)} & variables
    chosen = []
    for statement in reversed(body):
        is_import = isinstance(statement, ast.Import | ast.ImportFrom)  # the wait may be in what it imports
        if (statement.lineno > line or (is_import and statement.lineno == line)) and (
            _only_defines(statement) or _builds(statement, needed, defined)
        ):
            chosen.append(statement)
            if not isinstance(statement, _DEFINITIONS):
                needed |= _names(statement, ast.Load) & variables
    futures = [node for node in body if isinstance(node, ast.ImportFrom) and node.module == "__future__"]
    for statement in reversed(chosen):
        yield compile(ast.Module([*futures, statement], []), path, "exec", dont_inherit=True)


def _only_defines(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.If | ast.Try):
        inner = [node for node in ast.iter_child_nodes(statement) if isinstance(node, ast.stmt)]
        return "__name__" not in _names(statement, ast.Load) and all(map(_only_defines, inner))
    return isinstance(statement, _DEFINITIONS)


def _builds(statement: ast.stmt, needed: set[str], defined: Collection[str]) -> bool:
    stored, read = _names(statement, ast.Store), _names(statement, ast.Load)
    nodes = list(ast.walk(statement))
    if read & _PROGRAM_NAMES or any(isinstance(node, ast.While) for node in nodes):
        return False
    if isinstance(statement, ast.Assign | ast.AnnAssign) and stored:
        is_constant = all(ast.unparse(node.func) in _MAKERS for node in nodes if isinstance(node, ast.Call))
        return stored.isdisjoint(defined) and (is_constant or bool(stored & needed))
    changed = {
        node.value.id
        for node in nodes
        if isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.value, ast.Name)
    }
    return bool((stored | changed) & needed)


def _names(node: ast.AST, use: type[ast.expr_context]) -> set[str]:
    return {name.id for name in ast.walk(node) if isinstance(name, ast.Name) and isinstance(name.ctx, use)}


def _free(definition: ast.AST) -> set[str]:
    nodes = list(ast.walk(definition))
    local = _names(definition, ast.Store) | {node.arg for node in nodes if isinstance(node, ast.arg)}
    declared = {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
    return (_names(definition, ast.Load) - local) | declared
