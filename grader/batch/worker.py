"""Grades tasks with one warm grader. Local processes and a cluster's workers both run this, and only this."""

from functools import cached_property
from hashlib import blake2b
from pathlib import Path
from typing import Self

from msgspec import Struct

from grader import api
from grader.api import Audience, Graded, Grader, Task
from grader.course import kinds
from grader.course.course import Course
from grader.errors import GradeError
from grader.gradebook.record import Guards, Record, WrongWork
from grader.grading.verdict import Observation
from grader.report import html
from grader.report.text import excerpt, safe, shorten

_MOST_FAILING = 50


class Job(Struct, frozen=True, kw_only=True):
    """What is the same for a whole run."""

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
        full, handed, wrong_works = [], [], []
        code: list[html.Code] = []
        marks: list[int | None] = []
        for submission in grader.grade(course, task, Audience.TEACHER):
            whole = grader.repair(submission) if self._job.diagnose else submission
            back = grader.hand_back(whole)
            full.append(whole)
            handed.append(grader.repair(back) if self._job.diagnose and back is not whole else back)
            listed = _listings(whole)
            if listed and not whole.verdict.passed and not whole.verdict.broken:
                wrong_works.append(_wrong_work(whole, listed, len(code), len(task.submissions) > 1))
            marks += [file.marked for file in listed]
            code += listed if back is whole else _listings(handed[-1])
        result, revealed = (api.total(course, task.id, submissions) for submissions in (handed, full))
        return Record(
            student=task.student,
            id=task.id,
            result=result,
            revealed=None if revealed == result else revealed,
            code=tuple(code),
            revealed_lines=tuple(marks),
            wrong_works=tuple(wrong_works),
            guards=guards,
            diagnosed=self._job.diagnose,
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


def _listings(graded: Graded) -> tuple[html.Code, ...]:
    exercise, typed = graded.exercise, graded.submission.answer
    if graded.submission.fault:
        return ()
    if not typed:
        return html.listings(graded.files, exercise.main, graded.result.diagnosis)
    answer = kinds.of(exercise).stored(typed) if graded.answer else typed
    return (html.Code(safe(f"Answer: {exercise.title}"), excerpt("\n".join(answer), lines=60)),)


def _wrong_work(graded: Graded, listed: tuple[html.Code, ...], start: int, in_quiz: bool) -> WrongWork:
    """`start` is the place of the first of `listed` in the record's code."""
    exercise, verdict, result = graded.exercise, graded.verdict, graded.result
    place = None
    failing = tuple(check for check in result.checks if check.status not in ("passed", "skipped"))
    diagnosis = result.diagnosis.message if result.diagnosis else ""
    first = failing[0].message if failing else ""
    if graded.submission.answer:
        # Labels differ between students whose choices were shuffled, and the texts do not.
        lines = listed[0].text.split("\n")
        lines = sorted(line.partition(") ")[2] for line in lines) if exercise.choices else lines
        gist = "Answered `" + shorten(" / ".join(line.strip() for line in lines), 150) + "`"
        if exercise.values and not exercise.choices:
            gist = "Answered wrongly, each in their own version"
        traits: object = gist
    else:
        place = start + next((n for n, file in enumerate(listed) if file.marked), 0)
        gist = diagnosis if verdict.finding and verdict.finding.kind in ("mistake", "forbidden") else first
        gist = shorten(" ".join(gist.split()), 300)
        known = verdict.finding and verdict.finding.kind == "mistake"
        traits = gist if known else [_trait(seen, bool(exercise.values)) for seen in verdict.observations]
    return WrongWork(
        behaviour=blake2b(ascii((exercise.id, traits)).encode(), digest_size=8).hexdigest(),
        gist=f"{result.title}: {gist}" if in_quiz else gist,
        diagnosis=diagnosis,
        failing=failing[:_MOST_FAILING],
        code=place,
    )


def _trait(seen: Observation, versions: bool) -> tuple[str, ...]:
    """What programs must share to be one group. An error's wording names variables, which differ."""
    if seen.status != "failed":
        return seen.status, seen.cause, seen.raised.type if seen.raised else ""
    return seen.status, seen.cause, "" if versions else seen.behaviour
