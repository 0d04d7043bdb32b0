"""The files that a module's imports could mean."""

import ast
import os
import re
import sys
from collections.abc import Iterator
from importlib.machinery import PathFinder

from grader.analysis.syntax import tree_of

_FINDERS = frozenset(b"importlib __import__ __all__ __path__ meta_path runpy pkgutil site exec".split())


def finds_modules_itself(source: bytes) -> bool:
    """Whether it may load a file that its import statements, read from the top folder, do not lead to."""
    words = set(re.findall(rb"\w+", source))
    return bool(words & _FINDERS or words >= {b"sys", b"path"} or re.search(rb"\.py['\"]", source))


def is_library(module: str) -> bool:
    """Whether Python itself or an installed library has this name."""
    top = module.partition(".")[0]
    installed = [folder for folder in sys.path if folder not in ("", os.getcwd())]
    return top in sys.stdlib_module_names or PathFinder.find_spec(top, installed) is not None


def imported_paths(module: str, source: bytes) -> Iterator[str]:
    """Every path, from the top of the submission, at which an import in the file `module` could be found."""
    for parts in _imports(tree_of(source), module.split("/")[:-1]):
        if all(part.isidentifier() for part in parts):
            for end in range(1, min(len(parts), 20) + 1):
                base = "/".join(parts[:end])
                yield from (f"{base}.py", f"{base}/__init__.py")


def _imports(tree: ast.Module, package: list[str]) -> Iterator[list[str]]:
    for node in ast.walk(tree):
        match node:
            case ast.Import(names):
                yield from (alias.name.split(".") for alias in names)
            case ast.ImportFrom(module, names, level):
                base = package[: len(package) - level + 1] if level else []
                base = base + (module.split(".") if module else [])
                yield base
                yield from ([*base, alias.name] for alias in names)
            case ast.Call(
                ast.Name("__import__" | "import_module") | ast.Attribute(attr="import_module"),
                [ast.Constant(str(name)), *_],
            ):
                yield name.split(".")
            case ast.Call(
                ast.Attribute(attr="run_line_magic"), [ast.Constant("run"), ast.Constant(str(line))]
            ):
                words = (word.strip("'\"").removeprefix("./").removesuffix(".py") for word in line.split())
                yield from (re.split(r"[/.]", word) for word in words)
