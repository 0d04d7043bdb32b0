"""What a check gets when it imports the student's module, or a name before there is a submission."""

import sys
from types import ModuleType
from typing import TYPE_CHECKING, Any, NoReturn

from grader.sandbox.wire.handles import ALWAYS, SPECIAL

if TYPE_CHECKING:
    from grader.grading.checks.bridge import Bridge

_LOCAL = frozenset(
    {"__name__", "__spec__", "__loader__", "__package__", "__path__", "__class__", "__cached__"}
    | {"__warningregistry__", "__bases__"}
)


class Placeholder:
    """Stands for an imported name while there is no submission, or if the submission lacks the name."""

    __slots__ = ("source",)

    def __init__(self, bridge: "Bridge", module: str, name: str) -> None:
        object.__setattr__(self, "source", (bridge, module, name))

    def _use(self, *args: Any, **kwargs: Any) -> NoReturn:
        bridge, _, name = source_of(self)
        raise bridge.missing(name)

    def __getattribute__(self, name: str) -> Any:
        if source_of(self)[0].is_scanning:  # pytest looks at every global, for checks and fixtures
            return object.__getattribute__(self, name)
        return Placeholder._use(self)

    __setattr__ = __grader_resolve__ = __instancecheck__ = _use


for _name in (SPECIAL | ALWAYS) - {"__init__", "__get__", "__set__", "__delete__"}:
    setattr(Placeholder, _name, Placeholder._use)


def source_of(placeholder: Placeholder) -> tuple["Bridge", str, str]:
    return object.__getattribute__(placeholder, "source")  # type: ignore[no-any-return]


class StudentModule(ModuleType):
    """Every attribute is looked up in the present process, so it serves one submission after another."""

    def __getattribute__(self, name: str) -> Any:
        if name in _LOCAL:
            return super().__getattribute__(name)
        return _bridge(self).attribute(self.__name__, name, sys._getframe(1))

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _LOCAL:
            super().__setattr__(name, value)
        elif type(value) is not StudentModule:  # the import system ties a package to its modules
            setattr(_bridge(self).handle(self.__name__), name, value)

    def __delattr__(self, name: str) -> None:
        delattr(_bridge(self).handle(self.__name__), name)

    def __dir__(self) -> Any:
        return dir(_bridge(self).handle(self.__name__))

    def __repr__(self) -> str:
        return f"<module {self.__name__!r}>"

    def __grader_resolve__(self) -> Any:
        return _bridge(self).handle(self.__name__)


def _bridge(module: StudentModule) -> "Bridge":
    return ModuleType.__getattribute__(module, "__loader__")  # type: ignore[no-any-return]
