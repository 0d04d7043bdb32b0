"""The judge's side of an exercise's hidden checks: it hands submissions to a warm worker."""

import os
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

from grader.course.model import Exercise
from grader.judge import plans
from grader.judge.checks.worker import Worker
from grader.judge.facts import Facts
from grader.sandbox.nursery import Nursery
from grader.sandbox.session import Plan

_DIED = "the process that runs the checks hung or crashed"


class Checker:
    def __init__(self, exercise: Exercise, nursery: Nursery, worker: Worker | None = None) -> None:
        assert exercise.checks is not None
        self.nursery = nursery
        self._checks = os.path.realpath(exercise.checks)
        self._stamp = self._read_stamp()
        self._setup = {
            "checks": self._checks,
            "files": sorted({exercise.main, *exercise.starter, *exercise.solution}),
            "judge": os.getpid(),
            "main": exercise.main.removesuffix(".py"),
            "draws": any(
                n.startswith("matplotlib") for n in plans.libraries(exercise.starter, exercise.solution)
            ),
            "seed": nursery.seed,
            "nursery": nursery.share(),
        }
        self._worker: Worker | None = None
        self._start(worker)

    def _start(self, worker: Worker | None = None) -> Worker:
        self._worker = worker or Worker.spawn(self.nursery)
        with suppress(OSError):  # `run` finds out that it has gone
            self._worker.send(self._setup)
        return self._worker

    def _read_stamp(self) -> object:
        try:
            with os.scandir(os.path.dirname(self._checks)) as listing:
                return {e.name: (e.stat().st_mtime_ns, e.stat().st_size) for e in listing if e.is_file()}
        except OSError:
            return None

    def is_current(self) -> bool:
        return self._read_stamp() == self._stamp

    def run(
        self, exercise: Exercise, plan: Plan, skip: bool, figures: list[bytes] | None
    ) -> Iterator[tuple[str, Fraction, Facts]]:
        """Each check's title, weight and facts. With no list for `figures`, stop at the first failure."""
        job = {
            "plan": tuple(plan),
            "reference": tuple(plans.plan(exercise, exercise.solution)) if exercise.solution else None,
            "variables": dict(exercise.values),
            "skip": skip,
            "stop_early": figures is None,
        }
        titles: list[tuple[str, int, int]] = []
        found: list[Facts] = []
        while not self._attempt(job | {"start": len(found)}, titles, found, figures):
            titles = titles or [("the hidden checks", 1, 1)]
            found.append({"cause": "broken", "note": _DIED})
            if len(found) >= len(titles):
                break
        for (title, numerator, denominator), facts in zip(titles, found, strict=False):
            yield title, Fraction(numerator, denominator), facts

    def _attempt(
        self,
        job: dict[str, object],
        titles: list[tuple[str, int, int]],
        found: list[Facts],
        figures: list[bytes] | None,
    ) -> bool:
        """Add to the lists until the job is done, or the worker dies."""
        worker = self._worker or self._start()
        try:
            worker.send(job)
            while True:
                kind, body = worker.receive()
                if kind == "titles":
                    titles[:] = body
                elif kind == "facts":
                    found += body
                else:
                    break
        except (EOFError, OSError):
            self.close()
            return False
        except BaseException:  # in the middle of a conversation, the worker is of no more use
            self.close()
            raise
        if figures is not None:
            figures += body
        if self.nursery.control is None:  # with no fork, a worker serves one submission
            self.close()
            self._start()
        return True

    def release(self) -> Worker | None:
        """Close, but give up the worker if it can serve another exercise."""
        if self._worker is not None and self._worker.is_lasting and self.nursery.control is not None:
            with suppress(OSError):
                self._worker.send(None)
                worker, self._worker = self._worker, None
                return worker
        self.close()
        return None

    def close(self) -> None:
        worker, self._worker = self._worker, None
        if worker is not None:
            worker.close()
