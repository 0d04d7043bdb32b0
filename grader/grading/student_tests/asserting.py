"""Which of the student's tests assert something, by their source.

It matters only where a test ends with an error. An assertion that fails is its own proof.
"""

import ast
import re
from collections.abc import Iterator

from grader.analysis.syntax import tree_of
from grader.course.model import Files
from grader.grading.student_tests.run import Test

_CHECKING = re.compile(r"_*assert|fail|exit$|raises$|warns$|deprecated_call$|Raises", re.ASCII)
_AROUND_EACH_TEST = re.compile(r"(?i)(async)?(setup|teardown)")
_BRANCHES = ast.If | ast.Try | ast.For | ast.While | ast.With | ast.Match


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
        self._around = any(map(_AROUND_EACH_TEST.match, self._asserting))

    def __call__(self, test: Test) -> bool:
        """Whether the test asserts something.

        If its function is not found, any assertion in the files counts.
        """
        if not test.uses or test.uses[0] not in self._defined:
            return self._any
        return self._around or not self._asserting.isdisjoint(test.uses)


def _definitions(tree: ast.Module) -> list[tuple[str, ast.AST]]:
    found: list[tuple[str, ast.AST]] = []
    for node in ast.walk(tree):
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                found += [(name, node) for name in (node.name, *_fixture_names(node.decorator_list))]
            case ast.alias(asname=str(name)):
                found.append((name, node))
            case ast.Assign(targets, value):
                found += [(_name(target), value) for target in targets]
            case ast.AnnAssign(target, _, ast.expr() as value) | ast.AugAssign(target, _, value):
                found.append((_name(target), value))
    return [(name, node) for name, node in found if name]


def _fixture_names(decorators: list[ast.expr]) -> Iterator[str]:
    for node in (node for decorator in decorators for node in ast.walk(decorator)):
        match node:
            case ast.keyword("name", ast.Constant(str(name))):
                yield name


def _name(node: ast.AST) -> str:
    match node:
        case ast.Name(name) | ast.Attribute(attr=name) | ast.alias(name) | ast.arg(name):
            return name
        case ast.keyword(str(name)):  # `xfail(raises=ValueError)`
            return name
    return ""


def _asserts(root: ast.AST) -> bool:
    """`assert 1 == 1` asserts nothing. In a branch, `assert 1 == 0` says that the branch is not taken."""
    pending = [(root, False)]
    for node, in_branch in pending:
        match node:
            case ast.Raise():
                return True
            case ast.Assert(ast.Constant(value)) | ast.Call(
                ast.Attribute(attr="assertTrue"), [ast.Constant(value), *_]
            ):
                if not value:
                    return True
            case ast.Assert(test):
                if in_branch or _names_something(test):
                    return True
            case ast.Call(ast.Attribute(attr=name), args, []) if re.match("assert[A-Z]", name):
                if in_branch or any(map(_names_something, args)):
                    return True
            case _ if _CHECKING.match(_name(node)):
                return True
            case _:
                in_branch |= isinstance(node, _BRANCHES)
                pending += [(child, in_branch) for child in ast.iter_child_nodes(node)]
    return False


def _names_something(node: ast.AST) -> bool:
    return any(isinstance(each, ast.Name) for each in ast.walk(node))
