"""Feedback on code at each save.

A page holds a stamp for each file that it shows, and asks to be told when one is out of date. It then
asks for the verdict, and after that for the slow search for a line to look at.
"""

import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from grader.api import Graded
from grader.course import kinds
from grader.course.files import walk
from grader.course.model import Exercise
from grader.submissions.handin import Picked
from grader.web.changes import edits
from grader.web.job_queue import JobQueue
from grader.workspace import watch
from grader.workspace.progress import digest
from grader.workspace.watch import Snapshot
from grader.workspace.workspace import Workspace

_LONGEST_WAIT = 15  # seconds; a page that has been closed is watched no longer than this
_POLL = 0.025
_GONE = 0.3  # an editor that saves by renaming has put the file back by then


class Save(Struct, frozen=True):
    """A student's file as it was last seen, and what came of it."""

    exercise: Exercise
    seen: Snapshot
    checks: dict[Path, int]
    graded: Graded | None = None
    """None while there is no file, or only the untouched starter."""
    searched: bool = False

    @property
    def stamp(self) -> str:
        return digest(self.seen)

    @property
    def clock(self) -> str:
        """When the file was saved, which shows that a save was noticed even if its verdict is the same."""
        return time.strftime("%H:%M:%S", time.localtime(max(self.seen.saved, 0) / 1e9))

    @property
    def searching(self) -> bool:
        """Whether the slow search is still to come."""
        return bool(self.graded and not self.searched and (self.graded.repairable or self.graded.traceable))


class Saves:
    """Remembers the last verdict on each file, so that turning a page runs no endless loop again."""

    def __init__(self, queue: JobQueue) -> None:
        self._queue = queue
        self._last: dict[str, Save] = {}
        self._one_search = threading.Lock()

    def wait(
        self, workspace: Workspace, exercises: Sequence[Exercise], stamps: Mapping[str, str]
    ) -> list[str]:
        """The ids whose stamps are out of date, as soon as there is one. Empty, if no save comes in time."""
        deadline = time.monotonic() + _LONGEST_WAIT
        while time.monotonic() < deadline:
            began = time.thread_time()
            if changed := [each.id for each in exercises if self._changed(workspace, each, stamps[each.id])]:
                return changed
            time.sleep(min(max(_POLL, 20 * (time.thread_time() - began)), 1))
        return []

    def grade(self, workspace: Workspace, exercise: Exercise) -> Save:
        seen = watch.snapshot(workspace, exercise)
        save = Save(exercise, seen, edits(walk(exercise.folder)))
        last = self._last.get(exercise.id)
        if last and replace(last, graded=None, searched=False) == save:
            return last
        untouched = all(exercise.starter.get(name, b"") == text for name, text in seen.work.files.items())
        if not untouched or workspace.progress(self._queue.do).of(exercise.id).state != "new":
            task = workspace.task(exercise.id, code=seen.work.files)
            save = replace(save, graded=self._queue.do(lambda grader: workspace.grade(grader, task))[0])
        elif seen.work.files and kinds.of(exercise).runs_work:
            self._queue.do(lambda grader: grader.marking.engine.warm(exercise))  # while the student types
        if not (save.graded and save.graded.result.broken):
            self._last[exercise.id] = save
        return save

    def search(self, workspace: Workspace, exercise: Exercise) -> Save:
        """Look for a line to point at. Every other job goes first, and the search then starts again."""
        gave_way = False

        def abandon() -> bool:
            nonlocal gave_way
            gave_way = gave_way or self._queue.wanted
            return gave_way

        with self._one_search:
            while (save := self.grade(workspace, exercise)).searching and (graded := save.graded):
                gave_way = False
                found = self._queue.do(lambda grader: grader.repair(grader.trace(graded), abandon))
                if not gave_way:
                    save = self._last[exercise.id] = replace(save, graded=found, searched=True)
                    break
        return save

    def _changed(self, workspace: Workspace, exercise: Exercise, stamp: str) -> bool:
        seen = watch.snapshot(workspace, exercise)
        if digest(seen) == stamp:
            return False
        if seen == (nothing := Snapshot(Picked())):
            time.sleep(_GONE)
            return watch.snapshot(workspace, exercise) == nothing
        last = self._last.get(exercise.id)
        before = last.seen if last else nothing
        return seen == before or watch.saved(workspace, exercise, before) is not None
