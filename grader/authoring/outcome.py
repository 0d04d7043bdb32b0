"""What `verify` has to say about one part of a course."""

from collections.abc import Iterable

from msgspec import Struct

from grader.course.problems import Problem


class Remark(Struct, frozen=True):
    problem: Problem
    warning: bool = False
    """It may be harmless, so it fails only under --strict."""
    detail: tuple[str, ...] = ()
    """Lines to show under it, such as a diff."""


class Outcome(Struct, frozen=True, kw_only=True):
    name: str
    remarks: tuple[Remark, ...] = ()
    mutants: int = 0
    caught: int = 0
    equivalent: int = 0
    """Mutants that the teacher has marked as harmless. They count neither way."""
    versions: int = 1


def errors(problems: Iterable[Problem]) -> tuple[Remark, ...]:
    return tuple(Remark(problem) for problem in problems)
