"""Built-in functions as checks see them.

`type` looks through handles. `eval` and `exec` run text in the student's process unless it stands in the
checks' own source, since it may be the student's: `eval(repr(point))`, or the examples in a docstring.
"""

import builtins
import math
import re
import sys
from types import CodeType, FunctionType, ModuleType
from typing import Any

from grader.grading.checks.bridge import Bridge
from grader.grading.checks.imported import StudentModule
from grader.sandbox.access_policy import AccessPolicy
from grader.sandbox.wire.handles import class_of, is_handle

_MATHEMATICS = (math, abs, round, *(value for name, value in vars(math).items() if name[0] != "_"))


class _LikeType(type):
    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        if cls is not Type:
            return super().__call__(*args, **kwargs)  # a check's own metaclass
        found = class_of(args[0]) if len(args) == 1 else type(*args, **kwargs)
        return Type if found is type else found

    def __grader_resolve__(cls) -> type:
        return type if cls is Type else cls

    def __instancecheck__(cls, value: Any) -> bool:
        return isinstance(value, type) if cls is Type else super().__instancecheck__(value)

    def __subclasscheck__(cls, kind: type) -> bool:
        return issubclass(kind, type) if cls is Type else super().__subclasscheck__(kind)


class Type(type, metaclass=_LikeType):
    def __class_getitem__(cls, kind: Any) -> Any:
        return type[kind]


Type.__name__ = Type.__qualname__ = "type"


class Evaluator:
    def __init__(self, bridge: Bridge) -> None:
        self._bridge = bridge
        self._constants: dict[int, str] = {}
        self._sources: dict[CodeType, tuple[Any, str]] = {}
        self.replacements = {"type": Type, "compile": self.compile, "eval": self.eval, "exec": self.exec}

    def equip(self, modules: list[ModuleType], is_untouched: bool) -> None:
        """`is_untouched` says that nothing of a student's can be among the modules' globals yet."""
        self._constants = _texts_in(modules, is_untouched)
        for module in modules:
            for name, replacement in self.replacements.items():
                vars(module).setdefault(name, replacement)
        if "doctest" in sys.modules:
            vars(sys.modules["doctest"]).update(compile=self.compile, exec=self.exec)

    def compile(self, source: Any, filename: str, mode: str, *args: Any, **kwargs: Any) -> Any:
        code = builtins.compile(source, filename, mode, *args, **kwargs)
        if isinstance(code, CodeType):
            self._sources[code] = (source, mode)
        return code

    def eval(self, source: Any, *scopes: Any) -> Any:
        return self._run(source, "eval", scopes)

    def exec(self, source: Any, *scopes: Any) -> None:
        self._run(source, "exec", scopes)

    def _run(self, source: Any, mode: str, scopes: tuple[Any, ...]) -> Any:
        caller = sys._getframe(2)
        text = source
        if isinstance(source, CodeType):
            text, mode = self._sources.get(source, (source, mode))
        near = {**caller.f_globals, **caller.f_locals}
        is_sum = mode == "eval" and _is_arithmetic(text, scopes[0] if scopes else near)
        # By identity, so that it is the checks' own text. A sum is often the expected value itself.
        if self._bridge.session is None or id(text) in self._constants or is_sum:
            run = builtins.eval if mode == "eval" else builtins.exec
            return run(source, *(scopes or (caller.f_globals, caller.f_locals)))
        if not isinstance(text, str | bytes):
            raise self._bridge.unsupported("it runs code that is not given as text")
        session = self._bridge.session
        scopes = scopes or (_safe_to_show(near, str(text), session.host.surroundings.access_policy),)
        return session.request("execute", text.lstrip() if mode == "eval" else text, mode, *scopes)


def _safe_to_show(scope: dict[str, Any], text: str, access_policy: AccessPolicy) -> dict[str, Any]:
    """The student's things and libraries' things that the text names, and none of the check's values."""
    named = ((word, scope[word]) for word in re.findall(r"\w+", text) if word in scope)
    return {
        k: v for k, v in named if is_handle(v) or type(v) is StudentModule or access_policy.library_name(v)
    }


def _texts_in(modules: list[ModuleType], with_data: bool) -> dict[int, str]:
    pending: list[Any] = [
        value
        for module in modules
        for name, value in vars(module).items()
        if name[:2] != "__" and (with_data or type(value) in (FunctionType, type))
    ]
    seen, texts, teachers = set(), {}, {module.__name__ for module in modules}
    for each in pending:
        if type(each) is str:
            texts[id(each)] = each
        elif id(each) not in seen:  # `pending` keeps it alive
            seen.add(id(each))
            if type(each) in (list, tuple, dict, set):
                pending += each.items() if type(each) is dict else each
            elif type(each) is CodeType:
                pending += each.co_consts
            elif type(each) is FunctionType and str(each.__module__) in teachers:
                marks = vars(each).get("pytestmark", ()) if with_data else ()
                pending += [each.__code__, *(mark.args for mark in marks)]
            elif type(each) is type and each.__module__ in teachers:
                pending += vars(each).values()
    return texts


def _is_arithmetic(text: Any, scope: dict[str, Any]) -> bool:
    """Numbers, operators and `math`: nothing that could reach a value, or build a huge one at once."""
    if type(text) is not str or re.search(r"[^\w\s.+*/%()=!>-]|\b(lambda|for)\b", text):
        return False
    known = vars(math) | vars(builtins) | scope
    names = re.findall(r"(?<![\w])[^\W\d]\w*", text)
    return all(any(known.get(name) is each for each in _MATHEMATICS) for name in names)
