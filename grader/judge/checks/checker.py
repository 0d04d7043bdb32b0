"""The judge's side of an exercise's hidden checks: it hands submissions to a warm worker."""

import os
from contextlib import suppress
from fractions import Fraction
from typing import Any

from grader.course.model import Exercise
from grader.judge import plans
from grader.judge.checks.worker import Worker
from grader.judge.facts import Facts
from grader.sandbox.nursery import Nursery
from grader.sandbox.session import MAX_FIGURES, Plan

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
        self, exercise: Exercise, plan: Plan, *, skip: bool, can_load: bool, stop_early: bool
    ) -> tuple[list[tuple[str, Fraction, Facts]], list[bytes]]:
        """Each check's title, weight and facts; and the figures that were drawn."""
        job: dict[str, Any] = {
            "plan": tuple(plan),
            "reference": tuple(plans.plan(exercise, exercise.solution)) if exercise.solution else None,
            "variables": dict(exercise.values),
            "skip": skip,
            "can_load": can_load,
            "stop_early": stop_early,
            "titles": [],
            "timeouts": {},
        }
        found: list[Facts] = []
        figures: list[bytes] = []
        # After a timeout or a crash, the next check gets new processes on both sides.
        while len(found) < len(job["titles"]) or not found:
            job["start"] = len(found)
            if not self._attempt(job, found, figures):
                job["titles"] = job["titles"] or [("the hidden checks", 1, 1)]
                found.append({"cause": "broken", "note": _DIED})
            if stop_early and any(facts and facts["cause"] != "teacher" for facts in found[-1:]):
                break
        rows = zip(job["titles"], found, strict=False)
        return [(title, Fraction(*weight), facts) for (title, *weight), facts in rows], figures[:MAX_FIGURES]

    def _attempt(self, job: dict[str, Any], found: list[Facts], figures: list[bytes]) -> bool:
        """Add to the lists until the worker stops. Returns False if it died."""
        worker = self._worker or self._start()
        try:
            worker.send(job)
            while (message := worker.receive())[0] != "done":
                if message[0] == "titles":
                    job["titles"] = message[1]
                else:
                    found.append(message[1])
        except (EOFError, OSError):
            self.close()
            return False
        except BaseException:  # in the middle of a conversation, the worker is of no more use
            self.close()
            raise
        drawn, job["timeouts"], job["can_load"] = message[1]
        figures += drawn
        if self.nursery.control is None:  # with no fork, a worker serves once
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
