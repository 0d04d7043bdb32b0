"""What `run_autograder` runs: one student's hand-in, graded as `batch` grades it.

Usage: python -m grader.batch.gradescope ROOT COURSE [--unconfined] ID...
"""

import json
import sys
from collections.abc import Sequence
from pathlib import Path

import msgspec

from grader.batch.out import replacing
from grader.batch.plan import Planner
from grader.batch.worker import Job, Worker
from grader.course.course import Course
from grader.errors import GradeError
from grader.gradebook.class_report import confinement
from grader.report import gradescope
from grader.submissions.download import Attempt, Handin, Student
from grader.submissions.tree import open_tree


class _User(msgspec.Struct):
    sid: str | int | None = None
    email: str | None = None


class _Metadata(msgspec.Struct):
    users: list[_User] = []


def grade(root: Path, course: Path, ids: Sequence[str], *, unconfined: bool) -> None:
    """Grade one hand-in. What this prints is for the teacher, and Gradescope hides it from the student."""
    folder = open_tree(root / "submission", frozenset()).renamed("")
    metadata = root / "submission_metadata.json"
    planned = Planner(Course(course), ids, at_once=True).plan(
        Handin(Student(id=_student(metadata)), (Attempt((folder,)),))
    )
    secrets = tuple(path for path in (root / "submission", root / "results", metadata) if path.exists())
    with Worker(Job(course=course, secrets=secrets, unconfined=unconfined)) as worker:
        records = [worker.grade(task) for task, _ in planned.tasks]
    notes = [
        f"{task.id}: {note}"
        for task, found in planned.tasks
        for note in (found.trouble, *found.notes)
        if note
    ]
    for guards in {record.guards for record in records if record.guards}:
        print(confinement(guards))
    for flag in planned.flags:
        print(flag)
    broken = [record.shown(True) for record in records if record.result.broken]
    if broken:
        reasons = [
            f"{result.exercise}: {reason.message}"
            for result in broken
            for reason in (result.first_problem, result.diagnosis)
            if reason
        ]
        raise GradeError("\n".join(["Not everything could be graded, so no score was given.", *reasons]))
    with replacing(root / "results" / "results.json") as file:
        file.write(json.dumps(gradescope.document([record.result for record in records], notes)).encode())


def _student(metadata: Path) -> str:
    try:
        users = msgspec.json.decode(metadata.read_bytes(), type=_Metadata).users
    except (OSError, msgspec.DecodeError):
        users = []
    return next((str(user.sid or user.email) for user in users if user.sid or user.email), "this hand-in")


def main(root: str, course: str, *words: str) -> None:
    ids = [word for word in words if word != "--unconfined"]
    try:
        grade(Path(root).resolve(), Path(course).resolve(), ids, unconfined="--unconfined" in words)
    except GradeError as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit_code)


if __name__ == "__main__":
    main(*sys.argv[1:])
