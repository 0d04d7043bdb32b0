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

from grader.judge.checks.bridge import Bridge, StudentModule
from grader.sandbox.wire.handles import class_of, is_handle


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
        text, mode = (
            self._sources.get(source, (source, mode)) if isinstance(source, CodeType) else (source, mode)
        )
        near = {**caller.f_globals, **caller.f_locals}
        if self._bridge.session is None or self._is_teachers(text):
            run = builtins.eval if mode == "eval" else builtins.exec
            return run(source, *(scopes or (caller.f_globals, caller.f_locals)))
        if not isinstance(text, str | bytes):
            raise self._bridge.unsupported("it runs code that is not given as text")
        text = text.lstrip() if mode == "eval" else text
        if mode == "eval" and _is_arithmetic(text, {**vars(builtins), **(scopes[0] if scopes else near)}):
            return builtins.eval(
                text, *(scopes or (near,))
            )  # often the expected value, so not theirs to give
        if not scopes:  # the student's things and libraries' things, and none of the check's values
            library_name, words = (
                self._bridge.session.host.surroundings.exposure.library_name,
                re.findall(r"\w+", str(text)),
            )
            named = {word: near[word] for word in words if word in near}
            scopes = (
                {
                    k: v
                    for k, v in named.items()
                    if is_handle(v) or type(v) is StudentModule or library_name(v)
                },
            )
        return self._bridge.session.request("execute", text, mode, *scopes)

    def _is_teachers(self, text: Any) -> bool:
        """Whether it is the very object that the checks' source made, and so no text of the student's."""
        return id(text) in self._constants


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


def _is_arithmetic(text: str | bytes, scope: dict[str, Any]) -> bool:
    try:
        names = builtins.compile(text, "<string>", "eval").co_names
    except (SyntaxError, ValueError):
        return True  # it only raises
    is_flat = not re.search(r"\b(lambda|for)\b|:=", str(text))
    return is_flat and all(
        any(scope.get(name, getattr(math, name, None)) is each for each in _MATHEMATICS) and name[0] != "_"
        for name in names
    )


_MATHEMATICS = (
    math,
    abs,
    min,
    max,
    pow,
    round,
    sum,
    *(value for name, value in vars(math).items() if name[0] != "_"),
)
