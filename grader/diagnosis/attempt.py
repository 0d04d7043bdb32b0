"""A submission that did not pass, with everything that a diagnosis may look at."""

import ast
import re
from collections.abc import Iterator
from copy import copy
from functools import cached_property
from typing import Any, Self

from msgspec.structs import replace

from grader.analysis import edits
from grader.analysis.changes.source import EditableSource
from grader.analysis.syntax import Function, Program, tree_of
from grader.course.decoding import source_of
from grader.course.model import Exercise, Files
from grader.grading.verdict import Finding, Observation, Value, Verdict

MAX_BYTES = 60_000
"""A longer file is diagnosed by what it did, and not by its text."""


class Attempt:
    def __init__(self, exercise: Exercise, files: Files, verdict: Verdict) -> None:
        self.exercise, self.files, self.verdict = exercise, files, verdict
        self.failures = verdict.failures
        self.seen = self.failures[0]
        """The failure that is being explained."""
        self.is_limited = False
        """Whether the exercise has hidden checks that have been left out."""
        self._programs: dict[str, Program] = {}
        self._sources: dict[str, EditableSource | None] = {}

    def about(self, seen: Observation) -> Self:
        other = copy(self)
        other.seen = seen
        return other

    def visible(self) -> Self:
        """With an exercise that has no hidden checks to run."""
        other = copy(self)
        other.exercise, other.is_limited = replace(self.exercise, checks=None), bool(self.exercise.checks)
        return other

    def text(self, file: str | None = None) -> str:
        file = file or self.exercise.main
        data = self.files.get(file, self.exercise.starter.get(file, b""))
        return source_of(data) if len(data) <= MAX_BYTES else ""

    def line(self, file: str, number: int) -> str:
        return "".join(self.text(file).split("\n")[number - 1 : number])

    def program(self, file: str | None = None) -> Program:
        """An empty program stands in for a file that cannot be read."""
        file = file or self.exercise.main
        if file not in self._programs:
            self._programs[file] = Program(tree_of(self.text(file)))
        return self._programs[file]

    def source(self, file: str) -> EditableSource | None:
        """The file, ready for edits. None if it cannot be read."""
        if file not in self._sources:
            self._sources[file] = edits.read(self.text(file))
        return self._sources[file]

    @property
    def teachers(self) -> Program:
        """The solution's main file, or else the starter's."""
        main = self.exercise.main
        return Program(tree_of(self.exercise.solution.get(main) or self.exercise.starter.get(main, b"")))

    @property
    def function(self) -> Function | None:
        """The definition of the function that was called."""
        program = self.program()
        binders = program.bindings[program.tree].get(function_called(self.seen) or "")
        return binders[-1] if binders and isinstance(binders[-1], Function) else None

    @property
    def definitions(self) -> tuple[str, ...]:
        """The names of the main file's functions and classes."""
        body = self.program().tree.body
        return tuple({node.name: None for node in body if isinstance(node, Function | ast.ClassDef)})

    @property
    def variable(self) -> str | None:
        """The name, if the case only reads a variable."""
        return self.seen.call if (self.seen.call or "").isidentifier() else None

    @property
    def siblings(self) -> list[Observation]:
        """The failures of the same function that may be quoted wherever this one may."""
        called = function_called(self.seen)
        return [s for s in self.failures if function_called(s) == called and s.hidden <= self.seen.hidden]

    @cached_property
    def some_pass(self) -> bool:
        return any(seen.status == "passed" for seen in self.verdict.observations)

    def reached(self) -> list[ast.AST]:
        """The nodes of the called function and of those that it names; all of them for a program."""
        program, function = self.program(), self.function
        if not function:
            return program.nodes if self.seen.call is None else []
        queue, nodes = [function], []
        for current in queue:
            nodes += (inside := list(ast.walk(current)))
            for name in dict.fromkeys(node.id for node in inside if isinstance(node, ast.Name)):
                for binder in program.bindings[program.tree].get(name, [])[-1:]:
                    if isinstance(binder, Function) and binder not in queue:
                        queue.append(binder)
        return nodes

    def finding(self, kind: str, problem: str, line: int | None = None, /, **facts: Any) -> Finding:
        file = facts.pop("file", self.exercise.main if line else None)
        facts = {"function": function_called(self.seen), "variable": self.variable, **facts}
        return Finding(kind=kind, line=line, file=file, problem=problem, facts=facts)


def expression(text: str) -> ast.expr | None:
    match tree_of(text[:MAX_BYTES]).body:
        case [ast.Expr(value=value)]:
            return value
    return None


def function_called(seen: Observation) -> str | None:
    """None where the file ran as a program, and "" for any other expression."""
    found = re.match(r"(\w+)\(|", seen.call) if seen.call else None
    goes_on = found and found[1] and re.search(r"\)\.\w+(\(|$)", seen.call or "")  # `Account(5).pay(2)`
    return found and ("" if goes_on else found[1] or "")


def value_of(node: ast.expr | None) -> Any:
    """The value of a literal, and `...` for anything else."""
    try:
        return ast.literal_eval(node) if node else ...
    except (ValueError, TypeError, OverflowError, RecursionError):
        return ...


def literal(value: Value | None) -> Any:
    """The value itself, or `...` where only a description of it came back."""
    return value_of(expression(value.text)) if value and value.literal else ...


def arguments(seen: Observation) -> list[Any]:
    call = expression(seen.call or "")
    return [value_of(argument) for argument in call.args] if isinstance(call, ast.Call) else []


def code(node: ast.AST) -> str:
    """A node as it is quoted in a message."""
    text = ast.unparse(node).partition("\n")[0]
    return text if len(text) <= 60 else text[:57] + "..."


def own_nodes(holder: ast.AST) -> Iterator[ast.AST]:
    """What is inside a node, in order, leaving out the functions and classes that it defines."""
    pending = list(ast.iter_child_nodes(holder))[::-1]
    while pending:
        yield (node := pending.pop())
        if not isinstance(node, Function | ast.Lambda | ast.ClassDef):
            pending += list(ast.iter_child_nodes(node))[::-1]


def matches(patterns: dict[str, str], text: str) -> Iterator[tuple[str, dict[str, str]]]:
    """The name of each pattern that is found in the text, with those of its named groups that took part."""
    for problem, pattern in patterns.items():
        if found := re.search(pattern, text):
            yield problem, {name: value for name, value in found.groupdict().items() if value}


def names_in(node: ast.AST) -> list[str]:
    return list(dict.fromkeys(inner.id for inner in ast.walk(node) if isinstance(inner, ast.Name)))


def nearest(name: str, known: list[str]) -> str | None:
    """The known name that was probably meant."""
    from difflib import get_close_matches

    plain = {other.lower().replace("_", "") for other in known[:2000] if other != name}
    wanted = name[:100].lower().replace("_", "")
    close = get_close_matches(wanted, plain, n=1, cutoff=0.74)
    alike = [other for other in known[:2000] if other != name and [other.lower().replace("_", "")] == close]
    return get_close_matches(name[:100], alike, n=1, cutoff=0)[0] if alike else None  # `KG` sooner than `kg`
