"""Grades tasks with one warm grader. Local processes and a cluster's workers both run this, and only this."""

from functools import cached_property
from pathlib import Path
from typing import Self

from msgspec import Struct

from grader import api
from grader.api import Audience, Grader
from grader.batch import for_markers, for_pages
from grader.course import kinds
from grader.course.course import Course
from grader.errors import GradeError
from grader.gradebook.task_record import Guards, Record
from grader.report.work import Code
from grader.submissions.task import Task


class Job(Struct, frozen=True, kw_only=True):
    """The settings that all the tasks of a run share."""

    course: Path
    secrets: tuple[Path, ...] = ()
    diagnose: bool = False
    unconfined: bool = False


class Worker:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._course = Course(job.course)
        self._grader = Grader(self._course.root, job.secrets)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._grader.__exit__(*error)

    def grade(self, task: Task) -> Record:
        course, grader = self._course, self._grader
        graded = (
            submission
            for submission in task.submissions
            if not (submission.absent or submission.problem or submission.fault)
        )
        runs = any(
            kinds.named(course.source(submission.exercise).task.kind).runs_work for submission in graded
        )
        guards = self._guards if runs else None
        in_quiz = task.submissions[0].exercise != task.id
        full, handed, wrong_works = [], [], []
        code: list[Code] = []
        lines: list[int | None] = []
        for submission in grader.grade(course, task, Audience.TEACHER):
            whole = grader.repair(submission) if self._job.diagnose else submission
            returned = grader.hand_back(whole)
            hides = returned is not whole
            returned = grader.repair(returned) if self._job.diagnose and hides else returned
            handed.append(returned if in_quiz else grader.trace(returned))
            full.append(whole if hides else handed[-1])
            listed = for_pages.pieces(whole, in_quiz)
            if wrong := for_pages.wrong_work(whole, listed, len(code), in_quiz):
                wrong_works.append(wrong)
            lines += [file.marked for file in listed]
            code += listed if not hides else for_pages.pieces(returned, in_quiz)
        result, revealed = (api.total(course, task.id, submissions) for submissions in (handed, full))
        return Record(
            student=task.student,
            id=task.id,
            result=result,
            revealed=None if revealed == result else revealed,
            code=tuple(code),
            revealed_lines=tuple(lines),
            wrong_works=tuple(wrong_works),
            guards=guards,
            diagnosed=self._job.diagnose,
            for_markers=for_markers.describe(task.student, full[0], code)
            if full[0].exercise.rubric
            else None,
        )

    @cached_property
    def _guards(self) -> Guards:
        found = self._grader.marking.engine.confinement()
        if not found.complete and not self._job.unconfined:
            raise GradeError(
                f"This system cannot confine students' code. Not enforced: {', '.join(found.missing)}.\n"
                f"{found.advice}\nIf you trust every hand-in, add --unconfined."
            )
        return Guards(found.complete, found.means, tuple(found.enforced), tuple(found.missing))
