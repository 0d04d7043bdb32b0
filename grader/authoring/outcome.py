"""What `verify` has to say about one part of a course."""

from msgspec import Struct

from grader.course.problems import Problem


class Outcome(Struct, frozen=True):
    name: str
    problems: tuple[Problem, ...] = ()
    mutants: int = 0
    caught: int = 0
    equivalent: int = 0
    """Mutants that the teacher has marked as harmless. They count neither way."""
    versions: int = 1
