"""The judge's side of an exercise's hidden checks: it hands submissions to a warm worker."""

import os
import re
import sys
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from typing import Any

from grader.course.model import Exercise
from grader.grading import plans
from grader.grading.checks.worker import UNCOLLECTED, PytestHost
from grader.grading.facts import NOT_RUN, Facts, is_failure
from grader.sandbox.fork_server import ForkServer
from grader.sandbox.inside.libraries import MAX_FIGURES
from grader.sandbox.session import Plan

_MAY_HASH = re.compile(rb"hash|\bset\(")
_DIED = "the process that runs the checks hung or crashed"

Row = tuple[str, Fraction, Facts]


class Checker:
    def __init__(self, exercise: Exercise, fork_server: ForkServer, worker: PytestHost | None = None) -> None:
        assert exercise.checks is not None
        self.fork_server = fork_server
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
            "seed": fork_server.seed,
            "fork_server": fork_server.share(),
        }
        self._known: dict[object, tuple[object, Any]] = {}
        self._worker: PytestHost | None = None
        if worker is not None and not worker.is_lasting and _MAY_HASH.search(exercise.checks.read_bytes()):
            worker.close()  # a fork hashes text as the command does, and not as the student's process
            worker = None
        self._start(worker)

    def _start(self, worker: PytestHost | None = None) -> PytestHost:
        self._worker = worker or PytestHost.spawn(self.fork_server)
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
    ) -> tuple[list[Row], list[bytes]]:
        """Each check's title, weight and facts; and the figures that were drawn."""
        job: dict[str, Any] = _job(exercise, plan) | {
            "skip": skip,
            "can_load": can_load,
            "stop_early": stop_early,
        }
        rows, figures = self._run(job)
        for position, (title, weight, found) in enumerate(rows):
            if "instead" in found:  # a skip that may be the submission's doing
                is_teachers = (
                    title in self._solution(exercise, self._skipped)
                    if exercise.solution
                    else not found["is_likely"]
                )
                rows[position] = (
                    title,
                    weight,
                    {"cause": "teacher"} if is_teachers else dict(found["instead"]),
                )
        if job["is_students_list"] and exercise.solution:  # it may have made some checks vanish
            there = Counter(_family(title) for title, *_ in job["titles"])
            for title, *shares in self._solution(exercise, self._collected):
                there[_family(title)] -= 1
                if there[_family(title)] < 0:
                    rows.append((title, Fraction(*shares), dict(NOT_RUN)))
        return rows, figures

    def _solution(self, exercise: Exercise, question: Callable[[dict[str, Any]], Any]) -> Any:
        """What the checks do with the solution. It is asked once, and only when it matters."""
        version = (exercise.solution, exercise.starter, repr(exercise.values))
        if question not in self._known or self._known[question][0] != version:
            job = _job(exercise, plans.plan(exercise, exercise.solution))
            self._known[question] = (version, question(job))
        return self._known[question][1]

    def _skipped(self, job: dict[str, Any]) -> set[str]:
        return {title for title, _, found in self._run(job)[0] if found.get("cause") == "teacher"}

    def _collected(self, job: dict[str, Any]) -> Any:
        self._attempt(job := job | {"start": sys.maxsize}, [], [])
        return job["titles"] if job["is_students_list"] else []

    def _run(self, job: dict[str, Any]) -> tuple[list[Row], list[bytes]]:
        found: list[Facts] = []
        figures: list[bytes] = []
        # After a timeout or a crash, the next check gets new processes on both sides.
        while len(found) < len(job["titles"]) or not found:
            job["start"] = len(found)
            if not self._attempt(job, found, figures):
                job["titles"] = job["titles"] or UNCOLLECTED
                found.append({"cause": "broken", "note": _DIED})
            if job["stop_early"] and any(map(is_failure, found[-1:])):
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
                    _, job["titles"], job["is_students_list"] = message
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
        if self.fork_server.control is None:  # with no fork, a worker serves once
            self.close()
            self._start()
        return True

    def release(self) -> PytestHost | None:
        """Close, but give up the worker if it can serve another exercise."""
        if self._worker is not None and self._worker.is_lasting and self.fork_server.control is not None:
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


def _job(exercise: Exercise, plan: Plan) -> dict[str, Any]:
    return {
        "plan": tuple(plan),
        "reference": tuple(plans.plan(exercise, exercise.solution)) if exercise.solution else None,
        "variables": dict(exercise.values),
        "skip": False,
        "can_load": True,
        "stop_early": False,
        "titles": [],
        "is_students_list": False,
        "timeouts": {},
    }


def _family(title: str) -> str:
    return re.sub(r" \(\d+ of \d+\)$", "", title)
