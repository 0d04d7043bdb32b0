"""A submission that did not pass, with everything that a diagnosis may look at."""

import ast
import re
from functools import cached_property
from typing import Any

from grader.course.model import Exercise, Files
from grader.judge import syntax
from grader.judge.syntax import Function, Program
from grader.judge.verdict import Finding, Observation, Value, Verdict

MAX_BYTES = 100_000
"""A longer file is diagnosed by what it did, and not by its text."""


class Attempt:
    def __init__(self, exercise: Exercise, files: Files, verdict: Verdict) -> None:
        self.exercise, self.files, self.verdict = exercise, files, verdict
        self.failures = [seen for seen in verdict.observations if seen.status not in ("passed", "skipped")]
        self._programs: dict[str, Program | None] = {}

    @cached_property
    def first(self) -> Observation:
        """The failure that the student is shown first, and so the one to explain."""
        return self.failures[0]

    def text(self, file: str) -> str:
        data = self.files.get(file, self.exercise.starter.get(file, b""))
        return text_of(data) if len(data) <= MAX_BYTES else ""

    def line(self, file: str, number: int) -> str:
        return "".join(self.text(file).split("\n")[number - 1 : number])

    def program(self, file: str) -> Program | None:
        if file not in self._programs:
            try:
                tree = syntax.parse(self.text(file))
            except syntax.TooComplex:
                tree = None
            self._programs[file] = Program(tree) if tree else None
        return self._programs[file]

    @cached_property
    def function(self) -> Function | None:
        """The definition of the function that the first failure called."""
        program = self.program(self.exercise.main)
        binders = program.bindings[program.tree].get(function_called(self.first) or "") if program else None
        return binders[-1] if binders and isinstance(binders[-1], Function) else None

    def finding(
        self, kind: str, line: int | None = None, file: str | None = None, /, **facts: Any
    ) -> Finding:
        """A finding drawn from what the first failure showed."""
        file = file or (self.exercise.main if line else None)
        return Finding(kind=kind, line=line, file=file, facts=facts, secret=self.first.hidden)


def text_of(data: bytes) -> str:
    return data.decode("utf-8-sig", "replace").replace("\r\n", "\n").replace("\r", "\n")


def function_called(seen: Observation) -> str | None:
    """None where the file ran as a program."""
    found = re.match(r"(\w+)\(", seen.call or "")
    return found[1] if found else seen.call


def literal(value: Value | None) -> Any:
    """The value itself, or `...` where only a description of it came back."""
    try:
        tree = syntax.parse(value.text) if value and value.literal else None
        return ast.literal_eval(tree.body[0].value) if tree and isinstance(tree.body[0], ast.Expr) else ...
    except (syntax.TooComplex, ValueError, TypeError, IndexError, RecursionError):
        return ...
