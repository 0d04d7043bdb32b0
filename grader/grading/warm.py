"""Keeps a few fork servers and pytest hosts running. The least recently used one is closed first."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from grader.grading.checks.host import PytestHost
from grader.sandbox.fork_server import ForkServer, Sandbox

if TYPE_CHECKING:
    from grader.course.model import Exercise
    from grader.grading.checks.checker import Checker

MAX_WARM = 3
_MOST_CHECKERS = 4
# Every fork server has these loaded, so they are no reason for another one.
_LIGHT = {"math", "sys", "os", "re", "json", "itertools", "functools", "collections", "typing", "time"}

Key = tuple[tuple[str, ...], int]
"""The libraries that a fork server has loaded, and its seed."""


class Warm:
    """The pool of processes. This module imports little, so that `start` can come before slow imports."""

    def __init__(self, secrets: Iterable[Path]) -> None:
        self._secrets = [os.fspath(path) for path in secrets]
        self._servers: dict[Key, tuple[ForkServer, Sandbox]] = {}
        self._checkers: dict[tuple[Path, Key], Checker] = {}
        self._spare_server: ForkServer | None = None
        self._spare_host: PytestHost | None = None

    def start(self, has_checks: bool) -> None:
        """Start the processes for an exercise that has yet to be read."""
        self._spare_server = ForkServer(self._secrets)
        self._spare_host = PytestHost(self._spare_server) if has_checks else None

    def close(self) -> None:
        for spare in (self._spare_host, self._spare_server):
            if spare is not None:
                spare.close()
        self._spare_host = self._spare_server = None
        while self._servers:
            self._retire(next(iter(self._servers)))

    def any_sandbox(self) -> Sandbox:
        return self._server(next(iter(self._servers), ((), 0)))[1]

    def sandbox(self, key: Key) -> Sandbox:
        return self._server(key)[1]

    def checker(self, exercise: "Exercise", checks: Path, key: Key) -> "Checker":
        """The checker for one of the exercise's files of checks."""
        from grader.grading.checks.checker import Checker

        server, sandbox = self._server(key)
        checker, host = self._checkers.pop((checks, key), None), None
        if self._spare_host is not None and self._spare_host.server is server:
            host, self._spare_host = self._spare_host, None
        elif checker is not None and not checker.is_current(exercise):
            host = checker.release()
            checker = None
        elif checker is None and len(self._checkers) >= _MOST_CHECKERS:
            others = [other for other in self._checkers if other[0].parent != checks.parent]
            alike = [other for other in others if other[1] == key]
            oldest = self._checkers.pop(next(iter(alike or others or self._checkers)))
            host = oldest.release() if alike else None
            oldest.close()
        checker = self._checkers[checks, key] = checker or Checker(exercise, checks, server, sandbox, host)
        return checker

    def _server(self, key: Key) -> tuple[ForkServer, Sandbox]:
        if key in self._servers and not self._servers[key][0].is_alive():
            self._retire(key)
        if key not in self._servers:
            if len(self._servers) >= MAX_WARM:
                self._retire(next(iter(self._servers)))
            preload, seed = key
            if seed == 0 and self._spare_server is not None:
                server, self._spare_server = self._spare_server, None
            else:
                server = ForkServer(self._secrets, seed)
            self._servers[key] = server, server.configure(preload)
        self._servers[key] = self._servers.pop(key)  # the last used comes last
        return self._servers[key]

    def _retire(self, key: Key) -> None:
        for served in [served for served in self._checkers if served[1] == key]:
            self._checkers.pop(served).close()
        self._servers.pop(key)[0].close()


def key_for(exercise: "Exercise", seed: int, imports: Iterable[str] = ()) -> Key:
    """The key of the fork server for an exercise. A submission's `imports` only decide about IPython."""
    from grader.grading.plans import libraries
    from grader.sandbox.inside.libraries import SHELL

    names = dict.fromkeys([*libraries(exercise.starter, exercise.solution), *[SHELL] * (SHELL in imports)])
    return tuple(name for name in names if name.partition(".")[0] not in _LIGHT), seed
