"""How far a student has come. Grading can always restore it, so a damaged file counts as empty."""

from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from grader.report.result import Result
from grader.submissions.folder import Refused, read_file
from grader.workspace import files

NAME = ".grade-progress.json"
VERSION = 1
State = Literal["new", "tried", "unchecked", "recorded", "passed"]


class Standing(Struct, frozen=True):
    state: State = "new"
    """`recorded` is as far as a student can get where only the teacher has the key.

    `unchecked` is code that loads, and that only the teacher has checks for. It is not done.
    """
    score: float = 0
    max_score: float = 0

    @property
    def done(self) -> bool:
        return self.state in ("recorded", "passed")

    @property
    def needs_work(self) -> bool:
        return self.state in ("new", "tried")


class Progress(Struct, kw_only=True):
    version: int = VERSION
    exercises: dict[str, Standing] = {}
    quizzes: dict[str, dict[str, float]] = {}
    """Each quiz's questions and their points, so that its standing follows from theirs."""
    hints: dict[str, int] = {}
    """How many have been shown."""

    def of(self, id: str) -> Standing:
        """The standing of an exercise or a quiz."""
        if not self.quizzes.get(id):
            return self.exercises.get(id, Standing())
        parts = [self.exercises.get(question, Standing()) for question in self.quizzes[id]]
        states = {part.state for part in parts}
        mixed: State = "unchecked" if "unchecked" in states else "recorded"
        mixed = "tried" if any(part.needs_work for part in parts) else mixed
        state = parts[0].state if len(states) == 1 else mixed
        return Standing(state, sum(part.score for part in parts), sum(self.quizzes[id].values()))


def standing(result: Result) -> Standing:
    if result.by_hand and not result.recorded:
        return Standing()
    state: State = "recorded" if result.recorded else "passed" if result.passed else "tried"
    return Standing("unchecked" if result.unchecked else state, result.score, result.max_score)


def load(folder: Path) -> Progress:
    try:
        return msgspec.json.decode(read_file(folder / NAME, NAME).decode("utf-8-sig"), type=Progress)
    except (Refused, ValueError, RecursionError, msgspec.DecodeError):
        return Progress()


def save(folder: Path, progress: Progress) -> None:
    if progress.version <= VERSION:  # a later release's file may hold more than this one knows
        with suppress(OSError):  # work in a folder that cannot be written is still graded
            files.replace(folder / NAME, msgspec.json.encode(progress))
