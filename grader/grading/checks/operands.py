"""Keeps the two values of a comparison that failed, and works out which of them is the student's."""

import ast
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from operator import eq, is_
from traceback import walk_tb
from types import FrameType, MethodType
from typing import Any, NamedTuple

from grader.sandbox.inside.tables import kind_of, library_of
from grader.sandbox.wire.handles import is_handle

_COMPARES = re.compile(r"equals|isclose|(assert_)?allclose|array_equal|assert_\w*equal")
_LIBRARIES = ("math", "numpy", "pandas")
_FIXTURES = ("student", "figures")
_PLAIN = ("len", "list", "set", "sorted", "round", "sum", "min", "max", "float", "int", "tuple")


class Operands(NamedTuple):
    actual: Any
    expected: Any
    subject: str = ""
    """How `actual` was reached from a variable of the student's, such as `len(rows)`."""
    accepts: Callable[[Any], bool] = lambda _: False
    """Makes the same comparison with another value in place of `actual`."""
    message: str = ""
    """What the teacher gave a library's assertion to say."""
    frame: FrameType | None = None
    has_raised: bool = False
    """The comparison raised the error itself, as `assert_frame_equal` does."""


class Comparisons:
    """Carries out the rewritten comparisons, and remembers the last one if it failed."""

    def __init__(self) -> None:
        self.last: Operands | None = None

    def builtins(self) -> dict[str, Any]:
        return {"__compare__": self._compare, "__watch__": self._watch}

    def behind(self, error: BaseException) -> Operands | None:
        """The comparison that raised this error, or whose `assert` did."""
        if (last := self.last) is None:
            return None
        places = list(walk_tb(error.__traceback__))
        is_asserted = type(error) is AssertionError and places[-1][0] is last.frame
        is_inside = any(frame.f_globals is globals() for frame, _ in places)
        return last._replace(has_raised=is_inside) if is_asserted or is_inside else None

    def _compare(self, how: str, side: int, subject: str, left: Any, right: Any) -> Any:
        compare = is_ if how == "is" else eq
        return self._run(compare, side, subject, how != "all", left, right)

    def _watch(self, function: Any, side: int, subject: str) -> Any:
        """Wrap a comparing function if it is a library's. Any other may do more than compare."""
        if is_handle(function):
            return function
        if type(function) is MethodType and kind_of(function.__self__):
            return partial(self._run, function.__func__, side, subject, False, function.__self__)
        is_known = str(getattr(function, "__module__", "")).partition(".")[0] in _LIBRARIES
        return partial(self._run, function, side, subject, False) if is_known else function

    def _run(self, function: Any, side: int, subject: str, as_bool: bool, /, *args: Any, **named: Any) -> Any:
        frame = sys._getframe(1)
        frame = frame.f_back if frame.f_back and frame.f_globals is globals() else frame
        truth: Callable[[Any], bool] = bool if as_bool else _holds

        def accepts(value: Any) -> bool:
            with suppress(Exception):
                return truth(function(*args[:side], value, *args[side + 1 :], **named))
            return False

        holds = False
        try:
            result = function(*args, **named)
            holds = truth(result)
            return holds if as_bool else result
        finally:
            self.last = None
            if not holds and len(args) > 1:
                message = str(named.get("err_msg", ""))
                self.last = Operands(args[side], args[1 - side], subject, accepts, message, frame)


def _holds(result: Any) -> bool:
    """Whether a comparison held. An asserting function returns None, and tables compare to a table."""
    if is_handle(result) or library_of(result) not in _LIBRARIES:
        return result is not False
    with suppress(Exception):
        return bool(result.all(axis=None))
    return False


def rewrite(tree: ast.Module, is_students: Callable[[str], bool]) -> None:
    """Route the comparisons that checks assert through `Comparisons`. `is_students` takes a module name."""
    given: set[str] = set(_FIXTURES)
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            modules = ((alias, getattr(node, "module", None) or alias.name) for alias in node.names)
            given.update(alias.asname or alias.name for alias, module in modules if is_students(module))
    for scope in tree.body:
        for inner in scope.body if isinstance(scope, ast.ClassDef) else [scope]:
            _Rewriter(given).visit(inner)


class _Rewriter(ast.NodeVisitor):
    """Goes through one function in order, and follows which names hold something of the student's."""

    def __init__(self, given: set[str]) -> None:
        self._given, self._derived = given, set(given)

    def visit_Assign(self, node: ast.Assign) -> None:
        names = {name for target in node.targets for name in _names(target)}
        self._derived = self._derived | names if _names(node.value) & self._derived else self._derived - names

    def visit_Assert(self, node: ast.Assert) -> None:
        node.test = self._test(node.test)

    def visit_Expr(self, node: ast.Expr) -> None:
        if isinstance(node.value, ast.Call) and _name(node.value.func).startswith("assert_"):
            self._test(node.value)

    def _test(self, test: ast.expr, within_all: bool = False) -> ast.expr:
        match test:
            case ast.BoolOp(ast.And(), values):
                test.values = [self._test(value) for value in values]
            case ast.Compare(left, [ast.Eq() | ast.Is() as operator], [right]):
                how = "is" if isinstance(operator, ast.Is) else "all" if within_all else "=="
                return _call(test, "__compare__", ast.Constant(how), *self._sides(left, right), left, right)
            case ast.Call(ast.Attribute(attr="all") as method, []):
                method.value = self._test(method.value, within_all=True)
            case ast.Call(function, [inner]) if _name(function) == "all":
                test.args = [self._test(inner, within_all=True)]
            case ast.Call(function, args) if _COMPARES.fullmatch(name := _name(function)):
                is_method = name == "equals" and isinstance(function, ast.Attribute)
                if len(operands := [function.value, *args] if is_method else args) > 1:  # type: ignore[attr-defined]
                    test.func = _call(test, "__watch__", function, *self._sides(*operands[:2]))
        return test

    def _sides(self, left: ast.expr, right: ast.expr) -> tuple[ast.Constant, ast.Constant]:
        """Which operand is the student's, and its text. By custom it is the first."""
        side = int(bool(_names(right) & self._derived) and not _names(left) & self._derived)
        names = _names(operand := (left, right)[side])
        is_path = names & self._given and names <= {*self._given, *_PLAIN}
        text = re.sub(r"\bstudent\.", "", ast.unparse(operand)) if is_path else ""
        return ast.Constant(side), ast.Constant(text if len(text) <= 80 else "")


def _names(node: ast.AST) -> set[str]:
    return {inner.id for inner in ast.walk(node) if isinstance(inner, ast.Name)}


def _name(function: ast.expr) -> str:
    return getattr(function, "attr", None) or getattr(function, "id", "")


def _call(place: ast.expr, name: str, *arguments: ast.expr) -> ast.Call:
    return ast.copy_location(ast.Call(ast.Name(name, ast.Load()), list(arguments), []), place)
