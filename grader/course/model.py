"""What a course is once it has been read."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

Kind = Literal["code", "predict_output", "fill_in", "find_bug", "choice", "number", "order_lines"]
Files = Mapping[str, bytes]
"""File contents by relative path, written with forward slashes."""


class Limits(Struct, frozen=True, kw_only=True):
    seconds: float = 2
    megabytes: int = 1024
    output_megabytes: float = 8


class Case(Struct, frozen=True, kw_only=True):
    """A visible check. Without `call`, the file runs as a program."""

    name: str | None = None
    call: str | None = None
    returns: str | None = None
    """The source text of a Python literal; `grader.course.literals.parse` gives its value."""
    raises: str | None = None
    stdin: str = ""
    prints: str | None = None
    tolerance: float | None = None
    weight: float = 1


class Mistake(Struct, frozen=True, kw_only=True):
    """An edit of the reference solution, and what to say to a student whose code behaves like it."""

    say: str
    replace: str = ""
    with_: str = ""
    behaviour: tuple[str, ...] = ()
    """In a released copy, which has no solution to edit: `Observation.behaviour` of each case."""


class Choice(Struct, frozen=True, kw_only=True):
    text: str
    why: str = ""
    right: bool = False


class Exercise(Struct, frozen=True, kw_only=True):
    id: str
    title: str
    folder: Path
    kind: Kind = "code"
    prompt: str = ""
    points: float = 1
    cases: tuple[Case, ...] = ()
    forbid: tuple[str, ...] = ()
    limits: Limits = Limits()
    hints: tuple[str, ...] = ()
    mistakes: tuple[Mistake, ...] = ()
    starter: Files = {}
    solution: Files = {}
    checks: Path | None = None
    choices: tuple[Choice, ...] = ()
    answer: str | None = None
    """The key of a `number` question, as text."""
    tolerance: float | None = None
    why: str = ""
    """The reason, shown once a question has been answered."""
    values: Mapping[str, Any] = {}
    """What was drawn for this student's version, as plain JSON data."""
    released: bool = False
    """This is the students' copy, which holds no solution, hidden check or key."""

    @property
    def main(self) -> str:
        """The name of the file that is graded."""
        return f"{self.id}.py"
