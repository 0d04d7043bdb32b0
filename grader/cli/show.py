"""`grade show ID`."""

from pathlib import Path

import click

from grader.cli.common import course_option, open_course, student_option
from grader.cli.completion import ids


@click.command()
@click.argument("id", shell_complete=ids)
@student_option
@course_option
def command(id: str, student: str | None, named: Path | None) -> None:
    """Show the task of an exercise, or the questions of a quiz."""
    from grader.cli.session import Session
    from grader.study.desk import Desk

    course = open_course(named)
    is_quiz = course.lookup(id) == "quiz"
    session = Session(Desk(course, Path()))
    session.identify(id, student)
    if not is_quiz:
        session.show_task(session.desk.exercise(id))
        return
    quiz = session.desk.quiz(id)
    session.show("quiz", quiz=quiz, mode="review")
    for number, question in enumerate(quiz.questions, 1):
        session.gap()
        session.show_task(question, position=(number, len(quiz.questions)))
