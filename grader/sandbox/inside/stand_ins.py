"""Stubs for what a notebook may call but the sandbox lacks: Colab's tools, Otter and `grader.check`."""

import ast
import sys
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

_PACKAGES = ("google.colab", "otter")


class Nothing(dict[str, Any]):
    """A stub that has every attribute, can be called, and is empty."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return Nothing()

    def __call__(self, *args: Any, **kwargs: Any) -> "Nothing":
        return Nothing()


def _upload(*args: Any, **kwargs: Any) -> dict[str, bytes]:
    """Stand in for Colab's upload dialog, as if the student had picked the exercise's data files."""
    paths = sorted(
        path for path in Path().iterdir() if path.is_file() and path.suffix not in (".py", ".ipynb")
    )
    return {path.name: path.read_bytes() for path in paths}


class _Finder:
    is_asked = False
    """The present cell tries the import to learn whether it is on Colab, and must learn that it is not."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if self.is_asked and name.startswith("google"):
            return None
        is_ours = any(f"{name}.".startswith(f"{package}.") for package in _PACKAGES)
        if is_ours or (name == "google" and PathFinder.find_spec(name) is None):
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        if module.__name__ != "google":
            vars(module)["__getattr__"] = partial(_member, module.__name__)


def _member(module: str, name: str) -> Any:
    if (module, name) == ("google.colab", "files"):
        return import_module("google.colab.files")
    return _upload if (module, name) == ("google.colab.files", "upload") else getattr(Nothing(), name)


def note_cell(tree: ast.AST) -> None:
    tried = (inner for node in ast.walk(tree) if isinstance(node, ast.Try) for inner in node.body)
    imports = (ast.unparse(node) for node in tried if isinstance(node, ast.Import | ast.ImportFrom))
    _Finder.is_asked = any("colab" in text for text in imports)


def install() -> None:
    for name in [name for name in sys.modules if name.startswith(_PACKAGES)]:
        del sys.modules[name]
    sys.meta_path.insert(0, _Finder())
    vars(sys.modules["grader"]).update(check=Nothing(), load_ipython_extension=Nothing())
