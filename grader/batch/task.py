"""What a worker is sent, and what it sends back."""

from pathlib import Path

from msgspec import Struct

from grader.submissions.submission import Submission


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
