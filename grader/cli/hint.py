"""`grade hint ID`."""

from pathlib import Path

import click

from grader.cli.common import course_option, student_option
from grader.cli.completion import ids


@click.command()
@click.argument("id", shell_complete=ids)
@student_option
@course_option
def command(id: str, student: str | None, named: Path | None) -> None:
    """Give the next hint. In a quiz, it is for the first question that is still open and has hints."""
    from grader.cli.console import reading
    from grader.course.model import Quiz

    console, task = reading(id, named, student)
    if isinstance(task, Quiz):
        # An answer that is only recorded may be wrong, so its hints are still there once the rest are done.
        standing = console.progress().of
        unsure = (question for question in task.questions if standing(question.id).state != "passed")
        candidates = sorted(unsure, key=lambda question: standing(question.id).done)
    else:
        candidates = [task]
    exercise = next((candidate for candidate in candidates if candidate.hints), None)
    console.show(
        "hint", id=id, exercise=exercise, shown=console.workspace.next_hint(exercise) if exercise else ()
    )
