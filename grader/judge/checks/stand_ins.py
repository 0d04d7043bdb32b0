"""Built-in functions as checks see them.

`type` looks through handles. `eval` and `exec` run text in the student's process unless it stands in the
checks' own source, since it may be the student's: `eval(repr(point))`, or the examples in a docstring.
"""

import builtins
import re
import sys
from types import CodeType, ModuleType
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
    pass


class Evaluator:
    def __init__(self, bridge: Bridge) -> None:
        self._bridge = bridge
        self._sources: dict[CodeType, tuple[Any, str]] = {}
        self.replacements = {"type": Type, "compile": self.compile, "eval": self.eval, "exec": self.exec}

    def equip(self, modules: list[ModuleType]) -> None:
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
        if self._bridge.session is None or any(text is constant for constant in caller.f_code.co_consts):
            return (builtins.eval if mode == "eval" else builtins.exec)(
                source, *(scopes or (caller.f_globals, caller.f_locals))
            )
        if not isinstance(text, str | bytes):
            raise self._bridge.unsupported("it runs code that is not given as text")
        if not scopes:  # the student's own things, and none of the check's values
            words = set(re.findall(r"\w+", str(text)))
            near = {**caller.f_globals, **caller.f_locals}
            scopes = (
                {k: v for k, v in near.items() if k in words and (is_handle(v) or type(v) in _MODULES)},
            )
        return self._bridge.session.request(
            "execute", text.lstrip() if mode == "eval" else text, mode, *scopes
        )


_MODULES = (ModuleType, StudentModule)
