"""What every command shares: finding the course, and writing to the terminal."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from grader.cli import ci
from grader.course.locate import Found, find_course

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


def open_course(named: Path | None, *, avoid: Iterable[Path] = (), around: Iterable[Path] = ()) -> "Course":
    from grader.course.course import Course

    found = locate_course(named, avoid=avoid, around=around)
    return Course(found.root, bundled=found.bundled)


def locate_course(named: Path | None, *, avoid: Iterable[Path] = (), around: Iterable[Path] = ()) -> Found:
    """A course's checks are trusted code, so none comes from inside `avoid`, or in or around `around`."""
    found = find_course(named, avoid=avoid, around=around)
    for folder in found.passed_over:
        way = (
            "Keep the course apart from the hand-ins." if avoid else "If you trust it, name it with --course."
        )
        warn(f"Passed over the course in {folder}, since the work being graded could have supplied it. {way}")
    return found


def coloured() -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or (sys.stdout.isatty() and os.environ.get("TERM") != "dumb")


def say(text: str = "", *, json: bool = False) -> None:
    """Print text that is already safe: a rendered template, or words of our own."""
    click.echo(ci.inert(text, json=json), color=coloured())


def warn(text: str) -> None:
    """Print any text on standard error. It may quote a student's file or its name."""
    from grader.report.text import safe

    click.echo(ci.inert(safe(text)), err=True)
