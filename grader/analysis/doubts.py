"""Finds where code could get at something without naming it, so that `forbid` cannot be shown to hold.

Code is beyond doubt if it uses only what `transparent` lists, takes members from a module only by name, and
computes the name of an attribute only for an object of its own.
"""

import ast
import builtins
from collections.abc import Collection, Iterator
from functools import cache

from grader.analysis import transparent
from grader.analysis.names import imported, only_mentioned
from grader.analysis.ownership import Ownership, is_set
from grader.analysis.syntax import Function, Program, TooComplex

_BY_NAME = ("builtins.getattr", "builtins.setattr", "builtins.delattr", "builtins.vars")
_OWN = "<own>"  # stands for any module of the student's, before the name of a function or a variable in it


class Doubts:
    """Finds doubts in files that may import each other, and so may share what each one imports."""

    def __init__(
        self, programs: Collection[Program], modules: Collection[str], rules: Collection[str]
    ) -> None:
        """`modules` has the dotted names of the student's own modules and packages."""
        self._modules, self._rules = modules, rules
        self._own = Ownership(programs)
        self._imports: dict[str, set[str]] = {}
        for program in programs:
            for alias in program.every(ast.alias):
                name = alias.asname or alias.name.partition(".")[0]
                self._imports.setdefault(name, set()).add(imported(program, alias))
        self._stars = {star.removesuffix(".*") for star in self._imports.pop("*", ())}
        if len(self._stars) > 10 or sum(map(len, self._imports.values())) > 200:
            raise TooComplex
        self._global = cache(self._imported_as)

    def of(self, program: Program) -> Iterator[tuple[ast.AST, str]]:
        """Each doubtful node, with the means that it uses."""
        meanings: dict[ast.AST, set[str]] = {}
        for node in reversed(program.nodes):  # children first
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
                meanings[node] = self._name(program, node)
            elif isinstance(node, ast.Attribute):
                modules = filter(self._is_module, meanings.get(node.value, ()))
                meanings[node] = {dotted for module in modules for dotted in self._member(module, node.attr)}
        for node in program.nodes:
            for dotted in sorted(meanings.get(node, ())):
                if not self._allows(program, node, dotted):
                    top = dotted.partition(".")[0]
                    listed = top in ("builtins", _OWN) or top in transparent.MODULES
                    yield node, dotted.removeprefix("builtins.").removeprefix(_OWN) if listed else top
            in_class = isinstance(program.scope[node], ast.ClassDef)
            match node:
                case ast.Attribute(attr=name) if not meanings[node] and not self._allows_attribute(
                    program, node
                ):
                    yield node, f".{name}"
                case ast.MatchClass(kwd_attrs=names):
                    yield from ((node, f".{name}") for name in names if not self._is_ordinary(name))
                case ast.Name(name, ast.Store()) if (
                    in_class and name[:2] == "__" and not transparent.is_attribute(name)
                ):
                    yield node, name
                # These would put what is imported where its uses are not followed.
                case ast.alias(asname=name) if in_class or "__" in (name or ""):
                    yield node, "import"
                case ast.alias("*") if any(m.startswith(imported(program, node)[:-1]) for m in self._modules):
                    yield node, "import *"
                case ast.Nonlocal(names) if self._imports.keys() & names:
                    yield node, "nonlocal"

    def _name(self, program: Program, node: ast.Name) -> set[str]:
        """All that a name may stand for, other than the student's own values."""
        imports, builtin = self._global(node.id), f"builtins.{node.id}"
        if node.id not in self._imports and not imports and self._allows(program, node, builtin):
            return set()
        if not is_set(program, node):
            return {*imports, builtin}
        if self._stars and program.home(node.id, node) is program.tree:
            return imports
        aliases = (imported(program, b) for b in program.binders(node) if isinstance(b, ast.alias))
        return {dotted for alias in aliases for dotted in self._traced(alias, 0)}

    def _imported_as(self, name: str, depth: int = 0) -> set[str]:
        starred = {f"{star}.{name}" for star in self._stars if star not in self._modules and name[0] != "_"}
        # A name that is handed on unchanged is listed here where it is first imported.
        first = (
            d
            for d in self._imports.get(name, ())
            if d.removesuffix(f".{name}") not in self._modules or d in self._modules
        )
        return starred.union(*(self._traced(dotted, depth) for dotted in first))

    def _traced(self, dotted: str, depth: int) -> set[str]:
        """What an import gives. A module of the student's may hand on what it has imported itself."""
        module, _, name = dotted.rpartition(".")
        return self._member(module, name, depth + 1) if module and depth < 4 else {dotted}

    def _member(self, module: str, name: str, depth: int = 0) -> set[str]:
        dotted = f"{module}.{name}"
        if module not in self._modules:
            return {dotted}
        return self._global(name, depth) | {dotted if dotted in self._modules else f"{_OWN}.{name}"}

    def _is_module(self, dotted: str) -> bool:
        return dotted == "builtins" or dotted in transparent.MODULES or dotted in self._modules

    def _allows(self, program: Program, node: ast.AST, dotted: str) -> bool:
        parent = program.parent[node]
        module, _, name = dotted.rpartition(".")
        if self._is_module(dotted):
            return isinstance(parent, ast.Attribute) and (isinstance(parent.ctx, ast.Load) or dotted == "sys")
        if module == _OWN:
            return transparent.is_attribute(name)
        if dotted in self._rules or (module == "builtins" and name in self._rules and name in vars(builtins)):
            # An operator of the student's own class could keep what it is handed.
            harmless = not self._own.classes or isinstance(vars(builtins).get(name), type)
            return harmless and only_mentioned(program, node)
        match parent if program.called(node) else None, dotted:
            case None, "builtins.type":
                return only_mentioned(program, node)
            case ast.Call(args=[holder]) as call, "builtins.type" if not isinstance(holder, ast.Starred):
                return self._allows_class(program, call, holder)
            case ast.Call(args=[holder, *rest]), _ if dotted in _BY_NAME:
                names = _literals(program, rest[0]) if rest and not isinstance(holder, ast.Starred) else []
                return bool(names and all(map(self._is_ordinary, names))) or self._own.is_object(
                    program, holder
                )
            case ast.Call(args=[first, *rest], keywords=keywords), "builtins.open":
                # What is written could be imported.
                modes = rest[:1] + [keyword.value for keyword in keywords if keyword.arg in ("mode", None)]
                reads = all(_literals(program, mode) in (["r"], ["rb"], ["rt"]) for mode in modes)
                return reads and not isinstance(first, ast.Starred)
            case ast.Call(args=[ast.Name()], keywords=[]), "functools.wraps":
                return isinstance(program.parent[parent], Function)
            case ast.Call(args=[ast.Call(func=ast.Name("input") as reader)]), "builtins.eval":
                # The exercise says what is typed, unless the code can replace `input` or its stream.
                sources = {dotted.partition(".")[0] for each in self._imports.values() for dotted in each}
                return not (program.binders(reader) or self._stars or "sys" in sources)
        return transparent.is_member(module, name)

    def _is_ordinary(self, name: str) -> bool:
        return transparent.is_attribute(name) and f".{name}" not in self._rules

    def _allows_attribute(self, program: Program, node: ast.Attribute) -> bool:
        if node.attr == "__class__":
            return self._allows_class(program, node, node.value)
        if self._is_ordinary(node.attr) or (
            f".{node.attr}" in self._rules and self._own.is_class(program, node.value)
        ):
            return True
        return (node.attr == "__dict__" or node.attr[0] != "_") and self._own.is_object(program, node.value)

    def _allows_class(self, program: Program, node: ast.AST, holder: ast.expr) -> bool:
        """Whether the result of `type(x)` is only compared, shown or used to convert a value."""
        match program.parent[node]:
            case ast.Attribute(attr="__name__"):
                return True
            case ast.Call(func, args, keywords) if func is node:
                converts = (
                    len(args) < 2 and not keywords and not any(isinstance(a, ast.Starred) for a in args)
                )
                return converts or self._own.is_object(program, holder)
        return only_mentioned(program, node)


def _literals(program: Program, node: ast.expr) -> list[str]:
    """The strings that an expression may be, if it is one or runs over a list of them."""
    items = [node]
    if isinstance(node, ast.Name) and len(binders := program.binders(node)) == 1:
        loop = program.parent[binders[0]]
        if isinstance(loop, ast.For | ast.comprehension) and isinstance(loop.iter, ast.Tuple | ast.List):
            items = loop.iter.elts
    texts = [item.value for item in items if isinstance(item, ast.Constant) and isinstance(item.value, str)]
    return texts if len(texts) == len(items) else []
