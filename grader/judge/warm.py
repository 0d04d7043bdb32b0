"""The few zygotes and pytest workers that are kept running, the least recently used making way."""

import os
from collections.abc import Iterable
from pathlib import Path

from grader.course.model import Exercise
from grader.judge import headstart, plans
from grader.judge.checks.checker import Checker
from grader.sandbox.nursery import Nursery

MAX_WARM = 3
# Every zygote has these loaded, so they are no reason for another one.
_LIGHT = {"math", "sys", "os", "re", "json", "itertools", "functools", "collections", "typing", "time"}


class Warm:
    def __init__(self, secrets: Iterable[Path]) -> None:
        self._secrets = [os.fspath(path) for path in secrets]
        self._nurseries: dict[object, Nursery] = {}
        self._checkers: dict[tuple[Path, Nursery], Checker] = {}

    def close(self) -> None:
        while self._nurseries:
            self._retire(next(iter(self._nurseries)))

    def any_nursery(self) -> Nursery:
        return next(iter(self._nurseries.values()), None) or self._start((), 0)

    def nursery(self, exercise: Exercise, seed: int) -> Nursery:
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

    def checker(self, exercise: Exercise, nursery: Nursery) -> Checker:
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
