"""The line on which the student's code raised, with the values that it held."""

import ast
from typing import Any, TypeVar

from grader.analysis.idioms import changes_in_place
from grader.analysis.syntax import Function
from grader.diagnosis.attempt import Attempt, code, expression, own_nodes, value_of
from grader.sandbox.trouble import Frame, Raised

N = TypeVar("N", bound=ast.expr)
Explanation = tuple[str, dict[str, Any]]
"""The name of a problem, and the facts that its wording needs."""


class ErrorSite:
    def __init__(self, attempt: Attempt, raised: Raised, frame: Frame) -> None:
        self.attempt, self.raised, self.frame = attempt, raised, frame
        self.message = raised.message[:500]
        self.program = attempt.program(frame.file)
        self.nodes = [n for n in self.program.nodes if isinstance(n, ast.expr) and n.lineno == frame.line]

    def every(self, kind: type[N]) -> list[N]:
        return [node for node in self.nodes if isinstance(node, kind)]

    def value(self, node: ast.expr | None) -> Any:
        """What a simple expression came to, worked out from the values in the frame; else `...`."""
        match node:
            case ast.Name(id=name):
                return value_of(expression(self.frame.values.get(name, "")))
            case ast.BinOp(op=ast.Add() | ast.Sub()):
                left, right = self.value(node.left), self.value(node.right)
                if type(left) is type(right) is int:
                    return left + right if isinstance(node.op, ast.Add) else left - right
            case ast.Call(func=ast.Name(id="len"), args=[inner]):
                if isinstance(items := self.value(inner), list | tuple | str | dict | set):
                    return len(items)
            case ast.Subscript():
                items, index = self.value(node.value), self.value(node.slice)
                if isinstance(items, list | tuple | str) and type(index) is int:
                    return items[index] if -len(items) <= index < len(items) else ...
            case _:
                return value_of(node)
        return ...

    def of_type(self, nodes: list[ast.expr], name: str) -> ast.expr | None:
        """Which of these expressions is of the type that the error names."""
        values = {node: self.value(node) for node in nodes}
        known = [node for node, value in values.items() if type(value).__name__ == name]
        unknown = [node for node, value in values.items() if value is ...]
        return known[0] if known else unknown[0] if len(unknown) == 1 else None

    def loop_item(self, node: ast.expr | None) -> ast.For | None:
        """The loop that hands this variable the items of a collection, and not positions."""
        for outer in self.program.around(node) if isinstance(node, ast.Name) else ():
            if isinstance(outer, ast.For) and node and code(outer.target) == code(node):
                return outer if isinstance(outer.iter, ast.Name) else None
        return None

    def none(self) -> Explanation:
        """Where a None that the line tripped over came from."""
        names = [name for name in self.every(ast.Name) if self.frame.values.get(name.id) == "None"]
        stored = [(name.id, value) for name in names for value in self.program.values(name)]
        used = [call for call in self.every(ast.Call) if not isinstance(self.program.parent[call], ast.Expr)]
        for name, node in [*stored, *((None, call) for call in used)]:
            match node:
                case ast.Call(ast.Attribute(attr=method)) if changes_in_place(node):
                    return "none_in_place", {"method": method, "source": node.lineno, "name": name}
                case ast.Call(ast.Name() as callee):
                    own = self.program.definition(callee)
                    if may_return_nothing(own) if own else callee.id == "print":
                        return "none_returned", {"callee": callee.id, "source": node.lineno, "name": name}
        return "none", {"name": names[0].id if names else None}


def leaves(block: list[ast.stmt]) -> bool:
    """Whether every way through a block ends in `return` or `raise`."""
    for statement in block:
        match statement:
            case ast.Return() | ast.Raise():
                return True
            case ast.If() if leaves(statement.body) and leaves(statement.orelse):
                return True
            case ast.With() if leaves(statement.body):
                return True
            case ast.Try() if all(leaves(part.body) for part in statement.handlers):
                if leaves(statement.body + statement.orelse):
                    return True
            case ast.While(test=ast.Constant(value=True)):
                if not any(isinstance(node, ast.Break) for node in own_nodes(statement)):
                    return True
    return False


def may_return_nothing(function: Function) -> bool:
    nodes = list(own_nodes(function))
    if any(isinstance(node, ast.Yield | ast.YieldFrom) for node in nodes):
        return False
    return not leaves(function.body) or any(isinstance(n, ast.Return) and not n.value for n in nodes)
