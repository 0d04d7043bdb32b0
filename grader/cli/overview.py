"""`grade` alone: the course in order, what is done, and what to do next."""

from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct

from grader.cli.console import Console
from grader.invocation import open_course
from grader.workspace.deadlines import deadlines
from grader.workspace.progress_file import Standing
from grader.workspace.workspace import Workspace


class Row(Struct, frozen=True):
    kind: str
    id: str
    title: str | None
    """None where its file cannot be read."""
    standing: Standing


def show_overview(named: Path | None, student: str | None) -> None:
    course = open_course(named)
    workspace = Workspace(course, Path())
    console = Console(workspace)
    console.identify(None, student)
    noted = console.progress()
    rows = [Row(entry.kind, entry.id, course.title_of(entry), noted.of(entry.id)) for entry in course.order()]
    graded = [row for row in rows if row.kind != "lesson"]
    console.show(
        "overview",
        course=course,
        rows=rows,
        deadlines=deadlines(course, noted, datetime.now(UTC)),
        id_width=min(max((len(row.id) for row in rows), default=0), 30),
        done=sum(row.standing.done for row in graded),
        total=len(graded),
        following=next((row for row in graded if row.standing.needs_work), None),
        unchecked=noted.unchecked(),
        released=course.released,
    )
