"""The built-in names of a teacher's module, and the names that it imports from the student's."""

import builtins
import re
import sys
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

from grader.grading.checks import process_state
from grader.grading.checks.bridge import Bridge
from grader.sandbox.trouble import Trouble
from grader.sandbox.wire.handles import class_of
from grader.sandbox.wire.kinds import contents_of

Imports = tuple[tuple[str, str], ...]
"""Each name that a statement imports, and what it is called here."""

_BUILTINS = vars(builtins)
# By `from ID import *` these would steer pytest.
_NOT_BY_STAR = re.compile(r"__|pytest|(?i:(set_?up|tear_?down)_?(module|function)?$)")


class _LikeType(type):
    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        if cls is not Type:
            return super().__call__(*args, **kwargs)  # a check's own metaclass
        if len(args) == 3:  # Python would take the class's module from this frame
            args = (*args[:2], {"__module__": sys._getframe(1).f_globals.get("__name__"), **args[2]})
        found = class_of(args[0]) if len(args) == 1 else type(*args, **kwargs)
        return Type if found is type else found

    def __grader_resolve__(cls) -> type:
        return type if cls is Type else cls

    def __instancecheck__(cls, value: Any) -> bool:
        return isinstance(value, type) if cls is Type else super().__instancecheck__(value)

    def __subclasscheck__(cls, kind: type) -> bool:
        return issubclass(kind, type) if cls is Type else super().__subclasscheck__(kind)


class Type(type, metaclass=_LikeType):
    """Replaces `type` in the checks. For a handle, it gives the class of the real object."""

    def __class_getitem__(cls, kind: Any) -> Any:
        return type[kind]


Type.__name__ = Type.__qualname__ = "type"


class Namespace(dict[str, Any]):
    """A module's `__builtins__`, where Python looks for each name that the module lacks.

    A name that the student has not defined is left unbound, so exactly the checks that read it fail.
    """

    def __init__(self, bridge: Bridge, module_names: dict[str, Any], words: frozenset[str]) -> None:
        """`words` are those of the teacher's files."""
        # Python looks these up without calling `__missing__`.
        super().__init__(
            {name: _BUILTINS[name] for name in ("__build_class__", "getattr", "iter", "reversed")}
        )
        self.update(type=Type, __import__=self._import, __import_students__=self._import_students)
        self.module_names = module_names
        self.has_starred = False
        self.stand_ins: dict[int, tuple[object, str]] = {}
        """The placeholder and the name, by the placeholder's id, for each missing name read at import."""
        self._bridge = bridge
        self._words = words
        self.absent: dict[str, str] = {}
        self._waiting: list[tuple[str, Imports]] = []

    def __missing__(self, name: str) -> Any:
        if name not in self.absent:
            return _BUILTINS[name]
        if self._bridge.in_check:
            self._bridge.session.record.failed(Trouble("missing", self.absent[name]))
            raise KeyError(name)  # which Python turns into a NameError
        stand_in = object()
        self.stand_ins[id(stand_in)] = stand_in, self.absent[name]
        return stand_in

    def bind(self) -> None:
        """Carry out the imports that had to wait until there was a submission."""
        for module, imports in self._waiting:
            self._import_students(module, imports)

    def unbind_stand_ins(self, missing: dict[int, str]) -> Iterator[int]:
        """Unbind each variable that holds a placeholder for a missing name. Yields the placeholders' ids."""
        for name, value in list(self.module_names.items()):
            if name[:2] != "__" and (found := stand_ins_in(value, missing)):
                del self.module_names[name]
                self.absent[name] = missing[found[0]]
                yield from found

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> Any:
        is_students = not level and self._bridge.is_students(name)
        if is_students and fromlist == ("*",):
            return SimpleNamespace(**self._exports(name))
        if is_students and self._bridge.has_standard_name(name):
            return self._bridge.main_module
        module = builtins.__import__(name, globals, locals, fromlist, level)
        process_state.watch_libraries(self._bridge.unsupported)
        return module

    def _import_students(self, module: str, imports: Imports) -> None:
        """What an import of the student's module at the top of the file is rewritten to."""
        self._bridge.module(module)
        if self._bridge.loading is None:
            self._waiting.append((module, imports))
            return
        self._bridge.handle(module)
        for name, called in imports:
            if name == "*":
                self.module_names.update(self._exports(module))
                continue
            try:
                self.module_names[called] = self._bridge.attribute(module, name)
            except AttributeError:
                self.absent[called] = name

    def _exports(self, module: str) -> dict[str, Any]:
        """The student's names, but none that would replace something the checks rely on."""
        self.has_starred = True
        self._bridge.module(module)
        handle, redefined = self._bridge.handle(module), self._bridge.setup.redefined
        names = self._bridge.session.request("exports", handle, " ".join(self._words))
        return {
            name: getattr(handle, name)
            for name in (names if type(names) is tuple else ())
            if type(name) is str
            and not (_NOT_BY_STAR.match(name) or name in self.module_names)
            and (name in redefined or name not in _BUILTINS)
        }


def stand_ins_in(value: Any, missing: dict[int, str]) -> list[int]:
    return [id(each) for each in (value, *contents_of(value)) if id(each) in missing]
