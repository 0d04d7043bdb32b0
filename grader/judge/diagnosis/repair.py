"""Looks for one small edit of the student's program that makes every check pass.

The budget counts runs and executed lines, never seconds, so the same file always gets the same hint.
"""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import TYPE_CHECKING

from grader.judge import edits
from grader.judge.changes.source import Change, Source
from grader.judge.diagnosis.attempt import Attempt
from grader.judge.forbid import offence
from grader.judge.verdict import Finding

if TYPE_CHECKING:
    from grader.judge.engine import Engine

RUNS = 400


def search(engine: "Engine", attempt: Attempt, steps: int, abandon: Callable[[], bool]) -> Finding | None:
    exercise = attempt.exercise
    source = edits.read(attempt.text(exercise.main))
    if not source:
        return None
    for edit in islice(edits.applied(source, _changes(source)), RUNS):
        if abandon():
            return None
        files = {**attempt.files, exercise.main: edit.source.encode()}
        if engine.run(exercise, files, stop_early=True, steps=steps).passed and not offence(exercise, files):
            return Finding(kind="edit", line=edit.line, file=exercise.main, facts={"edit": edit.kind})
    return None


def _changes(source: Source) -> Iterator[Change]:
    for changer in (*edits.TELLTALES, *edits.SLIPS, *edits.LONG_SHOTS):
        yield from changer(source)
