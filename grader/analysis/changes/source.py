"""A file's text beside its tree. Changes are spliced into the text, so all other lines stay as typed."""

import ast
from collections.abc import Iterator
from itertools import accumulate
from typing import TypeVar

from msgspec import Struct

from grader.analysis.syntax import Program

Located = ast.expr | ast.stmt
N = TypeVar("N", bound=ast.AST)
ATOMS = ast.Name | ast.Constant | ast.Call | ast.Attribute | ast.Subscript | ast.List | ast.ListComp


class Change(Struct, frozen=True):
    kind: str
    line: int
    start: int
    end: int
    text: str


Changes = Iterator[Change]


class EditableSource:
    def __init__(self, text: str, tree: ast.Module) -> None:
        self.program = Program(tree)
        self.data = text.encode()  # a tree's columns count bytes
        self.lines = self.data.splitlines(keepends=True)
        self._starts = [0, *accumulate(map(len, self.lines))]
        # Positions inside f-strings differ between Python versions, and annotations do nothing.
        fixed: set[ast.AST | None] = set()
        self.nodes = []
        for node in self.program.nodes:
            parent = self.program.parent.get(node)
            if node in fixed or parent in fixed or isinstance(parent, ast.JoinedStr | ast.pattern):
                fixed.add(node)
                continue
            fixed.update(hint for field in ("annotation", "returns") if (hint := getattr(node, field, None)))
            self.nodes.append(node)

    def every(self, kind: type[N]) -> list[N]:
        return [node for node in self.nodes if isinstance(node, kind)]

    def blocks(self) -> Iterator[tuple[ast.AST, list[ast.stmt]]]:
        for node in self.nodes:
            for field in ("body", "orelse"):
                block = getattr(node, field, None)
                if isinstance(block, list) and block:
                    yield node, block

    def start(self, node: Located) -> int:
        return self._starts[node.lineno - 1] + node.col_offset

    def end(self, node: Located) -> int:
        return self._starts[last_line(node) - 1] + (node.end_col_offset or 0)

    def text(self, node: Located) -> str:
        return self.data[self.start(node) : self.end(node)].decode()

    def operand(self, node: ast.expr) -> str:
        """The text, in brackets where it would otherwise come apart next to an operator."""
        return self.text(node) if isinstance(node, ATOMS) else f"({self.text(node)})"

    def indent(self, node: ast.stmt) -> str | None:
        """What precedes a statement on its line; None if it shares the line with other code."""
        before = self.lines[node.lineno - 1][: node.col_offset]
        return None if before.strip() else before.decode()

    def swap(self, kind: str, node: Located, text: str) -> Change:
        return Change(kind, node.lineno, self.start(node), self.end(node), text)

    def swap_pair(self, kind: str, left: ast.expr, right: ast.expr, first: str, second: str) -> Change:
        """Replace two expressions, and keep what stands between them."""
        between = self.data[self.end(left) : self.start(right)].decode()
        return self.join(kind, left, right, first + between + second)

    def join(self, kind: str, left: ast.expr, right: ast.expr, text: str) -> Change:
        """Replace two expressions, and what stands between them."""
        return Change(kind, left.lineno, self.start(left), self.end(right), text)

    def rename(self, kind: str, node: ast.expr, old: str, new: str) -> Change:
        """Replace the name in which an expression ends."""
        return Change(kind, last_line(node), self.end(node) - len(old.encode()), self.end(node), new)

    def symbol(self, kind: str, left: ast.expr, right: ast.expr, old: str, new: str) -> Changes:
        """Replace the operator that stands between two expressions."""
        at = self.data.find(old.encode(), self.end(left), self.start(right))
        if at >= 0:
            line = last_line(left) + self.data.count(b"\n", self.end(left), at)
            yield Change(
                kind, line, at, at + len(old), f" {new} " if new[0].isalpha() > old[0].isalpha() else new
            )

    def rewrite(self, kind: str, first: int, last: int, text: str, line: int | None = None) -> Change:
        """Replace whole lines."""
        return Change(kind, line or first, self._starts[first - 1], self._starts[last], text)

    def insert(self, kind: str, after: int, text: str, line: int) -> Change:
        return self.rewrite(kind, after + 1, after, text, line)

    def excerpt(self, first: int, last: int, old: str = "", new: str = "") -> str:
        """Whole lines, with the indentation `old` turned into `new`."""
        lines = (line.decode() for line in self.lines[first - 1 : last])
        return "".join(
            new + line[len(old) :] if line.startswith(old) and line.strip() else line for line in lines
        )

    def variables(self, at: Located, most: int = 8) -> list[str]:
        """The variables in sight of a node, those that are set nearest to it first."""
        program, distance = self.program, dict[str, int]()
        scope = program.scope[at]
        scopes = [scope, *(outer for outer in program.around(scope) if outer in program.bindings)]
        for home in scopes:
            for name, binders in program.bindings.get(home, {}).items():
                first = binders[0]
                if isinstance(first, ast.Name | ast.arg) and name not in ("self", "_"):
                    far = 1000 if home is program.tree and scope is not home else 0
                    distance.setdefault(name, far + abs(first.lineno - at.lineno))
        return sorted(distance, key=distance.__getitem__)[:most]

    def apply(self, change: Change) -> str:
        return (self.data[: change.start] + change.text.encode() + self.data[change.end :]).decode()


def last_line(node: Located) -> int:
    return node.end_lineno or node.lineno


def is_call(node: ast.AST | None, *names: str) -> bool:
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in names


def is_filler(node: ast.stmt) -> bool:
    """`pass`, a docstring or `...`."""
    return isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))


def is_empty_literal(node: ast.expr) -> bool:
    match node:
        case ast.List(elts=[]) | ast.Tuple(elts=[]) | ast.Dict(keys=[]):
            return True
        case ast.Call(func=ast.Name(id="list" | "tuple"), args=[]):
            return True
    return isinstance(node, ast.Constant) and (node.value is None or node.value is False or node.value == "")


def working(block: list[ast.stmt]) -> list[ast.stmt]:
    return [statement for statement in block if not is_filler(statement)]
