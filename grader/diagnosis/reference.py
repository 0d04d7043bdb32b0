"""What the teacher's own programs do. Each runs once for an exercise, however many students need it."""

from functools import cached_property, partial

from msgspec.structs import replace

from grader.analysis import mistaken
from grader.course.model import Case, Exercise, Mistake
from grader.errors import GradeError
from grader.grading.engine import Engine
from grader.grading.verdict import Observation

STEPS = (10_000, 100_000, 1_000_000)


class Reference:
    def __init__(self, engine: Engine, exercise: Exercise) -> None:
        self.engine, self.exercise = engine, exercise
        self.answers: dict[str, Case | None] = {}
        """For a call, what the solution returns and prints. None where that is no plain data."""
        self._mistaken: dict[tuple[Mistake, bool], tuple[Observation, ...]] = {}

    @cached_property
    def steps(self) -> int | None:
        """Lines that a check may run: ten times what the solution needs. None if that is too many."""
        if not self.exercise.solution:
            return STEPS[1]
        run = partial(self.engine.run, self.exercise, self.exercise.solution, stop_early=True)
        return next((steps for steps in STEPS if run(steps=steps // 10).passed), None)

    def mistaken(self, mistake: Mistake, hidden: bool) -> tuple[Observation, ...]:
        """What the cases, and the hidden checks if asked, show of the solution with a mistake in it."""
        if (mistake, hidden) not in self._mistaken:
            exercise = self.exercise if hidden else replace(self.exercise, checks=None)
            self._mistaken[mistake, hidden] = self._run(exercise, mistake)
        return self._mistaken[mistake, hidden]

    def _run(self, exercise: Exercise, mistake: Mistake) -> tuple[Observation, ...]:
        try:
            files = mistaken.apply(exercise, mistake)
        except GradeError:
            return ()  # `grade verify` tells the teacher; a student can do nothing about it
        # Counting lines spares every student the wait for a mistake that loops for ever.
        seen = self.engine.run(exercise, files, steps=STEPS[1]).observations
        if any(one.cause == "steps" for one in seen) and self.steps not in STEPS[:2]:
            seen = self.engine.run(exercise, files, steps=self.steps).observations
        return seen
