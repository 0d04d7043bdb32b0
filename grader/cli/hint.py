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
    from grader.cli.session import reading
    from grader.course.model import Quiz

    session, task = reading(id, named, student)
    noted = session.desk.progress()
    candidates = [q for q in task.questions if not noted.of(q.id).done] if isinstance(task, Quiz) else [task]
    exercise = next((candidate for candidate in candidates if candidate.hints), None)
    session.show("hint", id=id, exercise=exercise, shown=session.desk.next_hint(exercise) if exercise else ())
