"""An exercise that is done in a file, in the terminal: once, or at every save."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import click

from grader.api import Grader
from grader.cli.common import say
from grader.cli.console import Console
from grader.course import kinds
from grader.course.model import Exercise
from grader.invocation import warn
from grader.report.result import Result, as_json
from grader.submissions.handin import Picked


def grade(console: Console, grader: Grader, exercise: Exercise, again: str) -> Result:
    work = console.workspace.work(exercise)
    if work.files:
        return _graded(console, grader, exercise, work)
    result = console.workspace.grade(grader, console.workspace.task(exercise.id))[0].result
    _start(console, exercise, again=again)
    return result


def watch(console: Console, grader: Grader, exercise: Exercise) -> Result:
    """Returns the last result, once the student has pressed Ctrl-C."""
    from grader.workspace.watch import next_save, snapshot

    workspace = console.workspace
    result = None
    try:
        if not workspace.work(exercise).files:
            result = workspace.grade(grader, workspace.task(exercise.id))[0].result
            _start(console, exercise, watching=True)
            seen = snapshot(workspace, exercise)
            # Grading the starter lets the first save find every process warm.
            grader.verdict(exercise, seen.work.files)
            console.show("watching", file=exercise.file)
            seen = next_save(workspace, exercise, seen)
        else:
            seen = snapshot(workspace, exercise)
        while True:
            if seen.refusal:
                warn(seen.refusal)
            else:
                outdated = partial(lambda last: snapshot(workspace, exercise) != last, seen)
                result = _graded(console, grader, exercise, seen.work, outdated)
                if console.quiet:
                    say(as_json(result), json=True)
            console.show("watching", file=seen.work.source or exercise.file)
            if not sys.stdout.isatty():
                console.gap()
            seen = next_save(workspace, exercise, seen)
            if sys.stdout.isatty():
                console.show("grading")
    except KeyboardInterrupt:
        if result is None:
            raise
        console.gap()
        return result


def _start(console: Console, exercise: Exercise, **facts: object) -> None:
    written = [str(path) for path in console.workspace.start(exercise)]
    facts["has_modules"] = not exercise.module and any(name.endswith(".py") for name in written[1:])
    console.show("started", exercise=exercise, written=written, by_hand=kinds.of(exercise).by_hand, **facts)
    if console.quiet:
        warn(f"Wrote the starter: {', '.join(written)}")


def _graded(
    console: Console,
    grader: Grader,
    exercise: Exercise,
    work: Picked,
    outdated: Callable[[], bool] | None = None,
) -> Result:
    """`outdated` is for watch mode, where each verdict replaces the last, and a save ends the repair."""
    workspace = console.workspace
    [graded] = workspace.grade(grader, workspace.task(exercise.id, code=work.files))
    if outdated and not console.quiet:
        click.clear()
    notes = () if workspace.file else work.notes
    console.show_graded(
        "written" if graded.result.by_hand else "result", graded, file=work.source, notes=notes
    )
    if console.quiet:
        for note in notes:
            warn(note)
    if exercise.released and not graded.result.passed:
        _warn_of_edited_starter(workspace.course.root, exercise, work)
    if (traced := grader.trace(graded)) is not graded:
        console.show_graded("evidence", traced)
    if (repaired := grader.repair(traced, outdated)) is not traced:
        console.show_graded("repair", repaired, earlier=graded.result.diagnosis)
    if repaired is not graded:
        console.gap()
    console.show_onward(repaired.result)
    return repaired.result


def _warn_of_edited_starter(course: Path, exercise: Exercise, work: Picked) -> None:
    from grader.authoring import destination

    for own in (exercise.file, *(name for name in work.files if name != exercise.main)):
        name, graded = (
            f"exercises/{exercise.id}/starter/{own}",
            exercise.main if own == exercise.file else own,
        )
        if work.files.get(graded) != exercise.starter.get(graded) and destination.edited(course, name):
            shown = work.source if own == exercise.file else own
            warn(f"You have changed {name}, but the file that is graded is {shown}. Do your work there.")
