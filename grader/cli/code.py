"""A code exercise in the terminal: once, or at every save."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import click

from grader.cli.common import say, warn
from grader.cli.session import Session
from grader.course.model import Exercise
from grader.judge.handin import Picked
from grader.judge.judge import Judge
from grader.judge.submission import Submission
from grader.report.result import Result, as_json


def grade(session: Session, judge: Judge, exercise: Exercise, again: str) -> Result:
    work = session.desk.work(exercise)
    if work.files:
        return _graded(session, judge, exercise, work)
    result = session.desk.grade(judge, exercise).result
    _start(session, exercise, again=again)
    return result


def watch(session: Session, judge: Judge, exercise: Exercise) -> Result:
    """Returns the last result, once the student has pressed Ctrl-C."""
    from grader.study.watch import next_save, snapshot

    desk = session.desk
    result = None
    try:
        if not desk.work(exercise).files:
            result = desk.grade(judge, exercise).result
            _start(session, exercise, watching=True)
            seen = snapshot(desk, exercise)
            judge.run(exercise, seen.work.files)  # so that the first save finds every process warm
            session.show("watching", file=exercise.main)
            seen = next_save(desk, exercise, seen)
        else:
            seen = snapshot(desk, exercise)
        while True:
            if seen.refusal:
                warn(seen.refusal)
            else:
                outdated = partial(lambda last: snapshot(desk, exercise) != last, seen)
                result = _graded(session, judge, exercise, seen.work, outdated)
                if session.quiet:
                    say(as_json(result), json=True)
            session.show("watching", file=seen.work.source or exercise.main)
            if not sys.stdout.isatty():
                session.gap()
            seen = next_save(desk, exercise, seen)
            if sys.stdout.isatty():
                session.show("grading")
    except KeyboardInterrupt:
        if result is None:
            raise
        session.gap()
        return result


def _start(session: Session, exercise: Exercise, **facts: object) -> None:
    written = [str(path) for path in session.desk.start(exercise)]
    session.show("started", exercise=exercise, written=written, **facts)
    if session.quiet:
        warn(f"Wrote the starter: {', '.join(written)}")


def _graded(
    session: Session,
    judge: Judge,
    exercise: Exercise,
    work: Picked,
    outdated: Callable[[], bool] | None = None,
) -> Result:
    """`outdated` is for watch mode, where each verdict replaces the last, and a save ends the repair."""
    desk = session.desk
    graded = desk.grade(judge, exercise, Submission(student=desk.student, files=work.files))
    if outdated and not session.quiet:
        click.clear()
    notes = () if desk.file else work.notes
    session.show_graded("result", graded, file=work.source, notes=notes)
    if session.quiet:
        for note in notes:
            warn(note)
    if exercise.released and not graded.result.passed:
        _warn_of_edited_starter(desk.course.root, exercise, work)
    repaired = desk.repair(judge, graded, outdated)
    if repaired is not graded:
        session.show_graded("repair", repaired, earlier=graded.result.diagnosis)
        session.gap()
    session.show_onward(repaired.result)
    return repaired.result


def _warn_of_edited_starter(course: Path, exercise: Exercise, work: Picked) -> None:
    from grader.authoring import destination

    name = f"exercises/{exercise.id}/starter/{exercise.main}"
    if work.files.get(exercise.main) != exercise.starter.get(exercise.main) and destination.edited(
        course, name
    ):
        warn(f"You have changed {name}, but the file that is graded is {work.source}. Do your work there.")
