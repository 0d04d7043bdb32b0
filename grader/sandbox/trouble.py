"""What ends a check against the student's will."""

from typing import Any

from grader.sandbox.wire.frames import WireError


class Trouble(WireError):
    """`cause` and `facts` are named as in `grader.grading.verdict.Observation`."""

    def __init__(self, cause: str, **facts: Any) -> None:
        super().__init__(cause)
        self.cause = cause
        self.facts = facts
