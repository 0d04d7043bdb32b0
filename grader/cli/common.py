"""What every command shares: finding the course, and writing to the terminal."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from grader.course.course import Course

course_option = click.option(
    "--course",
    "named",
    envvar="GRADE_COURSE",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="The course's folder. By default the nearest one, or else the bundled course.",
)
student_option = click.option("--student", metavar="ID", help="Your student id, if the course asks for one.")


def open_course(named: Path | None, *, avoid: Iterable[Path] = ()) -> "Course":
    """A course's checks are trusted code, so `avoid` names the work that must not supply them."""
    from grader.course.course import Course
    from grader.course.locate import find_course

    found = find_course(named, avoid=avoid)
    for folder in found.passed_over:
        if folder != found.root:
            warn(
                f"Passed over the course in {folder}, since the work being graded could have supplied it. "
                "If you trust it, name it with --course."
            )
    return Course(found.root)


def coloured() -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or (sys.stdout.isatty() and os.environ.get("TERM") != "dumb")


def say(text: str = "") -> None:
    """Print text that is already safe: a rendered template, or words of our own."""
    from grader.cli import ci

    click.echo(ci.inert(text), color=coloured())


def warn(text: str) -> None:
    """Print any text on standard error. It may quote a student's file or its name."""
    from grader.cli import ci
    from grader.report.text import safe

    click.echo(ci.inert(safe(text)), err=True)
