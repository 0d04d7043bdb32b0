"""Runs many versions of a program in one process, which costs a fraction of a process for each.

One version can leave traces for the next, so what happens here is never a grade. It serves to rule edits out.
"""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from grader.sandbox.confined_session import ConfinedSession
from grader.sandbox.fork_server import Sandbox
from grader.sandbox.guarded import GuardedRemote
from grader.sandbox.session import Plan
from grader.sandbox.trouble import Raised, Trouble
from grader.sandbox.wire.frames import WireError

_MOST_USES = 200  # of one process, which bounds what piles up in it


class ReusedSession(ConfinedSession):
    def __init__(self, sandbox: Sandbox, plan: Plan) -> None:
        self._kept: GuardedRemote | None = None
        self._uses = 0
        self._written = dict(plan.files)
        super().__init__(sandbox, plan)
        self.keeps_figures = False

    @property
    def processes(self) -> int:
        return self._started

    def use(self, files: Mapping[str, bytes]) -> None:
        """Replace the contents of the files for the next case."""
        if any(self.plan.files.get(name, content) != content for name, content in files.items()):
            self.plan = self.plan._replace(files={n: files.get(n, was) for n, was in self.plan.files.items()})
            self._module = None

    def steps_taken(self) -> int:
        """The steps that the last case took. A case that was cut short counts as having taken all."""
        left = 0
        with suppress(WireError, Exception):
            left = self._kept.request("steps_left") if self._kept else 0
        most = self.plan.steps or 0
        return most - min(max(left, 0), most) if type(left) is int else most

    def explain(self, error: BaseException) -> Raised:
        """Give only the error's type. No feedback is made from this session, so the process is not asked."""
        return Raised(type=type(error).__name__[:200])

    def machine_fault(self, cause: str, raised: Raised | None) -> Trouble | None:
        return None

    def close(self) -> None:
        kept, self._kept = self._kept, None
        self._end(kept)
        super().close()

    def _start(self, is_students: bool = True) -> GuardedRemote:
        if self.place != self.folder:  # a case with files of its own
            return super()._start(is_students)
        self._uses += 1
        if self._kept is None or self._kept.trouble or not self._uses % _MOST_USES:
            self.close()
            self._lay_out()
            self._kept = super()._start(is_students)
        else:
            changed = (file for file in self.plan.files.items() if file[1] != self._written[file[0]])
            self._kept.tell("again", tuple(changed))
            self._kept.begin(self.plan.seconds)
        self._written = dict(self.plan.files)
        return self._kept

    def _end(self, remote: GuardedRemote | None) -> Any:
        return None if remote is self._kept else super()._end(remote)
