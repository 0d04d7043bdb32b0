"""`.grade-progress.json`: the latest grades and hints. Grading rebuilds it, so a damaged one is ignored."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from grader.submissions.folder import Refused, read_file
from grader.workspace import files

NAME = ".grade-progress.json"
VERSION = 1
_MOST_EARLIER = 8
State = Literal["new", "changed", "tried", "unchecked", "recorded", "passed"]


class Standing(Struct, frozen=True):
    state: State = "new"
    """`recorded` is as far as a student can get where only the teacher has the key.

    `unchecked` is code that loads, and that only the teacher has checks for. It is not done.
    `changed` is work that was graded once, and has no grade as it is now.
    """
    score: float = 0
    max_score: float = 0

    @property
    def done(self) -> bool:
        return self.state in ("recorded", "passed")

    @property
    def needs_work(self) -> bool:
        return self.state in ("new", "changed", "tried")


class StoredGrade(Standing, frozen=True):
    """A standing, with digests of what it was earned on. Up to release 0.3 there were none."""

    work: str = ""
    exercise: str = ""


class ProgressFile(Struct, kw_only=True):
    version: int = VERSION
    exercises: dict[str, StoredGrade] = {}
    """The latest grade of each exercise."""
    earlier: dict[str, list[StoredGrade]] = {}
    """Earlier grades, which count again if the student goes back to that work."""
    quizzes: dict[str, dict[str, float]] = {}
    """The quizzes that have been begun, with the points of the questions that they had then."""
    hints: dict[str, int] = {}
    """By exercise, how many hints have been shown."""

    def of(self, id: str) -> list[StoredGrade]:
        return [self.exercises[id], *self.earlier.get(id, ())] if id in self.exercises else []

    def add(self, id: str, note: StoredGrade) -> None:
        """Store a grade. Of the earlier ones, passes are kept first, so failed saves do not push them out."""
        others = [old for old in self.of(id) if old.work not in ("", note.work)]
        self.earlier[id] = sorted(others, key=lambda old: old.needs_work)[:_MOST_EARLIER]
        self.exercises[id] = note


def load(folder: Path) -> ProgressFile:
    try:
        return msgspec.json.decode(read_file(folder / NAME, NAME).decode("utf-8-sig"), type=ProgressFile)
    except (Refused, ValueError, RecursionError, msgspec.DecodeError):
        return ProgressFile()


@contextmanager
def editing(folder: Path) -> Iterator[ProgressFile]:
    with files.locked(folder):
        before = msgspec.json.encode(notes := load(folder))
        yield notes
        # A later release's file may hold more than this one knows.
        if (after := msgspec.json.encode(notes)) != before and notes.version <= VERSION:
            with suppress(OSError):  # work in a folder that cannot be written is still graded
                files.replace(folder / NAME, after)
