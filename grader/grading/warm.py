"""The few zygotes and pytest workers that are kept running, the least recently used making way."""

import os
from collections.abc import Iterable
from pathlib import Path

from grader.course.model import Exercise
from grader.grading import headstart, plans
from grader.grading.checks.checker import Checker
from grader.sandbox.fork_server import ForkServer

MAX_WARM = 3
# Every zygote has these loaded, so they are no reason for another one.
_LIGHT = {"math", "sys", "os", "re", "json", "itertools", "functools", "collections", "typing", "time"}


class Warm:
    def __init__(self, secrets: Iterable[Path]) -> None:
        self._secrets = [os.fspath(path) for path in secrets]
        self._fork_servers: dict[object, ForkServer] = {}
        self._checkers: dict[tuple[Path, ForkServer], Checker] = {}

    def close(self) -> None:
        while self._fork_servers:
            self._retire(next(iter(self._fork_servers)))

    def any_fork_server(self) -> ForkServer:
        return next(iter(self._fork_servers.values()), None) or self._start((), 0)

    def fork_server(self, exercise: Exercise, seed: int) -> ForkServer:
        libraries = plans.libraries(exercise.starter, exercise.solution)
        return self._start(tuple(name for name in libraries if name.partition(".")[0] not in _LIGHT), seed)

    def _start(self, preload: tuple[str, ...], seed: int) -> ForkServer:
        key = (preload, seed)
        if key in self._fork_servers and not self._fork_servers[key].is_alive():
            self._retire(key)
        fork_server = self._fork_servers.pop(key, None)
        if fork_server is None:
            if len(self._fork_servers) >= MAX_WARM:
                self._retire(next(iter(self._fork_servers)))
            fork_server = (headstart.take_fork_server() if seed == 0 else None) or ForkServer(seed)
            fork_server.configure(preload, self._secrets)
        self._fork_servers[key] = fork_server  # the last used comes last
        return fork_server

    def _retire(self, key: object) -> None:
        fork_server = self._fork_servers.pop(key)
        for served in [served for served in self._checkers if served[1] is fork_server]:
            self._checkers.pop(served).close()
        fork_server.close()

    def checker(self, exercise: Exercise, fork_server: ForkServer) -> Checker:
        assert exercise.checks is not None
        key = (exercise.checks, fork_server)
        checker, worker = self._checkers.pop(key, None), None
        if checker is not None and not checker.is_current():
            worker = checker.release()
            checker = None
        elif checker is None and len(self._checkers) >= MAX_WARM:
            alike = [other for other in self._checkers if other[1] is fork_server]
            oldest = self._checkers.pop(next(iter(alike or self._checkers)))
            if oldest.fork_server is fork_server:
                worker = oldest.release()
            oldest.close()
        self._checkers[key] = checker or Checker(
            exercise, fork_server, worker or headstart.take_worker(fork_server)
        )
        return self._checkers[key]
