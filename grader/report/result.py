"""The plain value that feeds every output."""

from msgspec import Struct

from grader.judge.verdict import Status

VERSION = 1


class Check(Struct, frozen=True, kw_only=True):
    name: str
    hidden: bool
    status: Status
    message: str


class Diagnosis(Struct, frozen=True, kw_only=True):
    kind: str
    line: int | None
    message: str
    file: str | None = None


class Result(Struct, frozen=True, kw_only=True):
    version: int = VERSION
    student: str
    exercise: str
    passed: bool
    score: float
    max_score: float
    checks: tuple[Check, ...]
    diagnosis: Diagnosis | None = None
