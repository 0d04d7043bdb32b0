"""Finds the use of a module, builtin, method or statement that an exercise forbids.

It reads syntax trees and scopes, so a comment, a string or the student's own `sorted` is no offence
and an alias is. A name that is only put together while the program runs cannot be seen.
"""

import ast
import builtins
import re
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import NamedTuple

from grader.analysis import syntax
from grader.analysis.names import IMPORTERS, Names
from grader.analysis.syntax import Program
from grader.course.model import Exercise, Files

KEYWORDS: dict[str, tuple[type[ast.AST], ...]] = {
    "for": (ast.For, ast.AsyncFor, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp),
    "while": (ast.While,),
    "lambda": (ast.Lambda,),
    "global": (ast.Global,),
    "import": (ast.Import, ast.ImportFrom),
}
_RUNNERS = frozenset({"builtins.eval", "builtins.exec", "builtins.compile"})
# Ways to use a name without spelling it out. A `coding` line can respell the whole file.
_INDIRECT = re.compile(
    rb"attr|eval|exec|compile|__import|import_module|__builtins|__dict|vars|modules|methodcaller|coding"
)
_BUILT = ast.List | ast.ListComp | ast.Set | ast.SetComp | ast.Dict | ast.DictComp | ast.Tuple | ast.JoinedStr


class Offence(NamedTuple):
    facts: dict[str, object]
    file: str | None = None
    line: int | None = None


def offence(exercise: Exercise, files: Files) -> Offence | None:
    """The first forbidden use in the graded file, or in a module of the student's that it imports."""
    if not exercise.forbid:
        return None
    words = [rule.rpartition(".")[2].encode() for rule in exercise.forbid]
    if not any(_suspect(data, words) for name, data in files.items() if name.endswith(".py")):
        return None
    search = _Search(exercise, files)
    try:
        return search.first()
    except syntax.TooComplex:
        # Passing it unread would be a way round every rule.
        return Offence(facts={"name": "", "what": "unreadable", "limit": syntax.MAX_BYTES})


def _suspect(data: bytes, words: list[bytes]) -> bool:
    """Most files are cleared without being parsed. Full-width letters can spell a name, hence `isascii`."""
    return not data.isascii() or any(word in data for word in words) or bool(_INDIRECT.search(data))


class _Search:
    def __init__(self, exercise: Exercise, files: Files) -> None:
        self.exercise = exercise
        self.rules = frozenset(exercise.forbid)
        self.files = {
            name: data for name, data in {**exercise.starter, **files}.items() if name.endswith(".py")
        }
        self.modules: dict[str, list[str]] = {}
        """The files that an import of each name may load, whichever package it is made from."""
        for file in sorted(self.files):
            self.modules.setdefault(file[:-3].removesuffix("/__init__").rpartition("/")[2], []).append(file)
        self._programs: dict[str, Program | None] = {}
        self._owners: dict[str, _Owners] = {}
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
        if module not in self.modules:
            return None
        program = self.program(self.modules[module][0])
        return program.bindings[program.tree] if program else ()

    @cached_property
    def loaded(self) -> dict[str, Names]:
        """The student's folder also holds their other exercises, which have other rules."""
        found, queue = {}, [self.exercise.main]
        waiting = dict(self.modules)
        for file in queue:
            if file not in found and (program := self.program(file)):
                found[file] = names = Names(program, self.exported)
                for module in _imports(names):
                    for part in module.split(".") if module else list(waiting):
                        queue += waiting.pop(part, ())
        return found

    def first(self) -> Offence | None:
        for file, names in self.loaded.items():
            if self.files.get(file) == self.exercise.starter.get(file):
                continue
            lines, given = self.files[file].splitlines(), self._given(file)
            for node, rule, what in self.uses(names):
                line: int = getattr(node, "lineno", 1)
                text = b"".join(lines[line - 1 : line]).strip()
                if (_function_name(names.program, node), text) not in given:
                    return Offence(file=file, line=line, facts={"name": rule, "what": what})
        return None

    def _given(self, file: str) -> set[tuple[str | None, bytes]]:
        """The starter's own lines, each with its function: the teacher wrote those."""
        source = self.exercise.starter.get(file, b"")
        if not (tree := syntax.parse(source)):
            return set()
        program, lines = Program(tree), source.splitlines()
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
            if not isinstance(node, ast.Name | ast.Attribute | ast.Call | ast.Subscript | ast.alias):
                continue
            imported = isinstance(node, ast.alias) and isinstance(names.program.parent[node], ast.Import)
            for dotted in (
                [node.name] if isinstance(node, ast.alias) and imported else sorted(names.meanings(node))
            ):
                if (broken := self._broken_by(dotted)) and not _only_mentioned(names.program, node):
                    yield node, *broken
            if (member := names.member(node)) and f".{member[1]}" in self.rules:
                if member[1] not in self._owners:
                    self._owners[member[1]] = _Owners(self, member[1])
                if not self._owners[member[1]].include(names, member[0]):
                    yield node, f".{member[1]}", "method"
            if isinstance(node, ast.Call) and node.args and names.meanings(node.func) & _RUNNERS:
                if depth > 8:
                    raise syntax.TooComplex
                if (text := names.text(node.args[0])) and (inner := self.read(text.strip())):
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


