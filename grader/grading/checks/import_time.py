"""Tells whether a file of checks does nothing as it is imported but define checks and constants.

Such a file is collected once for the whole class. Any other is collected again for each submission.
"""

import ast
import builtins
from collections.abc import Iterable

from grader.grading.checks.bridge import Bridge

# Calls that only build a value. Names are spelt as they were before `as`.
_CALLS = frozenset(
    {"pytest.fixture", "pytest.param", "pytest.approx", "unittest.skip", "unittest.expectedFailure"}
    | {"range", "list", "tuple", "set", "frozenset", "dict", "float", "staticmethod", "classmethod"}
)
_BASES = frozenset({"unittest.TestCase", "unittest.IsolatedAsyncioTestCase", "object"})
_EXPRESSIONS = (
    ast.Constant, ast.Tuple, ast.List, ast.Set, ast.Dict, ast.Starred, ast.keyword, ast.Subscript, ast.Slice,
    ast.BinOp, ast.UnaryOp, ast.Attribute, ast.operator, ast.unaryop, ast.expr_context,
)  # fmt: skip


def is_inert(tree: ast.Module, bridge: Bridge) -> bool:
    return _Reader(bridge).are_inert(tree.body)


class _Reader:
    def __init__(self, bridge: Bridge) -> None:
        self._bridge = bridge
        self._students: set[str] = set()
        self._known = {name: name for name in vars(builtins) if name not in bridge.setup.redefined}
        """The names that may be read, each with the library's name that it stands for, if it does."""
        self._bound: set[str] = set()

    def are_inert(self, body: list[ast.stmt]) -> bool:
        # The student's names are bound last, so nothing else may share one.
        return all(map(self._is_inert, body)) and self._students.isdisjoint(self._bound)

    def _is_inert(self, statement: ast.stmt) -> bool:
        match statement:
            case ast.Import(aliases):
                for alias in aliases:
                    top = alias.name.partition(".")[0]
                    self._bind(alias.asname or top, alias.name if alias.asname else top, alias.name)
                return True
            case ast.ImportFrom(str(module), aliases, 0):
                for alias in aliases:
                    self._bind(
                        alias.asname or alias.name, f"{module}.{alias.name}", f"{module}.{alias.name}", module
                    )
                return aliases[0].name != "*" or self._bridge.is_students(module)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                annotations = [
                    node.annotation for node in ast.walk(statement.args) if isinstance(node, ast.arg)
                ]
                values = [
                    *statement.args.defaults,
                    *statement.args.kw_defaults,
                    *annotations,
                    statement.returns,
                ]
                is_inert = self._are_constant(values) and all(map(self._is_mark, statement.decorator_list))
                return self._define(statement.name, is_inert and not statement.name.startswith("pytest_"))
            case ast.ClassDef(name, bases, [], body, decorators):
                is_plain = all(self._meaning(base) in _BASES for base in bases) and all(
                    map(self._is_mark, decorators)
                )
                outer = dict(self._known)
                is_inert = is_plain and not any(isinstance(s, ast.Import | ast.ImportFrom) for s in body)
                is_inert, self._known = is_inert and all(map(self._is_inert, body)), outer
                return self._define(name, is_inert)
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
                annotation = getattr(statement, "annotation", None)
                return self._define(
                    name, self._are_constant([value, annotation]) and name != "pytest_plugins"
                )
            case ast.If(ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")]), _, []):
                return True
        return isinstance(statement, ast.Pass) or (
            isinstance(statement, ast.Expr) and self._are_constant([statement.value])
        )

    def _bind(self, name: str, meaning: str, *modules: str) -> None:
        if any(map(self._bridge.is_students, modules)):
            self._students.add(name)
            self._known.pop(name, None)
        else:
            self._define(name, True)
            self._known[name] = meaning

    def _define(self, name: str, is_inert: bool) -> bool:
        self._known[name] = ""
        self._bound.add(name)
        return is_inert

    def _meaning(self, node: ast.expr) -> str:
        if isinstance(node, ast.Attribute):
            return f"{self._meaning(node.value)}.{node.attr}"
        return self._known.get(node.id, "") if isinstance(node, ast.Name) else ""

    def _is_harmless(self, function: ast.expr) -> bool:
        meaning = self._meaning(function)
        return meaning in _CALLS or meaning.startswith("pytest.mark.")

    def _is_mark(self, decorator: ast.expr) -> bool:
        return self._are_constant([decorator]) and self._is_harmless(getattr(decorator, "func", decorator))

    def _are_constant(self, values: Iterable[ast.expr | None]) -> bool:
        """A function or a library's object may be named, but not called, nor given to pytest to call."""
        return all(
            isinstance(node, _EXPRESSIONS)
            or (isinstance(node, ast.Name) and node.id in self._known)
            or (isinstance(node, ast.Call) and self._is_harmless(node.func) and _has_plain_ids(node))
            for value in filter(None, values)
            for node in ast.walk(value)
        )


def _has_plain_ids(call: ast.Call) -> bool:
    return all(
        keyword.arg not in ("ids", None) or isinstance(keyword.value, ast.List | ast.Tuple)
        for keyword in call.keywords
    )
