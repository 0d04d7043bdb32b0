"""What a notebook calls for its surroundings, and what does nothing here: Colab's tools, and check cells."""

import sys
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

_PACKAGES = ("google.colab", "otter")


class _Nothing(dict[str, Any]):
    """It has every attribute, can be called, and is empty, as the files are that nobody has uploaded."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return _Nothing()

    def __call__(self, *args: Any, **kwargs: Any) -> "_Nothing":
        return _Nothing()


class _Finder:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        is_ours = any(f"{name}.".startswith(f"{package}.") for package in _PACKAGES)
        if is_ours or (name == "google" and PathFinder.find_spec(name) is None):
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        if module.__name__ != "google":
            vars(module)["__getattr__"] = _Nothing().__getattr__


def install() -> None:
    for name in [name for name in sys.modules if name.startswith(_PACKAGES)]:
        del sys.modules[name]
    sys.meta_path.insert(0, _Finder())
    vars(sys.modules["grader"]).update(check=_Nothing(), load_ipython_extension=_Nothing())
