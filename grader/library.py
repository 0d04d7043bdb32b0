"""What `grader.grade` does: the same as `grade ID PATH --json`, but it asks nothing and writes nothing."""

from pathlib import Path

from grader import api
from grader.course.kind import Unreadable
from grader.course.locate import from_environment
from grader.errors import GradeError
from grader.invocation import open_course, open_workspace, warn_if_unconfined
from grader.report.result import Result


def grade(id: str, path: Path, named: Path | None, student: str, reveal: bool | None) -> Result:
    course = open_course(named or from_environment(), work=path)
    workspace = open_workspace(course, path, reveal=reveal, keep=False)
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
