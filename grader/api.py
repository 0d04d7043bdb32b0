"""The only way to a grade: a course, an id, a student's work and an audience become a result.

A `Grader` grades a task from `submissions/task.py`, tries again where the machine may have been at fault, and
words the verdict for its audience. `total` adds up the submissions of a quiz.
"""

import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from enum import Enum
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from msgspec import Struct
from msgspec.structs import replace

from grader.course import kinds
from grader.course.course import Course
from grader.course.kind import Answer, Runnable, Unreadable
from grader.course.model import Exercise, Files
from grader.grading.marking import Marking, unrun
from grader.grading.verdict import Verdict
from grader.grading.warm import Warm
from grader.grading.withhold import withhold
from grader.report.describe import combine, describe, ungraded
from grader.report.result import Result
from grader.report.text import safe
from grader.submissions.task import Submission, Task

if TYPE_CHECKING:
    from grader.diagnosis.diagnose import Diagnoser

_PAUSES = (0.1, 0.5)
"""Seconds to wait before each further try, where the machine was at fault."""


class Audience(Enum):
    TEACHER = "teacher"
    """The teacher sees everything. So does a student who has the whole course on their own disk."""
    STUDENT = "student"
    """The student gets the work back, and learns only the title and the outcome of a hidden check."""


class Graded(Struct, frozen=True):
    """A submission with its result. `verdict` and `result` hold only what the audience may see."""

    course: Course
    exercise: Exercise
    submission: Submission
    audience: Audience
    verdict: Verdict
    result: Result
    program: Runnable | None = None

    @property
    def files(self) -> Files:
        """The code that was graded, which a diagnosis points into."""
        return self.program.files if self.program else self.submission.files

    @property
    def answer(self) -> Answer:
        """The answer in its plainest form, if there is one that can be read."""
        with suppress(Unreadable):
            return kinds.of(self.exercise).read(self.submission.answer) if self.submission.answer else ()
        return ()

    @property
    def traceable(self) -> bool:
        """Whether `Grader.trace` may have something to add."""
        is_code = self.program and self.exercise.kind == "code"
        return bool(is_code and _explicable(self.verdict) and not self.verdict.evidence)

    @property
    def repairable(self) -> bool:
        """Whether `Grader.repair` may have something to add."""
        found = self.verdict.finding
        placed = found and (found.kind == "forbidden" or (found.kind in ("mistake", "edit") and found.line))
        return bool(self.program and not self.submission.answer and _explicable(self.verdict) and not placed)


def total(course: Course, id: str, submissions: Sequence[Graded]) -> Result:
    """The result of an exercise or a quiz, from those of its submissions."""
    if submissions[0].exercise.id == id:
        return submissions[0].result
    return combine(id, course.quiz_source(id)[0].title, [submission.result for submission in submissions])


def lost(course: Course, task: Task, reason: str) -> Result:
    """The result of a task on which the grader itself failed."""
    fault = f"The grader is at fault here, not the student: {reason}"
    submissions = (replace(submission, fault=fault) for submission in task.submissions)
    return total(
        course,
        task.id,
        [_without_grade(course, task, submission, Audience.STUDENT) for submission in submissions],
    )


