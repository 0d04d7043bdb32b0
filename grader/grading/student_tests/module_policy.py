"""What the student's tests may do with the module and its objects: use them, but not look at their code."""

import inspect
from collections.abc import Callable
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any

from grader.sandbox.access_policy import AccessPolicy
from grader.sandbox.wire.handles import ALWAYS, SPECIAL, is_handle

_OF_MODULES = ("__doc__", "__all__", "__version__", "__file__")
_ALSO_READ = ("__func__", "__members__", "__dataclass_params__", "cache_clear", "cache_info")
_DEFAULTS = ("__defaults__", "__kwdefaults__")  # the signature has them, as the right version does
_CALL_FLAGS = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


class ModulePolicy(AccessPolicy):
    def __init__(self, folder: str) -> None:
        super().__init__(folder)
        self.hidden: dict[str, set[str]] = {}
        """By module, the names that only this version has."""
        self._subclasses: list[type] = []

    def is_teachers(self, kind: type) -> bool:
        return super().is_teachers(kind) or any(kind is made for made in self._subclasses)

    def perform(
        self, operations: dict[str, Callable[..., Any]], operation: str, args: tuple[Any, ...]
    ) -> Any:
        if operation == "subclass":
            if not any(issubclass(type(base), type) and self.is_teachers(base) for base in args[1]):
                raise self.refusal("only the module's own classes can be inherited from")
            self._subclasses.append(made := operations[operation](*args))
            return made
        if operation == "bind" and self._may_bind(*args):
            return operations[operation](*args)
        target = args[0]
        is_module = type(target) is ModuleType and target.__name__ in self.hidden
        name = args[1] if operation in ("getattr", "setattr") and type(args[1]) is str else ""
        if is_module and operation == "setattr":
            self.hidden[target.__name__].discard(name)
        elif is_module and name == "__dict__":
            return {key: item for key, item in vars(target).items() if self._may_read(target, key)}
        elif is_module and name and not self._may_read(target, name):
            raise AttributeError(f"module {target.__name__!r} has no attribute {name!r}")  # as if it had none
        value = super().perform(operations, operation, args)
        if operation == "dir" or (operation == "special" and args[2] == "__dir__"):
            unseen = self.hidden[target.__name__] if is_module else {"__signature__"}
            return sorted(set(value) - unseen - {"__warningregistry__"})
        return value

    def _may_bind(self, instance: Any, kind: type, owner: type, name: Any) -> bool:
        """For `super()` in a class of the tests."""
        if type(name) is not str or is_handle(kind) or not any(kind is made for made in self._subclasses):
            return False
        return name in ALWAYS or (name[:2] != "__" and self.is_teachers(owner) and name in vars(owner))

    def _may_read(self, target: Any, name: str) -> bool:
        if type(target) is ModuleType:
            return name in _OF_MODULES or not (
                name[:2] == "__" or name in self.hidden.get(target.__name__, ())
            )
        if name == "__wrapped__":
            inner = getattr(target, name, None)
            return type(inner) is FunctionType and self.is_teachers_file(inner.__code__.co_filename)
        if issubclass(type(target), tuple) and name in getattr(type(target), "_fields", ()):
            return name[:1] != "_"
        return name in _ALSO_READ or (name not in _DEFAULTS and super()._may_read(target, name))

    def _may_write(self, target: Any, name: str) -> bool:
        if issubclass(type(target), type):
            return self.is_teachers(target) and (name[:2] != "__" or name in SPECIAL or name in ALWAYS)
        return super()._may_write(target, name)

    def _described(self, target: Any, name: str) -> Any:
        if name == "__code__":  # `mock` and `asyncio` ask what kind of function it is
            return SimpleNamespace(co_flags=target.__code__.co_flags & _CALL_FLAGS)
        return super()._described(target, name)
