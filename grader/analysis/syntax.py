"""A student's source as a syntax tree with its scopes. It is read here, and never run."""

import ast
import warnings
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import TypeVar

from grader import cells

MAX_BYTES = 250_000
"""About 7,000 lines. A tree can take several hundred times the memory of its source."""

Function = ast.FunctionDef | ast.AsyncFunctionDef
Loop = ast.For | ast.While
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
Scope = ast.Module | ast.ClassDef | Function | ast.Lambda | Comprehension
N = TypeVar("N", bound=ast.AST)


class TooComplex(Exception):
    """The source is too long or too deeply nested to be read in the trusted process."""


def parse(source: str | bytes) -> ast.Module | None:
    """The tree, or None where Python would refuse the source too. Of a notebook, the readable cells."""
    if len(source) > MAX_BYTES:
        raise TooComplex
    is_exported = "get_ipython" in source if isinstance(source, str) else b"get_ipython" in source
    if not ((notebook := cells.split(source)) or is_exported):
        return _parse(source)
    from grader.analysis import magics

    try:
        if not notebook:
            return magics.unwrapped(tree, _parse) if (tree := _parse(source)) else None
        trees = ((magics.tree(cell.source, _parse), cell.line - 1) for cell in notebook)
        return ast.Module([s for each, by in trees if each for s in ast.increment_lineno(each, by).body], [])
    except RecursionError as error:
        raise TooComplex from error


def _parse(source: str | bytes) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, LookupError):
        return None
    except (RecursionError, MemoryError) as error:
        raise TooComplex from error


def tree_of(source: str | bytes) -> ast.Module:
    """An empty tree stands in for a source that cannot be read."""
    try:
        return parse(source) or ast.Module([], [])
    except TooComplex:
        return ast.Module([], [])


def faults(source: str) -> int:
    """How many of a notebook's cells do not compile; for a file, 1 or 0.

    That is stricter than `parse`, which lets a `break` outside a loop through.
    """
    notebook = cells.split(source)
    return sum(not _cell_compiles(cell.source) for cell in notebook) if notebook else not compiles(source)


@lru_cache(maxsize=512)
def _cell_compiles(source: str) -> bool:
    from grader.analysis import magics

    with suppress(TooComplex, RecursionError):
        return (tree := magics.tree(source, _parse)) is not None and compiles(
            tree, ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        )
    return False


