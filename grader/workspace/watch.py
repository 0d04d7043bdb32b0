"""Notices a save by reading the files, which also works on drives that send no events."""

import time
from contextlib import suppress

from msgspec import Struct

from grader.course.model import Exercise
from grader.submissions.folder import Refused
from grader.submissions.handin import Picked
from grader.workspace.workspace import Workspace

_POLL = 0.015
_SETTLE = 0.004  # a file that reads the same after this long is taken to be whole
_SETTLE_EMPTY = 0.3  # many editors empty a file first, and write it a moment later


class Snapshot(Struct, frozen=True):
    """Two of these are equal if there was no save between them."""

    work: Picked
    saved: int = 0
    refusal: str = ""


def snapshot(workspace: Workspace, exercise: Exercise) -> Snapshot:
    try:
        work = workspace.work(exercise)
    except Refused as error:
        return Snapshot(Picked(), refusal=str(error))
    except KeyError:  # listed, and then moved away before it was read
        return Snapshot(Picked())
    with suppress(OSError):
        if work.source:
            return Snapshot(work, (workspace.folder / work.source).stat().st_mtime_ns)
    return Snapshot(Picked())


def saved(workspace: Workspace, exercise: Exercise, last: Snapshot) -> Snapshot | None:
    """A finished save since `last`. While an editor has moved the file away, nothing has been saved."""
    seen = snapshot(workspace, exercise)
    if seen == last or not (seen.work.files or seen.refusal):
        return None
    emptied = any(not content and last.work.files.get(name) for name, content in seen.work.files.items())
    time.sleep(_SETTLE_EMPTY if emptied or seen.refusal else _SETTLE)
    return seen if snapshot(workspace, exercise) == seen else None


def next_save(workspace: Workspace, exercise: Exercise, last: Snapshot) -> Snapshot:
    while True:
        began = time.process_time()
        if seen := saved(workspace, exercise, last):
            return seen
        # A crowded folder is read less often, so that watching never takes much of a core.
        time.sleep(min(max(_POLL, 20 * (time.process_time() - began)), 0.5))
