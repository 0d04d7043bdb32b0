"""What a worker is sent, and what it sends back."""

from pathlib import Path

from msgspec import Struct

from grader.judge.submission import Submission
from grader.report.html import Code
from grader.report.result import Check, Result


class Job(Struct, frozen=True, kw_only=True):
    """What is the same for a whole run."""

    course: Path
    secrets: tuple[Path, ...] = ()
    diagnose: bool = False
    unconfined: bool = False


class Part(Struct, frozen=True, kw_only=True):
    """The work on one exercise. A quiz has a part for each question."""

    exercise: str
    submission: Submission
    problem: str = ""
    """Why the hand-in was refused."""
    fault: str = ""
    """Why the course cannot mark this student's version, which is no fault of theirs."""
    detail: str = ""
    """What is wrong with the spec, where the version cannot be made. It may quote a key."""

    @property
    def absent(self) -> bool:
        return not self.submission.files and not self.submission.answer


class Task(Struct, frozen=True, kw_only=True):
    student: str
    id: str
    """Of an exercise or a quiz."""
    version: str = ""
    """The id whose version the student was given, where there are versions."""
    parts: tuple[Part, ...]


class Guards(Struct, frozen=True):
    """The confinement that was probed where the code ran."""

    complete: bool
    means: str
    enforced: tuple[str, ...]
    missing: tuple[str, ...]


class Slip(Struct, frozen=True, kw_only=True):
    """How a part went wrong, as the teacher sees it. Parts that behave alike share `behaviour`."""

    behaviour: str
    gist: str
    diagnosis: str
    failing: tuple[Check, ...]
    code: int | None
    """Its place in `Record.code`."""


class Record(Struct, frozen=True, kw_only=True, omit_defaults=True):
    student: str
    id: str
    result: Result
    """As it is handed back."""
    revealed: Result | None = None
    """With hidden checks' calls and values, where that differs."""
    code: tuple[Code, ...] = ()
    slips: tuple[Slip, ...] = ()
    guards: Guards | None = None
    """None where no code of the student's ran."""
    diagnosed: bool = False

    def shown(self, reveal: bool) -> Result:
        return self.revealed if reveal and self.revealed else self.result
