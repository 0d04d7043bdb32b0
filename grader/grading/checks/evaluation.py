"""`eval` and `exec` as checks see them.

Text that stands in the checks' own source runs as usual. Any other may be the check's or the student's, as
`repr(point)` is. So it runs neither freely here, where the answers are, nor in the student's process, where
they could be forged. It gets a confined process of its own or, if it names the student's things, the small
part of Python in `restricted`.
"""

import ast
import builtins
import sys
from collections import ChainMap
from types import CodeType
from typing import Any

from grader.grading.checks import restricted
from grader.grading.checks.bridge import Bridge
from grader.grading.checks.namespace import Namespace
from grader.sandbox.wire.kinds import contents_of


class Evaluator:
    def __init__(self, bridge: Bridge) -> None:
        self.builtins = {"compile": self.compile, "eval": self.eval, "exec": self.exec}
        self._bridge = bridge
        self._constants: set[int] = set()
        self._sources: dict[CodeType, tuple[Any, str]] = {}

    def trust(self, constant: Any) -> None:
        """Trust the strings in the teacher's code. They are known by identity, so an equal copy is not."""
        if type(constant) is str:
            self._constants.add(id(constant))
        elif type(constant) in (CodeType, tuple, frozenset):
            for inner in getattr(constant, "co_consts", constant):
                self.trust(inner)

    def compile(self, source: Any, filename: str, mode: str, *args: Any, **kwargs: Any) -> Any:
        code = builtins.compile(source, filename, mode, *args, **kwargs)
        if isinstance(code, CodeType):
            self._sources[code] = (source, mode)
        return code

    def eval(self, source: Any, /, globals: Any = None, locals: Any = None) -> Any:
        return self._run(source, "eval", globals, locals)

    def exec(self, source: Any, /, globals: Any = None, locals: Any = None) -> None:
        self._run(source, "exec", globals, locals)

    def _run(self, source: Any, mode: str, outer: Any, inner: Any) -> Any:
        caller, text, given = sys._getframe(2), source, inner
        if outer is None:
            outer, inner = caller.f_globals, caller.f_locals if inner is None else inner
        inner = outer if inner is None else inner
        if isinstance(source, CodeType):
            text, mode = self._sources.get(source, (source, mode))
        if id(text) in self._constants:
            return (builtins.eval if mode == "eval" else builtins.exec)(source, outer, inner)
        if not isinstance(text, str | bytes):
            raise self._bridge.unsupported("it runs code that is not given as text")
        text = (
            (str.__str__(text) if isinstance(text, str) else bytes(text)).lstrip()
            if mode == "eval"
            else text[:]
        )
        tree = ast.parse(text, "<string>", mode)
        scope = self._scope(
            tree, ChainMap(inner, outer), given, isinstance(outer.get("__builtins__"), Namespace)
        )
        is_students = any(map(restricted.is_students, contents_of(list(scope.values()))))
        if (is_students or restricted.imports_students(tree, self._bridge)) and restricted.allows(tree):
            value = restricted.run(tree, mode, scope, self._bridge)
        elif is_students:
            raise self._bridge.unsupported(
                "it evaluates text that does more with the student's code than call it"
            )
        else:
            value = self._bridge.session.execute(text, mode, scope)
        if mode != "eval":
            inner.update(scope)
        return value

    def _scope(self, tree: ast.AST, visible: Any, given: Any, is_checks_own: bool) -> dict[str, Any]:
        """What the text names. Of the check's own variables it gets only those that are passed to it."""
        names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
        stored = {name.id for name in names if isinstance(name.ctx, ast.Store)}
        scope = {
            name.id: visible[name.id] for name in names if name.id in visible and name.id != "__builtins__"
        }
        policy = self._bridge.session.context.surroundings.access_policy
        for name, value in list(scope.items()) if is_checks_own else ():
            if not (restricted.is_students(value) or policy.library_name(value) or name in (given or ())):
                if name not in stored:
                    note = f"it evaluates text that names its own `{name}`; pass that to it in a dict"
                    raise self._bridge.unsupported(note)
                del scope[name]
        return scope
