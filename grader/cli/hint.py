"""`grade hint ID`."""

from pathlib import Path

import click

from grader.cli.common import course_option, open_course, student_option
from grader.cli.completion import ids


@click.command()
@click.argument("id", shell_complete=ids)
@student_option
@course_option
def command(id: str, student: str | None, named: Path | None) -> None:
    """Give the next hint. In a quiz, it is for the first question that is still open and has hints."""
    from grader.cli.session import Session
    from grader.study.desk import Desk

    course = open_course(named)
    is_quiz = course.lookup(id) == "quiz"
    desk = Desk(course, Path())
    session = Session(desk)
    session.identify(id, student)
    if is_quiz:
        noted = desk.progress()
        exercise = next((q for q in desk.quiz(id).questions if q.hints and not noted.of(q.id).done), None)
    else:
        exercise = desk.exercise(id)
    session.show("hint", id=id, exercise=exercise, shown=desk.next_hint(exercise) if exercise else ())
