"""What lies around the student's code while checks run: the checks' own process."""

from collections.abc import Sequence
from contextlib import suppress
from os import getcwd  # bound now, since a check may patch `os`
from typing import Any

from grader.judge.checks import ambient, capturing
from grader.judge.checks.lending import PATHS, Lender
from grader.sandbox import scratch
from grader.sandbox.exposure import Exposure
from grader.sandbox.host import Surroundings
from grader.sandbox.inside.confine import SECOND_USER
from grader.sandbox.nursery import Nursery
from grader.sandbox.session import Plan, Session


class AmongChecks(Surroundings):
    def __init__(self, nursery: Nursery, plan: Plan, folder: str, student: Session | None = None) -> None:
        """For the reference solution, `student` is the session whose temporary files it shares."""
        self.exposure = Exposure(folder)
        self.session = Session(nursery, plan, self)
        self._student = student or self.session
        self.session.shared = [student.scratch] if student else []
        self._places = (self.session.scratch, self._student.scratch)
        self._lender = Lender(folder, self.session.scratch)

    def news(self, told: dict[Any, Any]) -> list[tuple[Any, ...]]:
        if (
            "a second user" in self.session.means
        ):  # what a check has just written must be the student's to use
            for folder in set(self._places):
                scratch.hand_over(folder, SECOND_USER)
        found, folder = ambient.news(told), self.session.folder
        with suppress(OSError):  # the student's code may have removed it
            folder = getcwd()
        folder = self.session.folder if folder == self._student.folder else folder
        if folder != told.setdefault("folder", self.session.folder) and folder.startswith(self._places):
            told["folder"] = folder
            found.append(("apply", "os", "chdir", folder))
        return found

    def echo(self, output: bytes, errors: bytes) -> None:
        capturing.echo(output.decode(errors="replace"), errors.decode(errors="replace"))

    def repeat(self, notice: Any) -> None:
        capturing.repeat(notice)

    def lend(self, values: Sequence[Any]) -> Sequence[Any]:
        return [self._lender.lend(value) if type(value) in PATHS else value for value in values]

    def heard(self, message: Any, blob: bytes) -> None:
        self._lender.heard(message, blob)
