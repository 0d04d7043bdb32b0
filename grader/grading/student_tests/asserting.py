"""Which of the student's tests assert something, by their source."""

import ast
import re

from grader.analysis.syntax import tree_of
from grader.course.model import Files
from grader.grading.student_tests.run import Test

_CHECKING = re.compile(r"_*assert|fail|raises$|warns$|deprecated_call$|Raises", re.ASCII)


class Assertions:
    """A function asserts if it, or anything of the student's that it names, holds an assertion."""

    def __init__(self, files: Files) -> None:
        named: dict[str, set[str]] = {}
        self._asserting: set[str] = set()
        self._any = False
        for tree in (tree_of(text) for name, text in files.items() if name.endswith(".py")):
            self._any |= _asserts(tree)
            for name, node in _definitions(tree):
                named.setdefault(name, set()).update(map(_name, ast.walk(node)))
                self._asserting.update([name] if _asserts(node) else ())
        self._defined = set(named)
        users: dict[str, list[str]] = {}
        for name, used in named.items():
            for each in used:
                users.setdefault(each, []).append(name)
        pending = list(self._asserting)
        for name in pending:
            pending += [user for user in users.pop(name, ()) if user not in self._asserting]
            self._asserting.add(name)

    def __call__(self, test: Test) -> bool:
        """Where the test's function cannot be found, an assertion anywhere will do."""
        if not test.uses or test.uses[0] not in self._defined:
            return self._any
        return not self._asserting.isdisjoint(test.uses)


def _definitions(tree: ast.Module) -> list[tuple[str, ast.AST]]:
    found: list[tuple[str, ast.AST]] = []
    for node in ast.walk(tree):
        match node:
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.alias(asname=str(name)):
                found.append((name, node))
            case ast.Module(body) | ast.ClassDef(body=body):
                assigned = (each for each in body if isinstance(each, ast.Assign))
                found += [(_name(target), each.value) for each in assigned for target in each.targets]
    return [(name, node) for name, node in found if name]


def _name(node: ast.AST) -> str:
    match node:
        case ast.Name(name) | ast.Attribute(attr=name) | ast.alias(name) | ast.arg(name):
            return name
    return ""


def _asserts(root: ast.AST) -> bool:
    """`assert True` and `self.assertEqual(1, 1)` assert nothing."""
    idle = set()
    for node in ast.walk(root):
        match node:
            case ast.Assert(ast.Constant(value)) if not value:
                return True
            case ast.Assert(test) if _names_something(test):
                return True
            case ast.Raise():
                return True
            case ast.Call(ast.Attribute(attr=name) as method, args, []) if re.match("assert[A-Z]", name):
                idle.update([] if any(map(_names_something, args)) else [method])
            case _ if node not in idle and _CHECKING.match(_name(node)):
                return True
    return False


def _names_something(node: ast.AST) -> bool:
    return any(isinstance(each, ast.Name) for each in ast.walk(node))