def _imports(names: Names) -> Iterator[str | None]:
    """What a file imports. None stands for a module whose name is worked out as it runs."""
    for node in names.program.nodes:
        if isinstance(node, ast.alias):
            yield from (node.name, *names.meanings(node))
        elif isinstance(node, ast.Call) and node.args:
            if names.meanings(node.func) & IMPORTERS:
                yield names.text(node.args[0])
            elif names.meanings(node.func) & _RUNNERS:
                yield from re.findall(r"\w+", names.text(node.args[0]) or "")


def _only_mentioned(program: Program, node: ast.AST) -> bool:
    """In `sum = sum + x`, `isinstance(x, set)` or `-> set[int]`, the name does none of the work."""
    if not isinstance(node, ast.Name):
        return False
    parent = program.parent[node]
    if isinstance(parent, ast.BinOp | ast.Compare | ast.FormattedValue):
        return True
    inner: ast.AST = node
    for outer in program.around(node):
        match outer:
            case ast.arg(annotation=hint) | ast.AnnAssign(annotation=hint) | ast.FunctionDef(returns=hint):
                return inner is hint
            case ast.Call(func=ast.Name(id="isinstance"), args=[_, classes]):
                return inner is classes and program.home("isinstance", outer) is None
            case ast.Tuple() | ast.Subscript() | ast.BinOp():
                inner = outer
            case _:
                break
    return False


class _Owners:
    """Tells the student's own method from the built-in one of the same name, by what it is called on."""

    def __init__(self, search: _Search, method: str) -> None:
        self.search, self.method = search, method
        programs = [names.program for names in search.loaded.values()]
        self.classes = {name for program in programs for name in _defining(program, method)}
        self.attributes: dict[str, list[ast.expr]] = {}
        self.made = self.nested = False
        for program in programs:
            for node in program.nodes:
                if isinstance(node, ast.Attribute) and (value := program.assigned(node)) not in (None, node):
                    self.attributes.setdefault(node.attr, []).append(value or node)
                if isinstance(node, ast.Call) and _last_name(node.func) in self.classes:
                    self.made = True
                    self.nested |= any(isinstance(outer, ast.ClassDef) for outer in program.around(node))
        # Where the task itself has such a class, checks may pass its objects in.
        for source in (*search.exercise.starter.values(), *search.exercise.solution.values()):
            if self.classes and b"class " in source and (tree := syntax.parse(source[: syntax.MAX_BYTES])):
                self.made |= bool(_defining(Program(tree), method))

    def include(self, names: Names, holder: ast.expr) -> bool:
        if any(self.method in (self.search.exported(module) or ()) for module in names.meanings(holder)):
            return True
        if not self.classes:
            return False
        program, values = names.program, [holder]
        if isinstance(holder, ast.Name):
            if holder.id in ("self", "cls"):
                return any(isinstance(o, ast.ClassDef) and self._own_self(o) for o in program.around(holder))
            values += [
                value for binder in program.binders(holder)[:20] if (value := program.assigned(binder))
            ]
        elif isinstance(holder, ast.Attribute):
            values += self.attributes.get(holder.attr, [])[:20]
        makers = {_last_name(value.func if isinstance(value, ast.Call) else value) for value in values}
        if makers & self.classes:
            return True
        if makers & _CONTAINERS or any(isinstance(value, _BUILT) for value in values):
            return False
        inside = isinstance(holder, ast.Attribute) and _last_name(holder.value) == "self"
        return self.nested if inside else self.made

    def _own_self(self, owner: ast.ClassDef) -> bool:
        return owner.name in self.classes or not {_last_name(base) for base in owner.bases} & _CONTAINERS


_CONTAINERS = frozenset({"list", "tuple", "set", "dict", "str", "split", "sorted"})


def _defining(program: Program, method: str) -> set[str]:
    """The classes that have a method or an attribute of this name, and their subclasses."""
    found: set[str] = set()
    for node in program.nodes:
        if isinstance(node, ast.ClassDef):
            if method in program.bindings.get(node, ()) or {_last_name(base) for base in node.bases} & found:
                found.add(node.name)
        elif isinstance(node, ast.Attribute) and node.attr == method and isinstance(node.ctx, ast.Store):
            found |= {outer.name for outer in program.around(node) if isinstance(outer, ast.ClassDef)}
    return found


def _function_name(program: Program, node: ast.AST) -> str | None:
    function = program.function(node)
    return function.name if function else None


def _last_name(node: ast.AST) -> str:
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""
