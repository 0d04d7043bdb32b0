"""Runs code against an exercise's cases and checks."""

from collections.abc import Iterable
from contextlib import closing
from fractions import Fraction
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Self

from grader.course.model import Case, Exercise, Files
from grader.grading import cases, facts, plans
from grader.grading.checks.checker import Checker
from grader.grading.evidence import observe
from grader.grading.facts import Facts
from grader.grading.verdict import Observation, Verdict
from grader.grading.warm import Warm
from grader.sandbox.session import Plan, Session
from grader.sandbox.trouble import Trouble

if TYPE_CHECKING:
    from grader.sandbox.confinement import Confinement


class Engine:
    """For one thread at a time. `secrets` are the files and folders that student code must not read."""

    def __init__(self, secrets: Iterable[Path] = ()) -> None:
        self._warm = Warm(secrets)
        self._confinement: Confinement | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._warm.close()

    def warm(self, exercise: Exercise) -> None:
        """Start the processes that `run` will need, without waiting for them."""
        fork_server = self._warm.fork_server(exercise, 0)
        if exercise.checks is not None:
            self._warm.checker(exercise, fork_server)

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
        fork_server = self._warm.fork_server(exercise, seed)
        checker = (
            None if exercise.checks is None else self._warm.checker(exercise, fork_server)
        )  # starts meanwhile
        run = _Run(exercise, plans.plan(exercise, files, steps), stop_early)
        if exercise.cases or checker is None:
            with closing(Session(fork_server, run.plan)) as session:
                run.cases(session)
            run.figures = session.figures
        if checker is not None and not run.is_over:
            run.checks(checker)
        return Verdict(
            student="",
            exercise=exercise.id,
            points=exercise.points,
            observations=tuple(run.seen),
            figures=tuple(run.figures),
            hidden_figures=tuple(run.hidden_figures),
        )

    def program(self, exercise: Exercise, files: Files, stdin: str = "", *, seed: int = 0) -> Observation:
        """Run the file as a program. It has passed if it ended well, and `printed` is always set."""
        with closing(Session(self._warm.fork_server(exercise, seed), plans.plan(exercise, files))) as session:
            found = cases.run(session, Case(stdin=stdin))
            raised = found.get("raised") or {}
            if found.get("cause") == "exited" and raised.get("message") in ("", "0", "None"):
                found = {}
            return observe("the program", False, Fraction(1), found | {"printed": session.record.output})

    def confinement(self) -> "Confinement":
        if self._confinement is None:
            from grader.errors import GradeError
            from grader.sandbox.confinement import probe

            try:
                self._confinement = probe(self._warm.any_fork_server())
            except Trouble as trouble:
                raise GradeError(f"The sandbox does not work here: {trouble.facts.get('note')}") from None
        return self._confinement


class _Run:
    """One submission's way through the cases and checks. A file that cannot load is reported once."""

    def __init__(self, exercise: Exercise, plan: Plan, stop_early: bool) -> None:
        self.plan = plan
        self.seen: list[Observation] = []
        self.figures: list[bytes] = []
        self.hidden_figures: list[bytes] = []
        self.is_over = False
        self._exercise = exercise
        self._stop_early = stop_early
        self._fault: Facts | None = None if exercise.main in plan.files else {"cause": "no_file"}
        self._has_told = False

    def cases(self, session: Session) -> None:
        session.keeps_figures = not self._stop_early
        if not self._exercise.cases:
            self._add("the file loads", False, Fraction(1), self._load(session) or {})
        for case in self._exercise.cases:
            fault = self._load(session) if case.call is not None or self._stops_all() else None
            found = fault or cases.run(session, case)
            if fault is None and found.get("cause") == "load":
                self._fault, self._has_told = found, True
            self._add(cases.title(case), False, _exact(case.weight), found)
            if self.is_over:
                break

    def checks(self, checker: Checker) -> None:
        options = {"skip": self._stops_all(), "can_load": self._fault is None, "stop_early": self._stop_early}
        rows, self.hidden_figures = checker.run(self._exercise, self.plan, **options)
        for name, weight, found in rows:
            if found.pop("loading", False):
                self._fault = found
            is_about_loading = self._fault is not None and (found is self._fault or found == facts.EARLIER)
            self._add(name, True, weight, self._tell() if is_about_loading else found)

    def _load(self, session: Session) -> Facts | None:
        if self._fault is None and not session.is_loaded:
            session.begin()
            self._fault = facts.load(session)
        return None if self._fault is None else self._tell()

    def _tell(self) -> Facts:
        found, self._has_told = facts.EARLIER if self._has_told else self._fault, True
        return found or {}

    def _stops_all(self) -> bool:
        """A file that fails as it loads for calls may still work as a program, unless it cannot be read."""
        fault = self._fault or {}
        bases = (fault.get("raised") or {}).get("bases")
        return fault.get("cause") == "no_file" or (isinstance(bases, list) and "SyntaxError" in bases)

    def _add(self, name: str, hidden: bool, weight: Fraction, found: Facts) -> None:
        self.seen.append(observe(name, hidden, weight, found))
        self.is_over = self._stop_early and bool(found)


@lru_cache(maxsize=64)
def _exact(weight: float) -> Fraction:
    return Fraction(str(weight))
