"""Which global names a piece of Python binds, and which it reads."""

import ast
from collections.abc import Iterable, Iterator

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_SCOPES = (*FUNCTIONS, ast.Lambda, ast.ClassDef, *COMPREHENSIONS)


def in_scope(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """These nodes and all in them, but not what is in a function, a class or a comprehension."""
    for node in nodes:
        yield node
        if not isinstance(node, _SCOPES):
            yield from in_scope(ast.iter_child_nodes(node))


def walk(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    return (inner for node in nodes for inner in ast.walk(node))


def last_word(node: ast.AST) -> str:
    """`main` for both `main` and `unittest.main`."""
    return str(getattr(node, "attr", None) or getattr(node, "id", ""))


def compared(nodes: Iterable[ast.AST]) -> set[str]:
    """The names that stand on one side of a comparison, alone or in a list."""
    sides = (
        s for node in walk(nodes) if isinstance(node, ast.Compare) for s in (node.left, *node.comparators)
    )
    return {each.id for side in sides for each in getattr(side, "elts", [side]) if isinstance(each, ast.Name)}


def imported(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def bound(nodes: Iterable[ast.AST]) -> set[str]:
    """The names that they assign, define, import or delete in their own scope."""
    found = set()
    for node in in_scope(nodes):
        match node:
            case ast.Name(name, ast.Store() | ast.Del()) | ast.arg(name):
                found.add(name)
            case ast.alias() if node.name != "*":
                found.add(imported(node))
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                found.add(node.name)
            case ast.ExceptHandler(_, str(name)) | ast.MatchAs(_, str(name)) | ast.MatchStar(str(name)):
                found.add(name)
    return found


def declared(nodes: Iterable[ast.AST]) -> set[str]:
    """The names in `global` statements, at any depth."""
    return {name for each in walk(nodes) if isinstance(each, ast.Global) for name in each.names}


def read(nodes: Iterable[ast.AST]) -> set[str]:
    """The names of their own scope, or of one further out, that they need."""
    found = set()
    for node in in_scope(nodes):
        match node:
            case ast.Name(name, ast.Load() | ast.Del()) | ast.AugAssign(ast.Name(name)):
                found.add(name)
            case _ if isinstance(node, _SCOPES):
                inside = list(ast.iter_child_nodes(node))
                own = set() if isinstance(node, ast.ClassDef) else bound(inside) - declared(inside)
                found |= read(inside) - own
    return found


def read_first(statements: Iterable[ast.stmt]) -> set[str]:
    """The names that the statements read before they have bound them."""
    found, own = set[str](), set[str]()
    for statement in statements:
        if hasattr(statement, "body"):  # a loop's or a function's own names
            own |= bound([statement])
        found |= read([statement]) - own
        own |= bound([statement])
    return found
