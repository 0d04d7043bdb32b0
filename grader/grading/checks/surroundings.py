"""What lies around the student's code while checks run: the checks' own process."""

from collections.abc import Sequence
from contextlib import suppress
from os import getcwd  # bound now, since a check may patch `os`
from typing import Any

from grader.grading.checks import capturing, process_state
from grader.grading.checks.data_files import PATHS, DataFiles
from grader.sandbox import scratch
from grader.sandbox.access_policy import AccessPolicy
from grader.sandbox.fork_server import ForkServer
from grader.sandbox.host import Surroundings
from grader.sandbox.inside.confine import SECOND_USER
from grader.sandbox.session import Plan, Session


class AmongChecks(Surroundings):
    def __init__(
        self, fork_server: ForkServer, plan: Plan, folder: str, student: Session | None = None
    ) -> None:
        """For the reference solution, `student` is the session whose temporary files it shares."""
        self.access_policy = AccessPolicy(folder)
        self.session = Session(fork_server, plan, self)
        self._student = student or self.session
        self.session.shared = [student.scratch] if student else []
        self._places = (self.session.scratch, self._student.scratch)
        self._data_files = DataFiles(folder, self.session.scratch)

    def news(self, told: dict[Any, Any]) -> list[tuple[Any, ...]]:
        if (
            "a second user" in self.session.means
        ):  # what a check has just written must be the student's to use
            for folder in set(self._places):
                scratch.hand_over(folder, SECOND_USER)
        found, folder = process_state.news(told), self.session.folder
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
        return [self._data_files.lend(value) if type(value) in PATHS else value for value in values]

    def heard(self, message: Any, blob: bytes) -> None:
        self._data_files.heard(message, blob)
