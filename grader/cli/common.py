"""What every command shares: the options for the course and the student, and standard output."""

import os
import sys
from pathlib import Path

import click

from grader.invocation import inert

course_option = click.option(
    "--course",
    "named",
    envvar="GRADE_COURSE",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="The course's folder. By default the nearest one, or else the bundled course.",
)
student_option = click.option("--student", metavar="ID", help="Your student id, if the course asks for one.")


def coloured() -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or (sys.stdout.isatty() and os.environ.get("TERM") != "dumb")


def say(text: str = "", *, json: bool = False) -> None:
    """Print text that is already safe: a rendered template, or words of our own."""
    click.echo(inert(text, json=json), color=coloured())
