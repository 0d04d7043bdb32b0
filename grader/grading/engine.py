"""Runs code against an exercise's cases and checks."""

from collections.abc import Iterable
from contextlib import closing
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Self

from msgspec.structs import replace

from grader.course.model import Case, Exercise, Files
from grader.errors import GradeError
from grader.grading import cases, observations, plans
from grader.grading.observations import Report, Row
from grader.grading.verdict import Observation, Verdict
from grader.grading.warm import Warm
from grader.sandbox.fork_server import Sandbox
from grader.sandbox.object_guard import Enforcer, Learner, ObjectGuard, Precedent
from grader.sandbox.session import Plan, Session
from grader.sandbox.trouble import Trouble

if TYPE_CHECKING:
    from grader.sandbox.confinement import Confinement


class Engine:
    """For one thread at a time. `secrets` are the files and folders that student code must not read."""

    def __init__(self, secrets: Iterable[Path] = (), warm: Warm | None = None) -> None:
        self._warm = warm or Warm(secrets)
        self._confinement: Confinement | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._warm.close()

    def warm(self, exercise: Exercise) -> None:
        """Start the processes that `run` will need, without waiting for them."""
        self._warm.processes(exercise, 0)

    def run(
        self,
        exercise: Exercise,
        files: Files,
        *,
        stop_early: bool = False,
        steps: int | None = None,
        seed: int = 0,
    ) -> Verdict:
        """Run the cases, then the hidden checks, on `files` laid over the starter.

        `stop_early` leaves out whatever follows the first failure. `steps` bounds the lines that a check
        may run, which, unlike time, is the same on every machine. `seed` sets `random` and string hashing.
        """
        plan = plans.plan(exercise, files, steps)
        failure = None if exercise.main in plan.files else Observation(cause="no_file")
        visible = hidden = Report([], [], failure)
        try:
            sandbox, checker = self._warm.processes(exercise, seed)
            if exercise.cases or checker is None:
                visible = _run_cases(sandbox, exercise, plan, failure, stop_early)
            if checker is not None and not (stop_early and any(row.seen for row in visible.rows)):
                hidden = checker.run(exercise, plan, visible.load_failure, stop_early)
        except Trouble as trouble:
            visible = Report(
                [Row("the code can be run", Fraction(1), observations.of_trouble(trouble))], [], None
            )
        return Verdict(
            student="",
            exercise=exercise.id,
            points=exercise.points,
            observations=tuple(_observations(visible, hidden)),
            figures=tuple(visible.figures),
            hidden_figures=tuple(hidden.figures),
        )

    def program(self, exercise: Exercise, files: Files, stdin: str = "", *, seed: int = 0) -> Observation:
        """Run the file as a program. It has passed if it ended well, and `printed` is always set."""
        try:
            sandbox, _ = self._warm.processes(replace(exercise, checks=None), seed)
            with closing(Session(sandbox, plans.plan(exercise, files))) as session:
                seen = cases.run(session, Case(stdin=stdin))
        except Trouble as trouble:
            return observations.named(observations.of_trouble(trouble), "the program", False, Fraction(1))
        if seen and seen.cause == "exited" and seen.raised and seen.raised.message in ("", "0", "None"):
            seen = None
        return replace(
            observations.named(seen, "the program", False, Fraction(1)), printed=session.record.output
        )

    def confinement(self) -> "Confinement":
        if self._confinement is None:
            from grader.sandbox.confinement import probe

            try:
                self._confinement = probe(self._warm.any_sandbox())
            except Trouble as trouble:
                raise GradeError(f"The sandbox does not work here. {trouble.note}") from None
        return self._confinement


def _run_cases(
    sandbox: Sandbox, exercise: Exercise, plan: Plan, failure: Observation | None, stop_early: bool
) -> Report:
    def attempt(plan: Plan, guard: ObjectGuard, failure: Observation | None, stop_early: bool) -> Report:
        with closing(Session(sandbox, plan, guard)) as session:
            return cases.run_all(observations.Loading(session, failure), exercise.cases, stop_early)

    report = attempt(plan, guard := ObjectGuard(), failure, stop_early)
    if not guard.needs_second_run:
        return report
    precedent = Precedent()
    if exercise.solution:
        solution = attempt(plans.plan(exercise, exercise.solution), Learner(precedent), None, False)
        observations.raise_machines_fault(row.seen for row in solution.rows)
        precedent.is_whole = not any(row.seen for row in solution.rows)
    guarded = attempt(plan, Enforcer(precedent, is_visible=True), failure, stop_early)
    pairs = zip(report.rows, guarded.rows, strict=False)
    return report._replace(
        rows=[a._replace(seen=observations.of_both_runs(a.seen, b.seen)) for a, b in pairs]
    )


def _observations(visible: Report, hidden: Report) -> Iterable[Observation]:
    """A file that cannot load is reported once."""
    has_told = False
    for report, is_hidden in ((visible, False), (hidden, True)):
        for name, weight, seen in report.rows:
            if seen is not None and seen == report.load_failure and seen.cause != "broken":
                seen, has_told = observations.EARLIER if has_told else seen, True
            yield observations.named(seen, name, is_hidden, weight)