def compiles(source: str | bytes | ast.Module, flags: int = 0) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(source, "<edited>", "exec", flags, dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


class Program:
    """One file's tree, indexed. Nothing here recurses, so nesting cannot exhaust the stack."""

    def __init__(self, tree: ast.Module) -> None:
        self.tree = tree
        self.nodes: list[ast.AST] = []
        """Every node, a parent before its children."""
        self.parent: dict[ast.AST, ast.AST] = {}
        self.scope: dict[ast.AST, Scope] = {}
        """The scope in which each node is evaluated."""
        self.bindings: dict[Scope, dict[str, list[ast.AST]]] = {tree: {}}
        """For each scope and name, the nodes that bind or delete it."""
        self._declared: dict[tuple[Scope, str], ast.Global | ast.Nonlocal] = {}
        pending: list[tuple[ast.AST, Scope]] = [(tree, tree)]
        while pending:
            node, scope = pending.pop()
            self.nodes.append(node)
            self.scope[node] = scope
            self._bind(node, scope)
            for child in reversed(list(ast.iter_child_nodes(node))):
                if child._fields or child._attributes:  # operators and contexts are shared between nodes
                    self.parent[child] = node
                    pending.append((child, self._scope_of(child, node, scope)))

    def _scope_of(self, child: ast.AST, node: ast.AST, scope: Scope) -> Scope:
        if isinstance(node, Function | ast.ClassDef):
            return node if isinstance(child, ast.stmt) else scope
        if isinstance(node, ast.Lambda):
            return node if child is node.body else scope
        if isinstance(node, Comprehension):
            return node
        if isinstance(node, ast.comprehension) and isinstance(scope, Comprehension):
            return self.scope[scope] if child is scope.generators[0].iter else scope
        return scope

    def _bind(self, node: ast.AST, scope: Scope) -> None:
        match node:
            case ast.Name(id=name, ctx=ast.Store() | ast.Del()):
                parent = self.parent[node]
                if isinstance(parent, ast.AnnAssign) and parent.value is None and scope is self.tree:
                    return
                while isinstance(parent, ast.NamedExpr) and isinstance(scope, Comprehension):
                    scope = self.scope[scope]
            case ast.arg(arg=name):
                function = self.parent[self.parent[node]]
                assert isinstance(function, Function | ast.Lambda)
                scope = function
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name):
                pass
            case ast.alias():
                name = node.asname or node.name.partition(".")[0]
            case ast.ExceptHandler(name=str(name)) | ast.MatchAs(name=str(name)):
                pass
            case ast.MatchStar(name=str(name)) | ast.MatchMapping(rest=str(name)):
                pass
            case ast.Global() | ast.Nonlocal():
                self._declared |= {(scope, name): node for name in node.names}
                return
            case _:
                return
        declared = self._declared.get((scope, name))
        if not isinstance(declared, ast.Nonlocal):
            self.bindings.setdefault(self.tree if declared else scope, {}).setdefault(name, []).append(node)

    def home(self, name: str, at: ast.AST) -> Scope | None:
        """The scope whose variable `name` is meant at a node. None for a builtin or an unknown name."""
        scope = first = self.scope[at]
        while scope is not self.tree and not isinstance(self._declared.get((scope, name)), ast.Global):
            visible = scope is first or not isinstance(scope, ast.ClassDef)
            if visible and name in self.bindings.get(scope, ()):
                return scope
            scope = self.scope[scope]
        return self.tree if name in self.bindings[self.tree] else None

    def binders(self, name: ast.Name) -> list[ast.AST]:
        home = self.home(name.id, name)
        return self.bindings[home][name.id] if home else []

    def assigned(self, binder: ast.AST) -> ast.expr | None:
        """The expression that a plain assignment gives to this target."""
        match self.parent[binder]:
            case ast.Assign(value=value) | ast.AnnAssign(value=value) | ast.NamedExpr(value=value):
                return value
        return None

    def values(self, name: ast.Name) -> list[ast.expr]:
        """The expressions that plain assignments give to a variable."""
        return [value for binder in self.binders(name) if (value := self.assigned(binder))]

    def definition(self, name: ast.Name) -> Function | None:
        """The last `def` of a name."""
        return next((binder for binder in self.binders(name)[::-1] if isinstance(binder, Function)), None)

    def around(self, node: ast.AST) -> Iterator[ast.AST]:
        """What encloses a node, innermost first."""
        while node in self.parent:
            node = self.parent[node]
            yield node

    def statement(self, node: ast.AST) -> ast.stmt:
        if isinstance(node, ast.stmt):
            return node
        return next(outer for outer in self.around(node) if isinstance(outer, ast.stmt))

    def following(self, statement: ast.stmt) -> list[ast.stmt]:
        """The rest of a statement's block."""
        block, index = self.places[statement]
        return block[index + 1 :]

    @cached_property
    def places(self) -> dict[ast.AST, tuple[list[ast.stmt], int]]:
        """Each statement's block, and its index there."""
        fields = (
            field for node in self.nodes for _, field in ast.iter_fields(node) if isinstance(field, list)
        )
        return {s: (block, n) for block in fields for n, s in enumerate(block) if isinstance(s, ast.stmt)}

    def function(self, node: ast.AST) -> Function | None:
        return next((outer for outer in self.around(node) if isinstance(outer, Function)), None)

    def called(self, node: ast.AST) -> bool:
        parent = self.parent.get(node)
        return isinstance(parent, ast.Call) and parent.func is node

    def every(self, kind: type[N]) -> list[N]:
        return [node for node in self.nodes if isinstance(node, kind)]
