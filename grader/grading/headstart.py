"""Processes started before the command line has been parsed, so that they warm up beside it.

Importing pytest takes longer than everything else that `grade ID` does. The engine takes these over.
"""

from collections.abc import Callable

from grader.grading.checks.worker import PytestHost
from grader.sandbox.fork_server import ForkServer, can_fork

# Imported before the fork, these cost one process's time and not two.
_BOTH_NEED = (
    "inspect",
    "tempfile",
    "fractions",
    "textwrap",
    "grader.grading.showing",
)
_fork_servers: list[ForkServer] = []
_workers: list[tuple[ForkServer, PytestHost]] = []


def start(needs_checks: Callable[[], bool]) -> None:
    """For the very start of the process, while it has one thread and knows nothing of any submission."""
    if can_fork():
        _fork_servers.append(fork_server := ForkServer())
        if needs_checks():
            for name in _BOTH_NEED:
                __import__(name)
            _workers.append((fork_server, PytestHost.fork(fork_server)))


def take_fork_server() -> ForkServer | None:
    return _fork_servers.pop() if _fork_servers else None


def take_worker(fork_server: ForkServer) -> PytestHost | None:
    return _workers.pop()[1] if _workers and _workers[-1][0] is fork_server else None


def cancel() -> None:
    """End those that were not needed after all."""
    while _workers:
        _workers.pop()[1].close()
    while _fork_servers:
        _fork_servers.pop().close()
