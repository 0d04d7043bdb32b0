"""Imports the teacher's files. Each is compiled once, in the warm process, with two kinds of rewriting."""

import ast
import re
import sys
from collections.abc import Iterator
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from grader.course.decoding import source_of
from grader.grading.checks import operands
from grader.grading.checks.bridge import Bridge
from grader.grading.checks.evaluation import Evaluator
from grader.grading.checks.namespace import Namespace


class Loader:
    """The finder and loader of the modules in the checks' folder."""

    def __init__(self, bridge: Bridge) -> None:
        self.namespaces: list[Namespace] = []
        self.operands = operands.Comparisons()
        self._bridge = bridge
        self._evaluator = Evaluator(bridge)
        self._compiled: dict[str, CodeType] = {}
        texts = [source_of(path.read_bytes()) for path in Path(bridge.folder).glob("*.py")]
        texts.append((bridge.setup.derived or b"").decode())
        self.words = frozenset(word for text in texts for word in re.findall(r"\w+", text))
        self._doctest = import_module("doctest") if "doctest" in self.words else None
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if self._bridge.setup.derived and name == Path(self._bridge.setup.checks).stem:
            return spec_from_file_location(name, self._bridge.setup.checks, loader=self)  # type: ignore[arg-type]
        spec = PathFinder.find_spec(name, path)
        if (
            spec
            and type(spec.loader) is SourceFileLoader
            and Path(str(spec.origin)).is_relative_to(self._bridge.folder)
        ):
            spec.loader = self  # type: ignore[assignment]
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        names = vars(module)
        namespace = names["__builtins__"] = Namespace(self._bridge, names, self.words)
        namespace.update(self.builtins())
        self.namespaces.append(namespace)
        if self._doctest is not None:
            vars(self._doctest).update(self._evaluator.builtins)
        exec(self.compile(str(module.__file__)), names)

    def compile(self, path: str) -> CodeType:
        if path not in self._compiled:
            tree = self.parse(path)
            self.rewrite(tree)
            tree.body = [new for statement in tree.body for new in self._with_imports_rewritten(statement)]
            self._compiled[path] = compile(ast.fix_missing_locations(tree), path, "exec", dont_inherit=True)
            self._evaluator.trust(self._compiled[path])
        return self._compiled[path]

    def parse(self, path: str) -> ast.Module:
        setup = self._bridge.setup
        return ast.parse((path == setup.checks and setup.derived) or Path(path).read_bytes(), path)

    def builtins(self) -> dict[str, Any]:
        """What rewritten code calls, and the built-in functions that are replaced."""
        return {**self._evaluator.builtins, **self.operands.builtins()}

    def rewrite(self, tree: ast.Module) -> None:
        operands.rewrite(tree, self._bridge.is_students)

    def _with_imports_rewritten(self, statement: ast.stmt) -> Iterator[ast.stmt]:
        match statement:
            case ast.ImportFrom(str(module), aliases, 0) if self._bridge.is_students(module):
                imports = {module: tuple((alias.name, alias.asname or alias.name) for alias in aliases)}
            case ast.Import(aliases):
                yield statement
                imports = {alias.name: () for alias in aliases if self._bridge.is_students(alias.name)}
            case _:
                yield statement
                return
        for arguments in imports.items():
            call = _call("__import_students__", *map(ast.Constant, arguments))  # type: ignore[arg-type]
            yield ast.copy_location(ast.Expr(call), statement)


def _call(name: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(name, ast.Load()), list(arguments), [])
