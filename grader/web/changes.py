"""Stamps by which an open page notices that the course, the student id or an answer has changed."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from grader.course import kinds
from grader.course.course import Course
from grader.course.files import stays_inside, walk
from grader.errors import GradeError
from grader.workspace.progress import digest
from grader.workspace.workspace import Workspace


def of_page(workspace: Workspace, ids: Iterable[str]) -> str:
    """The stamp of a page, which is quick to make. While it stays the same, so does that of each card."""
    course = workspace.course
    common = edits([course.root / "course.yaml", *sorted(workspace.folder.iterdir())])
    return digest(common, [_written(course, id) for id in ids])


def of_card(workspace: Workspace, id: str) -> str:
    """The stamp of a card. Saves of code are left out, as `saves.py` watches those more closely."""
    try:
        if workspace.lacks_student(id):
            return ""
        if workspace.course.lookup(id) == "quiz":
            return of_draw(workspace.course.drawn(id, workspace.student))
        typed = kinds.of(workspace.exercise(id)).typed
        given = workspace.task(id).submissions if typed else ()
        student = workspace.student if workspace.course.needs_student(id) else ""
    except GradeError as error:
        return digest(str(error))
    return digest(_written(workspace.course, id), student, given)


def of_draw(questions: Iterable[str]) -> str:
    """Which questions a quiz asks."""
    return digest(*questions)


def edits(paths: Iterable[Path]) -> dict[Path, int]:
    """When each of these was last changed."""
    found = {}
    for path in paths:
        with suppress(OSError):  # an editor's temporary file may be gone already
            found[path] = path.stat().st_mtime_ns
    return found


def _written(course: Course, id: str) -> dict[Path, int]:
    if not stays_inside(id):
        return {}
    return edits([course.quiz_path(id.partition(".")[0]), *walk(course.spec_path(id).parent)])
