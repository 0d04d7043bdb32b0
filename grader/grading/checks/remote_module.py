"""A module that can be imported here, although its code is in another process."""

from collections.abc import Collection
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_LOCAL = frozenset(
    {"__name__", "__spec__", "__loader__", "__package__", "__path__", "__class__", "__cached__"}
    | {"__warningregistry__", "__bases__"}
)


class RemoteModule(ModuleType):
    """Every attribute is looked up in the other process, through the loader's `attribute` and `handle`."""

    def __getattribute__(self, name: str) -> Any:
        return (
            super().__getattribute__(name) if name in _LOCAL else _loader(self).attribute(self.__name__, name)
        )

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _LOCAL:
            super().__setattr__(name, value)
        elif type(value) is not RemoteModule:  # the import system ties a package to its modules
            setattr(_loader(self).handle(self.__name__), name, value)

    def __delattr__(self, name: str) -> None:
        delattr(_loader(self).handle(self.__name__), name)

    def __dir__(self) -> Any:
        return dir(_loader(self).handle(self.__name__))

    def __repr__(self) -> str:
        return f"<module {self.__name__!r}>"

    def __grader_resolve__(self) -> Any:
        return _loader(self).handle(self.__name__)


def _loader(module: RemoteModule) -> Any:
    return ModuleType.__getattribute__(module, "__loader__")


def spec_among(files: Collection[str], name: str, loader: Any) -> ModuleSpec | None:
    """The spec of the module or package of that name, if these files make one."""
    stem = name.replace(".", "/")
    is_package = any(file.startswith(stem + "/") for file in files)
    return ModuleSpec(name, loader, is_package=is_package) if is_package or stem + ".py" in files else None
