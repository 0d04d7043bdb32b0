"""`grade handin`: write the zip to hand in, and read it back as the teacher's `grade batch` will."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import click
from msgspec import Struct

from grader import api
from grader.authoring import destination
from grader.batch.plan import Planner
from grader.cli.common import course_option, student_option
from grader.cli.console import Console
from grader.course import needed
from grader.course.course import Course
from grader.errors import GradeError
from grader.invocation import audience, open_course
from grader.report.result import Result
from grader.submissions.download import Attempt, Handin, Student
from grader.submissions.names import is_untouched
from grader.submissions.task import Submission, Task
from grader.submissions.tree import own_zip
from grader.workspace import handin
from grader.workspace.progress import standing
from grader.workspace.workspace import Workspace

State = Literal["passed", "recorded", "unchecked", "tried", "untouched", "missing", "refused"]


class Row(Struct, frozen=True, kw_only=True):
    """What the zip holds for an exercise or a quiz."""

    id: str
    state: State
    result: Result | None = None
    unanswered: int = 0
    reason: str = ""


@click.command("handin")
@click.argument("ids", nargs=-1, metavar="[ID...]")
@click.option(
    "--out",
    default=handin.NAME,
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    help=f"The zip to write. [{handin.NAME}]",
)
@student_option
@course_option
def command(ids: tuple[str, ...], out: Path, student: str | None, named: Path | None) -> int:
    """Write handin.zip, with your work and your answers, and show what your teacher will find in it.

    An ID names an assignment, an exercise or a quiz. With none, all your work goes in.
    It exits with 1 if work is missing or does not pass. The zip is still written.
    """
    if out.suffix.lower() != ".zip":
        raise click.UsageError("The name after --out must end in .zip.")
    course = open_course(named, work=Path.cwd())
    wanted = course.expand(ids) or course.graded_ids()
    for id in wanted if ids else ():
        course.lookup(id)  # raises for an unknown id
    console = Console(workspace := Workspace(course, Path()))
    console.identify(None, student)
    packed = handin.pack(workspace, wanted)
    rows = [Row(id=id, state="missing") for id in wanted]
    if packed.files:
        handin.write(out, packed)
        rows, personal = _read_back(course, wanted, out)
        if personal and not workspace.student:
            try:
                console.identify(personal, None)
                handin.write(out, packed := handin.pack(workspace, wanted))
            except (GradeError, KeyboardInterrupt):
                out.unlink()  # it would be marked against another student's version
                raise
            rows, _ = _read_back(course, wanted, out)
    rows = [
        Row(id=row.id, state="refused", reason=packed.refused[row.id]) if row.id in packed.refused else row
        for row in rows
    ]
    console.show(
        "handin",
        out=str(out),
        is_stale=out.exists() and not packed.files,
        packed=packed,
        rows=rows,
        student=workspace.student,
        edited=[
            name
            for name in _edited_starters(course, wanted)
            if (course.root / name).read_bytes() not in packed.files.values()
        ],
    )
    return int(any(row.state not in ("passed", "recorded", "unchecked") for row in rows))


def _read_back(course: Course, ids: Sequence[str], path: Path) -> tuple[list[Row], str]:
    """A row for each id, and an id with work in the zip whose version depends on the student, if any."""
    rows, personal = [], ""
    handed = Handin(Student(id=""), (Attempt((own_zip(path),)),))
    planner = Planner(course, ids, at_once=True)
    with api.Grader(course.root) as grader:
        for id in ids:
            try:
                [(task, _)] = planner.plan(handed, only=id).tasks
                present = [each for each in task.submissions if not each.absent]
                personal = personal or (id if present and course.needs_student(id) else "")
                if reason := next(filter(None, (_trouble(id, each) for each in task.submissions)), ""):
                    rows.append(Row(id=id, state="refused", reason=reason))
                elif not present:
                    rows.append(Row(id=id, state="missing"))
                else:
                    rows.append(_graded(course, task, grader.grade(course, task, audience())))
            except GradeError as error:
                rows.append(Row(id=id, state="refused", reason=str(error)))
    return rows, personal


def _trouble(id: str, submission: Submission) -> str:
    if submission.fault and submission.origin:
        return (
            f"{submission.fault} Your earlier answer is in the zip, and your teacher may be able "
            f"to mark it. To be sure, answer again: `grade {id}`."
        )
    if submission.fault and submission.absent and not submission.detail:
        return (
            f"{submission.exercise} is new or has changed since you took the quiz. Answer it: `grade {id}`."
        )
    return submission.problem or submission.fault


def _graded(course: Course, task: Task, graded: list[api.Graded]) -> Row:
    result = api.total(course, task.id, graded)
    # A starter that the student has edited is their work, and so is a copy of it.
    if not _edited_starters(course, [task.id]) and all(
        not each.submission.answer and is_untouched(each.exercise, each.submission.files) for each in graded
    ):
        return Row(id=task.id, state="untouched")
    if result.broken and result.first_problem:
        return Row(id=task.id, state="refused", reason=result.first_problem.message)
    state = standing(result).state
    unanswered = sum(each.submission.absent for each in graded)
    return Row(
        id=task.id,
        state="tried" if state == "new" or state == "changed" else state,
        result=result,
        unanswered=unanswered,
    )


def _edited_starters(course: Course, ids: Sequence[str]) -> list[str]:
    """The starters that the student has edited within their copy of the course."""
    names = (
        path.relative_to(course.root).as_posix() for path in needed.files(course, ids) if course.released
    )
    return [name for name in names if "/starter/" in name and destination.edited(course.root, name)]
