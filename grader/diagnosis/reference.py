"""What the teacher's own programs do. Each runs once for an exercise, however many students need it."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import cached_property, partial

from msgspec.structs import replace

from grader.analysis import mistaken
from grader.course.model import Case, Exercise, Mistake
from grader.diagnosis.attempt import expression
from grader.diagnosis.shrinking import Call, variants
from grader.errors import GradeError
from grader.grading import cases
from grader.grading.engine import Engine
from grader.grading.verdict import Observation

STEPS = (10_000, 100_000, 1_000_000)
_FRESH = 40


class Reference:
    def __init__(self, engine: Engine, exercise: Exercise) -> None:
        self.engine, self.exercise = engine, exercise
        self.answers: dict[str, Case | None] = {}
        """For a call, what the solution returns and prints. None where that is no plain data."""
        self._mistaken: dict[tuple[Mistake, bool], tuple[Observation, ...]] = {}
        self._fresh: dict[tuple[str, ...], list[Case]] = {}

    @cached_property
    def steps(self) -> int | None:
        """Lines that a check may run: ten times what the solution needs. None if that is too many."""
        if not self.exercise.solution:
            return STEPS[1]
        run = partial(self.engine.run, self.exercise, self.exercise.solution, stop_early=True)
        return next((steps for steps in STEPS if run(steps=steps // 10).passed), None)

    def case_for(self, seen: Observation) -> Case | None:
        """A case that fails where this check did, if the check's last call is all that it takes."""
        if not seen.call or seen.stdin or seen.files or seen.conversation or "..." in seen.call:
            return None
        wanted = seen.expected.text if seen.cause == "value" and seen.expected else None
        for case in list(self._solved([seen.call])):
            if seen.cause == "no_raise":
                return case if case.raises else None
            if seen.status != "failed" or (wanted and case.returns == wanted):
                return case
        return None

    def fresh_cases(self, function: str, known: Iterable[Case]) -> list[Case]:
        """Other calls of a function, made out of the known ones, with what the solution returns."""
        texts = sorted({case.call for case in known if case.call and case.is_plain_call and not case.raises})
        if (key := (function, *texts)) not in self._fresh:
            calls = [call for text in texts if (call := Call.read(text, (function,)))]
            own = [call.arguments for call in calls if call.shape == calls[0].shape]
            solved = self._solved(map(calls[0].written, variants(own, _FRESH))) if calls else ()
            self._fresh[key] = [_strict(case) for case in solved if case.returns]
        return self._fresh[key]

    def _solved(self, calls: Iterable[str]) -> Iterator[Case]:
        """Those calls for which the solution gives plain data or raises, each with that result."""
        if not (self.exercise.solution and self.steps):
            return
        with closing(self.engine.reused(self.exercise, self.exercise.solution, self.steps // 10)) as session:
            for call in calls:
                # A case that expects an error is told the value that came instead.
                seen = cases.run(session, Case(call=call, raises="Nothing")) if expression(call) else None
                if seen and seen.actual and seen.actual.literal and seen.actual.text != "None":
                    yield Case(call=call, returns=seen.actual.text)
                elif seen and seen.cause == "raised" and seen.raised and seen.raised.type != "NameError":
                    yield Case(call=call, raises=seen.raised.type)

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


def _strict(case: Case) -> Case:
    """A count that happens to equal True is luck."""
    is_truth = case.returns in ("True", "False")
    return replace(case, call=f"str({case.call})", returns=repr(case.returns)) if is_truth else case
