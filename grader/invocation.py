"""What follows from where the grader was started: its course, who reads the result, and how it warns.

The `grade` command and `grader.grade()` both decide these here. Under CI, the work is not trusted, and the
student reads the log. Every command starts here, so slow imports wait until they are needed.
"""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

import click

from grader.course.locate import Found, find_course

if TYPE_CHECKING:
    from grader.api import Audience, Grader
    from grader.course.course import Course
    from grader.workspace.workspace import Workspace


def on_github() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def in_ci() -> bool:
    """Whether this is a CI job, whose log is handed back to the student."""
    # Jenkins before 2.289 and Azure Pipelines do not set CI.
    named = on_github() or "JENKINS_URL" in os.environ or "TF_BUILD" in os.environ
    return named or os.environ.get("CI", "").lower() not in ("", "0", "false", "no")


def inert(text: str, *, json: bool = False) -> str:
    """Text for the log, in which nothing that a student wrote can be taken for a runner's command."""
    if not in_ci():
        return text
    if json:
        return re.sub(r"##(?=(vso)?\[)", r"#\\u0023", text)
    text = re.sub(r"##(?=(vso)?\[)", "## ", text)
    return re.sub(r"(^|[\r\n])([^\S\r\n]*)::", r"\1\2| ::", text)


def warn(text: str) -> None:
    """Print any text on standard error. It may quote a student's file or its name."""
    from grader.report.text import safe

    click.echo(inert(safe(text)), err=True)


def warn_if_unconfined(grader: "Grader") -> None:
    marking = grader.marking
    if in_ci() and marking.started and not (confinement := marking.engine.confinement()).complete:
        warn(
            f"Warning: this system could not fully confine the graded code. Not enforced: "
            f"{', '.join(confinement.missing)}. {confinement.advice}"
        )


def open_course(named: Path | None, *, handins: Path | None = None, work: Path | None = None) -> "Course":
    from grader.course.course import Course

    found = locate_course(named, handins=handins, work=work)
    return Course(found.root, bundled=found.bundled)


def locate_course(named: Path | None, *, handins: Path | None = None, work: Path | None = None) -> Found:
    """A course is trusted code, so none is taken from `handins` or, under CI, from in or around `work`."""
    found = find_course(named, avoid=[handins] if handins else [], around=[work] if work and in_ci() else [])
    way = "Keep the course apart from the hand-ins." if handins else "If you trust it, name it with --course."
    for folder in found.passed_over:
        warn(f"Passed over the course in {folder}, since the work being graded could have supplied it. {way}")
    return found


def audience(reveal: bool | None = None) -> "Audience":
    """Unless `reveal` decides it, hidden checks are shown everywhere but under CI."""
    from grader.api import Audience

    is_shown = not in_ci() if reveal is None else reveal
    return Audience.TEACHER if is_shown else Audience.STUDENT


def open_workspace(
    course: "Course", path: Path | None, *, reveal: bool | None, keep: bool, only_part: str = ""
) -> "Workspace":
    """The work at `path`, or else in the current folder. Under CI, nothing is written beside it."""
    from grader.workspace.workspace import Workspace

    return Workspace(
        course,
        path or Path(),
        nested=in_ci() or bool(path and path.is_dir()),
        keep=keep and not in_ci(),
        audience=audience(reveal),
        only_part=only_part,
    )
