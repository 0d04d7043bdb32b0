"""Connects a session to the checks' process: their output, settings, folder and data files."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from os import getcwd  # bound now, since a check may patch `os`
from pathlib import Path
from typing import Any

from grader.grading.checks import capturing, process_state
from grader.grading.checks.data_files import PATHS, DataFiles
from grader.grading.checks.messages import Setup
from grader.sandbox import scratch
from grader.sandbox.confined_session import ConfinedSession
from grader.sandbox.context import Surroundings
from grader.sandbox.inside.confine import AS_SECOND_USER, SECOND_USER
from grader.sandbox.notebook import session_for
from grader.sandbox.object_guard import ObjectGuard
from grader.sandbox.session import Plan, Session
from grader.sandbox.trouble import Trouble


def open_session(
    setup: Setup, plan: Plan, guard: ObjectGuard, student: Session | None = None
) -> ConfinedSession:
    """Open a session for checks. The solution's session shares the temporary files of `student`."""
    session = session_for(setup.sandbox, plan, guard)
    session.shared = [student.scratch] if student else []
    session.context.surroundings = _AmongChecks(os.path.dirname(setup.checks), session, student or session)
    return session


class _AmongChecks(Surroundings):
    def __init__(self, folder: str, session: ConfinedSession, student: Session) -> None:
        super().__init__(folder)
        self.session = session
        self._student = student
        self._places = (session.scratch, student.scratch)
        self._data_files = DataFiles(folder, session.scratch)

    def news(self, told: dict[Any, Any]) -> list[tuple[Any, ...]]:
        if AS_SECOND_USER in self.session.means:  # what a check has written must be the student's to use
            for folder in set(self._places):
                scratch.hand_over(folder, SECOND_USER)
        found, folder = process_state.news(told), self.session.folder
        if self.session.place != folder:  # it runs in a folder of its own
            return found
        with suppress(OSError):  # the student's code may have removed it
            folder = getcwd()
        folder = self.session.folder if folder == self._student.folder else folder
        if folder != told.setdefault("folder", self.session.folder) and folder.startswith(self._places):
            told["folder"] = folder
            found.append(("apply", "os", "chdir", (folder,)))
        return found

    def echo(self, output: bytes, errors: bytes) -> None:
        capturing.echo(output.decode(errors="replace"), errors.decode(errors="replace"))

    def repeat(self, notice: Any) -> None:
        capturing.repeat(notice)

    def lend(self, values: Sequence[Any]) -> Sequence[Any]:
        return [self._data_files.lend(value) if type(value) in PATHS else value for value in values]

    def heard(self, message: Any, blob: bytes) -> None:
        self._data_files.heard(message, blob)

    def stand_in(self, value: Any) -> Any:
        if type(value).__name__ == "LocalPath":  # pytest's `tmpdir`
            return Path(value)
        numpy = sys.modules.get("numpy")
        if numpy and issubclass(type(value), numpy.ndarray | numpy.void) and _hides_fields(value):
            raise Trouble("broken", "it hands over some fields of an array, with the others between them")
        resolve = getattr(type(value), "__grader_resolve__", None)
        return value if resolve is None else resolve(value)


def _hides_fields(array: Any) -> bool:
    dtype = array.dtype
    has_gaps = dtype.names and sum(dtype[name].itemsize for name in dtype.names) < dtype.itemsize
    return bool(has_gaps) and array.base is not None and array.base.dtype != dtype