class Grader:
    """Grades tasks, for one thread at a time. It keeps its processes running until it is closed.

    Students' code can read neither the course's folder, `root`, nor the `secrets`. A caller that has started
    processes ahead of need, with the same secrets, passes them as `warm`.
    """

    def __init__(self, root: Path, secrets: Iterable[Path] = (), *, warm: Warm | None = None) -> None:
        self.marking = Marking(warm or Warm((root, *secrets)))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.marking.close()

    def grade(self, course: Course, task: Task, audience: Audience, *, explain: bool = False) -> list[Graded]:
        """Each submission of the task, with a quick diagnosis where it did not pass.

        `explain` gives the reason after a wrong answer too, as a quiz does. A lone question keeps it back,
        since the student will try again.
        """
        return [
            _with_reason(self._grade(course, task, submission, audience), explain)
            for submission in task.submissions
        ]

    def _grade(self, course: Course, task: Task, submission: Submission, audience: Audience) -> Graded:
        if submission.problem or submission.fault:
            return _without_grade(course, task, submission, audience)
        exercise, origin = course.exercise(submission.exercise, task.version), submission.origin
        exercise = origin.exercise(course, task.id, exercise.id) if origin else exercise
        exercise = replace(exercise, only_part=task.only_part) if task.only_part else exercise
        verdict, program = self._run(exercise, submission.files, submission.answer)
        if origin and origin.as_released and not verdict.passed and not self._is_solvable(exercise):
            fault = (
                f"{exercise.id} has changed, and nothing shows that it could be solved as it was released."
            )
            return _without_grade(
                course, task, replace(submission, fault=f"{fault} See `earlier_answers`."), audience
            )
        verdict = self._seen_by(audience, replace(verdict, student=task.student), program)
        return Graded(
            course, exercise, submission, audience, verdict, describe(course, exercise, verdict), program
        )

    def _is_solvable(self, exercise: Exercise) -> bool:
        """Whether the exercise's own solution passes. The teacher may have edited it because it did not."""
        kind = kinds.of(exercise)
        if not kind.runs_work:
            return True
        with suppress(Unreadable):
            answer = kind.read(kind.from_file(exercise.solution.get(exercise.main, b"")))
            return self._run(exercise, {}, answer)[0].passed
        return False

    def hand_back(self, graded: Graded) -> Graded:
        """What the student gets of a submission that was graded for the teacher, without grading it again."""
        if graded.submission.problem or graded.submission.fault:
            result = _no_grade(graded.exercise, graded.result.student, graded.submission)
            return replace(graded, audience=Audience.STUDENT, result=result)
        hides = graded.exercise.checks or any(seen.hidden for seen in graded.verdict.observations)
        if not hides and not graded.verdict.broken:
            return graded
        verdict = self._seen_by(Audience.STUDENT, graded.verdict, graded.program)
        return _with_reason(_reworded(replace(graded, audience=Audience.STUDENT), verdict))

    def trace(self, graded: Graded) -> Graded:
        """Add a small input that goes wrong, and the code's steps on it. Without any, it returns `graded`."""
        if not graded.traceable:
            return graded
        hidden = graded.audience is Audience.TEACHER
        evidence = self._diagnoser.evidence(graded.exercise, graded.files, graded.verdict, hidden=hidden)
        return _reworded(graded, replace(graded.verdict, evidence=evidence)) if evidence else graded

    def repair(self, graded: Graded, abandon: Callable[[], bool] | None = None) -> Graded:
        """Look for one small edit that mends the code, until `abandon` says that it is too late.

        It is slow, so show the verdict first. If it finds nothing, it returns `graded` itself.
        """
        if not graded.repairable:
            return graded
        hidden = graded.audience is Audience.TEACHER
        finding = self._diagnoser.repair(
            graded.exercise, graded.files, graded.verdict, abandon, hidden=hidden
        )
        return _reworded(graded, replace(graded.verdict, finding=finding)) if finding else graded

    def explained(self, course: Course, exercise: Exercise, files: Files, verdict: Verdict) -> Result:
        """The result of a verdict that was reached in the student's own kernel, with a quick diagnosis."""
        if _explicable(verdict) and not verdict.finding:
            finding = self._diagnoser.diagnose(exercise, files, verdict, may_run=False)
            verdict = replace(verdict, finding=finding)
        return describe(course, exercise, verdict)

    def verdict(self, exercise: Exercise, files: Files, answer: Answer = ()) -> Verdict:
        """The whole verdict on any version of an exercise, before it is worded. `grade verify` uses it."""
        return self._seen_by(Audience.TEACHER, *self._run(exercise, files, answer))

    def _run(self, exercise: Exercise, files: Files, answer: Answer) -> tuple[Verdict, Runnable | None]:
        verdict, program = self.marking.mark(exercise, files, answer)
        for pause in _PAUSES:
            if any(seen.transient for seen in verdict.observations):
                time.sleep(pause)
                verdict, program = self.marking.mark(exercise, files, answer)
        return verdict, program

    def _seen_by(self, audience: Audience, verdict: Verdict, program: Runnable | None) -> Verdict:
        """The verdict for its audience. Hidden checks are withheld first, so no diagnosis can use them."""
        if audience is Audience.STUDENT:
            verdict = withhold(verdict, program, self.marking)
        if not program or not _explicable(verdict) or verdict.finding:
            return verdict
        return replace(verdict, finding=self._diagnoser.diagnose(program.exercise, program.files, verdict))

    @cached_property
    def _diagnoser(self) -> "Diagnoser":
        from grader.diagnosis.diagnose import Diagnoser

        return Diagnoser(self.marking.engine)


def _explicable(verdict: Verdict) -> bool:
    return not verdict.broken and bool(verdict.failures)


def _reworded(graded: Graded, verdict: Verdict) -> Graded:
    return replace(graded, verdict=verdict, result=describe(graded.course, graded.exercise, verdict))


def _with_reason(graded: Graded, explain: bool = False) -> Graded:
    """Adds what the teacher wrote about an answer. In work that is handed back, only a right one gets it."""
    result = graded.result
    if not graded.answer or result.broken or not (result.passed or graded.audience is Audience.TEACHER):
        return graded
    reasons = kinds.of(graded.exercise).reasons(graded.answer)
    reasons += [graded.exercise.why] if result.passed or explain else []
    reason = safe("\n".join(text.strip() for text in reasons if text.strip()))
    checks = (replace(result.checks[0], reason=reason), *result.checks[1:])
    return replace(graded, result=replace(result, checks=checks))


def _without_grade(course: Course, task: Task, submission: Submission, audience: Audience) -> Graded:
    # Where the student's version cannot be made, another still gives the title and the points.
    exercise = course.exercise(submission.exercise, "" if submission.detail else task.version)
    verdict = unrun(exercise, "broken", "broken") if submission.fault else unrun(exercise, "error", "no_file")
    result = _no_grade(
        exercise, task.student, submission, submission.detail if audience is Audience.TEACHER else ""
    )
    return Graded(course, exercise, submission, audience, verdict, result)


def _no_grade(exercise: Exercise, student: str, submission: Submission, detail: str = "") -> Result:
    reason = f"{submission.fault or submission.problem}\n{detail}"
    return ungraded(exercise, student, "broken" if submission.fault else "error", reason)
