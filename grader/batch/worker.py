"""Grades tasks with one warm judge. Local processes and a cluster's workers both run this, and only this."""

from functools import cached_property
from hashlib import blake2b
from typing import Self

from grader.batch.task import Job, Part, Task
from grader.course.course import Course
from grader.course.model import Exercise
from grader.errors import GradeError
from grader.gradebook.record import Guards, Record, WrongWork
from grader.grading.judge import Judge
from grader.grading.questions import kinds
from grader.grading.questions.question import Unreadable
from grader.grading.verdict import Observation, Status, Verdict
from grader.report import html
from grader.report.describe import combine, describe, ungraded
from grader.report.result import Diagnosis, Result
from grader.report.text import excerpt, safe, shorten

_RUN_STUDENT_CODE = ("code", "fill_in", "order_lines")
_MOST_FAILING = 50


class NotConfined(GradeError):
    """This machine cannot confine students' code, and the teacher has not said to go on anyway."""


class Worker:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._course = Course(job.course)
        self._judge = Judge(self._course, secrets=job.secrets)

    def __enter__(self) -> Self:
        self._judge.__enter__()
        return self

    def __exit__(self, *error: object) -> None:
        self._judge.__exit__(*error)

    def grade(self, task: Task) -> Record:
        results, revealed, wrong_works = [], [], []
        code: list[html.Code] = []
        guards = None
        for part in task.parts:
            exercise = _exercise(self._course, task, part)
            if part.problem or part.fault:
                status: Status = "broken" if part.fault else "error"
                reason = part.fault or part.problem
                results.append(ungraded(exercise, task.student, status, reason))
                revealed.append(ungraded(exercise, task.student, status, f"{reason}\n{part.detail}".strip()))
                continue
            if exercise.kind in _RUN_STUDENT_CODE and not part.absent:
                guards = self._guards
            verdict = self._judge.grade(exercise, part.submission)
            if verdict.broken or any(seen.cause == "crashed" for seen in verdict.observations):
                # Something else may have killed the process. A program that crashes will do so again.
                verdict = self._judge.grade(exercise, part.submission)
            if self._job.diagnose:
                verdict = self._judge.repair(exercise, part.submission, verdict)
            result = full = describe(self._course, exercise, verdict, reveal=False)
            if not verdict.passed or verdict.hidden_figures:
                full = describe(self._course, exercise, verdict, reveal=True) if _hides(verdict) else result
            results.append(result)
            revealed.append(full)
            listed = _work(exercise, part, result.diagnosis)
            if not verdict.passed and not verdict.broken and not part.absent:
                marked = next((n for n, file in enumerate(listed) if file.marked), 0)
                place = len(code) + marked if listed and exercise.kind == "code" else None
                wrong_works.append(_wrong_work(exercise, verdict, full, listed, place, len(task.parts) > 1))
            code += listed
        result, full = (whole(self._course, task, parts) for parts in (results, revealed))
        return Record(
            student=task.student,
            id=task.id,
            result=result,
            revealed=None if full == result else full,
            code=tuple(code),
            wrong_works=tuple(wrong_works),
            guards=guards,
            diagnosed=self._job.diagnose,
        )

    @cached_property
    def _guards(self) -> Guards:
        found = self._judge.engine.confinement()
        if not found.complete and not self._job.unconfined:
            raise NotConfined(
                f"This system cannot confine students' code. Not enforced: {', '.join(found.missing)}.\n"
                f"{found.advice}\nIf you trust every hand-in, add --unconfined."
            )
        return Guards(found.complete, found.means, tuple(found.enforced), tuple(found.missing))


def whole(course: Course, task: Task, results: list[Result]) -> Result:
    """The result of the task, from those of its parts."""
    if task.parts[0].exercise == task.id:
        return results[0]
    return combine(course.quiz(task.id), results)


def _exercise(course: Course, task: Task, part: Part) -> Exercise:
    """Where the student's version cannot be made, another still gives the title and the points."""
    return course.exercise(part.exercise, "" if part.detail else task.version)


def lost(course: Course, task: Task, reason: str) -> Record:
    """The record of a task on which the grader itself failed. The next run tries it again."""
    message = f"The grader is at fault here, not the student: {reason}"
    exercises = (_exercise(course, task, part) for part in task.parts)
    results = [ungraded(exercise, task.student, "broken", message) for exercise in exercises]
    return Record(student=task.student, id=task.id, result=whole(course, task, results))


def _hides(verdict: Verdict) -> bool:
    secret = verdict.hidden_figures or verdict.broken or (verdict.finding and verdict.finding.secret)
    return bool(secret) or any(seen.hidden and seen.status != "passed" for seen in verdict.observations)


def _work(exercise: Exercise, part: Part, diagnosis: Diagnosis | None) -> tuple[html.Code, ...]:
    if not part.submission.answer:
        return html.listings(part.submission.files, exercise.main, diagnosis)
    try:
        answer = kinds.stored(exercise, kinds.read(exercise, part.submission.answer))
    except Unreadable:
        answer = part.submission.answer
    return (html.Code(safe(f"Answer: {exercise.title}"), excerpt("\n".join(answer), lines=60)),)


def _wrong_work(
    exercise: Exercise,
    verdict: Verdict,
    result: Result,
    listed: tuple[html.Code, ...],
    place: int | None,
    in_quiz: bool,
) -> WrongWork:
    failing = tuple(check for check in result.checks if check.status not in ("passed", "skipped"))
    diagnosis = result.diagnosis.message if result.diagnosis else ""
    first = failing[0].message if failing else ""
    if exercise.kind != "code":
        # Labels differ between students whose choices were shuffled, and the texts do not.
        lines = listed[0].text.split("\n")
        lines = sorted(line.partition(") ")[2] for line in lines) if exercise.choices else lines
        gist = "Answered `" + shorten(" / ".join(line.strip() for line in lines), 150) + "`"
        gist = (
            "Answered wrongly, each in their own version"
            if exercise.values and not exercise.choices
            else gist
        )
        traits: object = gist
    else:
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
