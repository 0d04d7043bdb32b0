"""`grade show ID`."""

from pathlib import Path

import click

from grader.cli.common import course_option, student_option
from grader.cli.completion import ids


@click.command()
@click.argument("id", shell_complete=ids)
@student_option
@course_option
def command(id: str, student: str | None, named: Path | None) -> None:
    """Show the task of an exercise, or the questions of a quiz."""
    from grader.cli.console import reading
    from grader.course.model import Quiz

    console, task = reading(id, named, student)
    if not isinstance(task, Quiz):
        console.show_task(task)
        return
    console.show("quiz", quiz=task, mode="review")
    for number, question in enumerate(task.questions, 1):
        console.gap()
        console.show_task(question, position=(number, len(task.questions)))
