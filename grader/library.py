"""What `grader.grade` does: the same as `grade ID PATH --json`, but it asks nothing and writes nothing."""

from pathlib import Path

from grader import api
from grader.cli import ci
from grader.cli.common import open_course
from grader.cli.work import warn_if_unconfined
from grader.course.kind import Unreadable
from grader.course.locate import from_environment
from grader.errors import GradeError
from grader.report.result import Result
from grader.workspace.workspace import Workspace


def grade(id: str, path: Path, named: Path | None, student: str, reveal: bool | None) -> Result:
    course = open_course(named or from_environment(), around=[path] if ci.active() else [])
    handed_back = ci.active() if reveal is None else not reveal
    audience = api.Audience.STUDENT if handed_back else api.Audience.TEACHER
    workspace = Workspace(course, path, nested=ci.active() or path.is_dir(), keep=False, audience=audience)
    if student:
        workspace.set_student(student)
    if workspace.lacks_student(id):
        raise GradeError(f"{id} differs from student to student. Say whose work it is, with student=ID.")
    try:
        typed = workspace.named_answer(id)
    except Unreadable:
        typed = {id: ()}
    with api.Grader(course.root) as grader:
        submissions = workspace.grade(grader, workspace.task(id, typed))
        if course.lookup(id) == "exercise":
            submissions = [grader.repair(grader.trace(submissions[0]))]
        warn_if_unconfined(grader)
    return api.total(course, id, submissions)
