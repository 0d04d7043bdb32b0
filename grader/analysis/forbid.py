"""Finds the use of a module, builtin, method or statement that an exercise forbids.

It reads syntax trees and scopes, so a comment, a string or the student's own `sorted` is no offence
and an alias is. Where code could reach a name without spelling it, there is a doubt, and no offence.
"""

import ast
import builtins
from collections.abc import Collection, Iterable, Iterator
from functools import cache, cached_property
from itertools import combinations
from typing import NamedTuple

from grader.analysis import syntax
from grader.analysis.doubts import Doubts
from grader.analysis.imports import imported_paths, is_library
from grader.analysis.names import Names, only_mentioned
from grader.analysis.syntax import Program
from grader.course.decoding import source_of
from grader.course.model import Exercise, Files

KEYWORDS: dict[str, tuple[type[ast.AST], ...]] = {
    "for": (ast.For, ast.AsyncFor, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp),
    "while": (ast.While,),
    "lambda": (ast.Lambda,),
    "global": (ast.Global,),
    "import": (ast.Import, ast.ImportFrom),
}
_RUNNERS = frozenset({"builtins.eval", "builtins.exec", "builtins.compile"})
_LOADERS = frozenset({"__import__", "importlib", "runpy", "pkgutil", "exec", "eval"})
_BUILT = ast.List | ast.ListComp | ast.Set | ast.SetComp | ast.Dict | ast.DictComp | ast.Tuple | ast.JoinedStr
Use = tuple[str, ast.AST, str, str]
"""A file, a node in it, the name that the node uses, and what that name is."""


class Offence(NamedTuple):
    facts: dict[str, object]
    file: str | None = None
    line: int | None = None


def offence(exercise: Exercise, files: Files) -> Offence | None:
    """The first forbidden use in the graded file, or in a module of the student's that it imports."""
    search = _Search(exercise, files)
    try:
        return search.first(search.offences(search.loaded)) if exercise.forbid else None
    except syntax.TooComplex:
        return None  # which leaves a doubt


def doubt(exercise: Exercise, files: Files) -> Offence | None:
    """The first place that could hide an offence, by a means that the teacher's own code does not use."""
    try:
        return _Search(exercise, files).first_doubt()
    except (syntax.TooComplex, RecursionError):
        return Offence(facts={"name": "", "what": "unreadable", "limit": syntax.MAX_BYTES})


