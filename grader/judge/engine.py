"""Runs code against an exercise's cases and checks, and keeps the processes that do so warm."""

import os
from collections.abc import Generator, Iterable
from contextlib import closing
from fractions import Fraction
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Self

from grader.course.model import Case, Exercise, Files
from grader.judge import cases, facts, headstart, plans
from grader.judge.checks.checker import Checker
from grader.judge.evidence import observe
from grader.judge.facts import Facts
from grader.judge.verdict import Observation, Verdict
from grader.sandbox.nursery import Nursery
from grader.sandbox.session import Plan, Session
from grader.sandbox.trouble import Trouble

if TYPE_CHECKING:
    from grader.sandbox.confinement import Confinement

MAX_WARM = 3
_EARLIER: Facts = {"cause": "earlier"}
_LIGHT = frozenset(
    {"math", "sys", "os", "re", "json", "itertools", "functools", "collections", "typing", "time"}
)

Row = tuple[str, bool, Fraction, Facts]
"""A check's name, whether it is hidden, its weight, and what went wrong."""


class Engine:
    """For one thread at a time. `secrets` are the files and folders that student code must not read."""

    def __init__(self, secrets: Iterable[Path] = ()) -> None:
        self._secrets = [os.fspath(path) for path in secrets]
        self._nurseries: dict[object, Nursery] = {}
        self._checkers: dict[tuple[Path, Nursery], Checker] = {}
        self._confinement: Confinement | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        while self._nurseries:
            self._retire(next(iter(self._nurseries)))

    def warm(self, exercise: Exercise) -> None:
        """Start the processes that `run` will need, without waiting for them."""
        nursery = self._nursery(exercise, 0)
        if exercise.checks is not None:
            self._checker(exercise, nursery)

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
        seen: list[Observation] = []
        figures: tuple[list[bytes], list[bytes]] = ([], [])
        has_file = exercise.main in files or exercise.main in exercise.starter
        plan = plans.plan(exercise, files, steps)
        with closing(self._rows(exercise, plan, has_file, seed, None if stop_early else figures)) as rows:
            for row in rows:
                seen.append(observe(*row))
                if stop_early and row[3] and row[3]["cause"] != "teacher":
                    break
        return Verdict(
            student="",
            exercise=exercise.id,
            points=exercise.points,
            observations=tuple(seen),
            figures=tuple(figures[0]),
            hidden_figures=tuple(figures[1]),
        )

    def program(self, exercise: Exercise, files: Files, stdin: str = "", *, seed: int = 0) -> Observation:
        """Run the file as a program. It has passed if it ended well, and `printed` is always set."""
        with closing(Session(self._nursery(exercise, seed), plans.plan(exercise, files))) as session:
            found = cases.run(session, Case(stdin=stdin))
            raised = found.get("raised") or {}
            if found.get("cause") == "exited" and raised.get("message") in ("", "0", "None"):
                found = {}
            return observe("the program", False, Fraction(1), found | {"printed": session.output})

    def confinement(self) -> "Confinement":
        if self._confinement is None:
            from grader.errors import GradeError
            from grader.sandbox.confinement import probe

            try:
                self._confinement = probe(next(iter(self._nurseries.values()), None) or self._start((), 0))
            except Trouble as trouble:
                raise GradeError(f"The sandbox does not work here: {trouble.facts.get('note')}") from None
        return self._confinement

    def _rows(
        self,
        exercise: Exercise,
        plan: Plan,
        has_file: bool,
        seed: int,
        figures: tuple[list[bytes], ...] | None,
    ) -> Generator[Row, None, None]:
        nursery = self._nursery(exercise, seed)
        checker = None if exercise.checks is None else self._checker(exercise, nursery)
        fault: Facts | None = None if has_file else {"cause": "no_file"}
        told = False  # a file that cannot load is reported once
        if exercise.cases or checker is None:
            session = Session(nursery, plan)
            try:
                for case in exercise.cases or (None,):
                    if fault is None and (case is None or case.call is not None) and not session.is_loaded:
                        session.begin()
                        fault = facts.load(session)
                    if fault is not None and (case is None or case.call is not None or _stops_all(fault)):
                        found, told = _EARLIER if told else fault, True
                    else:
                        found = cases.run(session, case) if case else {}
                        if found.get("cause") == "load":
                            fault, told = found, True
                    name, weight = (cases.title(case), case.weight) if case else ("the file loads", 1)
                    yield name, False, _exact(weight), found
            finally:
                session.close(keep_figures=figures is not None)
            if figures is not None:
                figures[0].extend(session.figures)
        if checker is not None:
            skip = fault is not None and _stops_all(fault)
            for name, share, found in checker.run(exercise, plan, skip, figures[1] if figures else None):
                if found.get("cause") == "earlier" and fault is not None and not told:
                    found, told = fault, True
                elif found.pop("loading", False):
                    found, told = _EARLIER if told else found, True
                yield name, True, share, found

    def _nursery(self, exercise: Exercise, seed: int) -> Nursery:
        libraries = plans.libraries(exercise.starter, exercise.solution)
        return self._start(tuple(name for name in libraries if name.partition(".")[0] not in _LIGHT), seed)

    def _start(self, preload: tuple[str, ...], seed: int) -> Nursery:
        key = (preload, seed)
        if key in self._nurseries and not self._nurseries[key].is_alive():
            self._retire(key)
        nursery = self._nurseries.pop(key, None)
        if nursery is None:
            if len(self._nurseries) >= MAX_WARM:
                self._retire(next(iter(self._nurseries)))
            nursery = (headstart.take_nursery() if seed == 0 else None) or Nursery(seed)
            nursery.configure(preload, self._secrets)
        self._nurseries[key] = nursery  # the last used comes last
        return nursery

    def _retire(self, key: object) -> None:
        nursery = self._nurseries.pop(key)
        for served in [served for served in self._checkers if served[1] is nursery]:
            self._checkers.pop(served).close()
        nursery.close()

    def _checker(self, exercise: Exercise, nursery: Nursery) -> Checker:
        assert exercise.checks is not None
        key = (exercise.checks, nursery)
        checker, worker = self._checkers.pop(key, None), None
        if checker is not None and not checker.is_current():
            worker = checker.release()
            checker = None
        elif checker is None and len(self._checkers) >= MAX_WARM:
            alike = [other for other in self._checkers if other[1] is nursery]
            oldest = self._checkers.pop(next(iter(alike or self._checkers)))
            if oldest.nursery is nursery:
                worker = oldest.release()
            oldest.close()
        self._checkers[key] = checker or Checker(exercise, nursery, worker or headstart.take_worker(nursery))
        return self._checkers[key]


def _stops_all(fault: Facts) -> bool:
    """A file that fails while it loads for calls may still work as a program, unless it cannot be read."""
    bases = (fault.get("raised") or {}).get("bases")
    return fault["cause"] == "no_file" or (isinstance(bases, list) and "SyntaxError" in bases)


@lru_cache(maxsize=64)
def _exact(weight: float) -> Fraction:
    return Fraction(str(weight))
