"""The one path from a submission to its verdict, for every kind of exercise and every command."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from msgspec.structs import replace

from grader.course.model import Exercise, Files
from grader.grading.questions import kinds
from grader.grading.verdict import Cause, Finding, Observation, Status, Verdict
from grader.submissions.submission import Submission

if TYPE_CHECKING:
    from grader.course.course import Course
    from grader.diagnosis.diagnose import Diagnoser
    from grader.grading.engine import Engine


class Judge:
    """Grades one submission at a time, and keeps its processes warm until it is closed."""

    def __init__(self, course: "Course", *, secrets: Iterable[Path] = ()) -> None:
        self._secrets = (course.root, *secrets)
        self._open = ExitStack()
        self._outputs: dict[object, Observation] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._open.close()

    @cached_property
    def engine(self) -> "Engine":
        """Started at first use, since many questions run no code."""
        from grader.grading.engine import Engine

        return self._open.enter_context(Engine(self._secrets))

    @property
    def started(self) -> bool:
        """Whether any code has been run."""
        return "engine" in vars(self)

    def grade(self, exercise: Exercise, submission: Submission) -> Verdict:
        if exercise.kind != "code":
            verdict = kinds.mark(exercise, submission.answer, self)
        elif any(name == exercise.main or name in exercise.starter for name in submission.files):
            verdict = self.run(exercise, submission.files)
        else:
            verdict = _ungraded(exercise, "error", "no_file")
        return replace(verdict, student=submission.student)

    def repair(
        self,
        exercise: Exercise,
        submission: Submission,
        verdict: Verdict,
        abandon: Callable[[], bool] | None = None,
    ) -> Verdict:
        """Look for one small edit that makes every check pass, until `abandon` says that it is too late.

        It is slow, so show the verdict first.
        """
        if not self.can_repair(exercise, verdict):
            return verdict
        finding = self._diagnoser.repair(exercise, submission.files, verdict, abandon)
        return replace(verdict, finding=finding) if finding else verdict

    @staticmethod
    def can_repair(exercise: Exercise, verdict: Verdict) -> bool:
        found = verdict.finding
        placed = found is not None and found.kind in ("mistake", "edit") and found.line is not None
        unrun = any(seen.cause in ("no_file", "forbidden") for seen in verdict.observations)
        return exercise.kind == "code" and not (verdict.passed or verdict.broken or placed or unrun)

    def run(self, exercise: Exercise, files: Files) -> Verdict:
        """Grade code, whether it is a student's file or was put together from an answer."""
        if offence := _offence(exercise, files):
            return replace(_ungraded(exercise, "failed", "forbidden"), finding=offence)
        verdict = self.engine.run(exercise, files)
        if verdict.passed or verdict.broken:
            return verdict
        return replace(verdict, finding=self._diagnoser.diagnose(exercise, files, verdict))

    def output(self, exercise: Exercise, files: Files) -> Observation:
        """Run the teacher's program for a key. A class shares few programs, so each runs once."""
        key = (exercise.id, tuple(exercise.starter.items()), tuple(files.items()))
        if key in self._outputs:
            return self._outputs[key]
        seen = self.engine.program(exercise, files)
        if seen.status == "passed" and len(self._outputs) < 1000:
            self._outputs[key] = seen
        return seen

    @cached_property
    def _diagnoser(self) -> "Diagnoser":
        from grader.diagnosis.diagnose import Diagnoser

        return Diagnoser(self.engine)


def _offence(exercise: Exercise, files: Files) -> Finding | None:
    if not exercise.forbid:
        return None
    from grader.analysis.forbid import offence

    return offence(exercise, files)


def _ungraded(exercise: Exercise, status: Status, cause: Cause) -> Verdict:
    seen = Observation(name=exercise.title, hidden=False, status=status, cause=cause)
    return Verdict(student="", exercise=exercise.id, points=exercise.points, observations=(seen,))