class _Search:
    def __init__(self, exercise: Exercise, files: Files) -> None:
        self.exercise = exercise
        self.rules = frozenset(exercise.forbid)
        self.files = {
            name: data for name, data in {**exercise.starter, **files}.items() if name.endswith(".py")
        }
        self.modules: dict[str, list[str]] = {}
        """The files that an import of each name may load, whichever folder is on the path."""
        for file in sorted(self.files, key=lambda file: (file.count("/"), file)):
            parts = file[:-3].removesuffix("/__init__").split("/")
            for start, end in combinations(range(len(parts) + 1), 2):
                self.modules.setdefault(".".join(parts[start:end]), []).extend([file] * (end == len(parts)))
        self._programs: dict[str, Program | None] = {}
        self._room = syntax.MAX_BYTES

    def read(self, source: str | bytes) -> Program | None:
        self._room -= len(source)
        if self._room < 0:
            raise syntax.TooComplex
        tree = syntax.parse(source)
        return Program(tree) if tree else None

    def program(self, file: str) -> Program | None:
        if file not in self._programs:
            self._programs[file] = self.read(self.files.get(file, b""))
        return self._programs[file]

    def exported(self, module: str) -> Collection[str] | None:
        if not self.modules.get(module):
            return None
        program = self.program(self.modules[module][0])
        return program.bindings[program.tree] if program else ()

    @cached_property
    def loaded(self) -> dict[str, Names]:
        """The files that imports clearly lead to. Others may be other exercises, which have other rules."""
        return self._reach([self.exercise.main], surely=True)

    @cached_property
    def _members(self) -> set[str]:
        """The names that the student's own classes and modules define, which may be what `x.name` means."""
        found: set[str] = set()
        for file, names in self.loaded.items():
            for scope, bound in names.program.bindings.items():
                if isinstance(scope, ast.ClassDef) or (
                    scope is names.program.tree and file != self.exercise.main
                ):
                    found.update(bound)
            found.update(n.attr for n in names.program.every(ast.Attribute) if isinstance(n.ctx, ast.Store))
        return found

    def _reach(self, queue: list[str], surely: bool) -> dict[str, Names]:
        found = {}
        for file in queue:
            if file not in found and (program := self.program(file)):
                found[file] = Names(program, self.exported)
                for path in set(imported_paths(file, self.files.get(file, b""))):
                    module = path[:-3].removesuffix("/__init__").replace("/", ".")
                    elsewhere = self.modules.get(module, [])
                    clear = len(elsewhere) == 1 and not is_library(module)
                    queue += [path] * (path in self.files) + (elsewhere if clear or not surely else [])
        return {
            file: found[file] for file in sorted(found, key=lambda file: (file != self.exercise.main, file))
        }

    def means(self, files: dict[str, Names]) -> Iterator[Use]:
        """Each place that could reach a name without spelling it, with the means that it uses."""
        own = {module for module in self.modules if not is_library(module)}
        doubts = Doubts([names.program for names in files.values()], own, self.rules)
        for file, names in files.items():
            yield from ((file, node, name, "doubt") for node, name in doubts.of(names.program))

    def first_doubt(self) -> Offence | None:
        # A library's own import could load a file that is named like another library.
        shadowing = (file for file in self.files if is_library(file[:-3].replace("/", ".")))
        files = self._reach([self.exercise.main, *shadowing], surely=False)
        means = list(self.means(files))
        if any(name in _LOADERS for _, _, name, _ in means):
            means = list(self.means(files := self._reach(list(self.files), surely=False)))
        for given in ({}, self.exercise.solution) if means else ():
            search = _Search(self.exercise, given)
            used = {name for _, _, name, _ in search.means(search._reach(list(search.files), surely=False))}
            used -= {rule for rule in self.rules if not rule.startswith(".")}
            means = [use for use in means if use[2] not in used]
        unsure = {file: names for file, names in files.items() if file not in self.loaded}
        return self.first(
            [*means, *((file, node, name, "doubt") for file, node, name, _ in self.offences(unsure))]
        )

    def offences(self, files: dict[str, Names]) -> Iterator[Use]:
        return ((file, *use) for file, names in files.items() for use in self.uses(names))

    def first(self, uses: Iterable[Use]) -> Offence | None:
        """The first use that is not on a line of the starter."""
        given, lines = cache(self._given), cache(lambda file: source_of(self.files[file]).split("\n"))
        for file, node, name, what in uses:
            line, program = getattr(node, "lineno", 1), self.program(file)
            text = "".join(lines(file)[line - 1 : line]).strip()
            if program and (_function_name(program, node), text) not in given(file):
                return Offence(file=file, line=line, facts={"name": name, "what": what})
        return None

    def _given(self, file: str) -> set[tuple[str | None, str]]:
        """The starter's lines, each with its function. The teacher wrote them, so they are no offence."""
        source = self.exercise.starter.get(file, b"")
        program, lines = Program(syntax.tree_of(source)), source_of(source).split("\n")
        return {
            (_function_name(program, node), lines[node.lineno - 1].strip())
            for node in program.nodes
            if isinstance(node, ast.expr | ast.stmt | ast.alias)
        }

    def uses(self, names: Names, depth: int = 0) -> Iterator[tuple[ast.AST, str, str]]:
        """Each offending node, with the rule that it breaks and what that rule names."""
        keywords = [rule for rule in self.exercise.forbid if rule in KEYWORDS]
        for node in names.program.nodes:
            yield from ((node, rule, "keyword") for rule in keywords if isinstance(node, KEYWORDS[rule]))
            is_module = isinstance(node, ast.alias) and isinstance(names.program.parent[node], ast.Import)
            for dotted in [node.name] if isinstance(node, ast.alias) and is_module else names.meanings[node]:
                if (broken := self._broken_by(dotted)) and not (
                    isinstance(node, ast.Name) and only_mentioned(names.program, node)
                ):
                    yield node, *broken
            holder, method = names.member(node) or (None, "")
            if (
                holder
                and f".{method}" in self.rules
                and (method not in self._members or _evidently_built_in(names.program, holder))
            ):
                yield node, f".{method}", "method"
            if depth < 8 and (text := names.argument(node, _RUNNERS)) and (inner := self.read(text.strip())):
                for used, rule, what in self.uses(Names(inner, self.exported), depth + 1):
                    if not (isinstance(used, ast.Name) and names.program.home(used.id, node)):
                        yield node, rule, what

    def _broken_by(self, dotted: str) -> tuple[str, str] | None:
        parts = dotted.split(".", 8)
        if parts[0] == "builtins" and len(parts) > 1:
            # An unknown name is looked up among the builtins too, but is not one.
            if parts[1] in self.rules and parts[1] in vars(builtins):
                return parts[1], "builtin"
            return (rule, "method") if (rule := ".".join(parts[1:3])) in self.rules and "." in rule else None
        for length in range(1, len(parts) + 1):
            if (rule := ".".join(parts[:length])) in self.rules:
                return rule, "module" if length == 1 else "member"
        return None


def _evidently_built_in(program: Program, holder: ast.expr) -> bool:
    """Whether it is a list or the like, or a variable that is given one."""
    values = (
        [holder, *map(program.assigned, program.binders(holder)[:20])]
        if isinstance(holder, ast.Name)
        else [holder]
    )
    names = {ast.unparse(value.func if isinstance(value, ast.Call) else value) for value in values if value}
    return any(isinstance(value, _BUILT) for value in values) or bool(names & {"list", "set", "dict", "str"})


def _function_name(program: Program, node: ast.AST) -> str | None:
    function = program.function(node)
    return function.name if function else None
