"""Chooses the one thing that a student should look at first."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from grader.course.model import Exercise, Files
from grader.judge.diagnosis import mistakes
from grader.judge.diagnosis.attempt import Attempt
from grader.judge.verdict import Finding, Verdict

if TYPE_CHECKING:
    from grader.judge.engine import Engine


class Diagnoser:
    def __init__(self, engine: "Engine") -> None:
        self.engine = engine

    def diagnose(self, exercise: Exercise, files: Files, verdict: Verdict) -> Finding | None:
        attempt = Attempt(exercise, files, verdict)
        if verdict.broken or not attempt.failures:
            return None
        return mistakes.recognise(
            attempt, lambda mistake: self.engine.run(exercise, mistakes.apply(exercise, mistake)).observations
        )

    def repair(
        self, exercise: Exercise, files: Files, verdict: Verdict, abandon: Callable[[], bool] | None = None
    ) -> Finding | None:
        from grader.judge.diagnosis.repair import search

        return search(self.engine, Attempt(exercise, files, verdict), 20_000, abandon or (lambda: False))
