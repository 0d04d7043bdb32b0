"""Gives a package's modules built-in functions of their own, which no patch can reach.

A check may replace `sum` or `zip` to see that the student does without. The grader must still have them.
"""

import builtins
import sys
from collections.abc import Iterable
from importlib.machinery import FileFinder, SourceFileLoader
from types import ModuleType

_BUILTINS = dict(vars(builtins))


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = _BUILTINS
        protect(getattr(module, "__path__", []))
        super().exec_module(module)


def protect(package_path: Iterable[str]) -> None:
    for folder in package_path:
        sys.path_importer_cache[folder] = FileFinder(folder, (_Loader, [".py"]))
