"""Processes started before the command line has been parsed, so that they warm up beside it.

Importing pytest takes longer than everything else that `grade ID` does. The engine takes these over.
"""

from collections.abc import Callable

from grader.judge.checks.worker import Worker
from grader.sandbox.nursery import Nursery, can_fork

# Imported before the fork, these cost one process's time and not two.
_BOTH_NEED = (
    "inspect",
    "tempfile",
    "fractions",
    "textwrap",
    "grader.judge.showing",
)
_nurseries: list[Nursery] = []
_workers: list[tuple[Nursery, Worker]] = []


def start(needs_checks: Callable[[], bool]) -> None:
    """For the very start of the process, while it has one thread and knows nothing of any submission."""
    if can_fork():
        _nurseries.append(nursery := Nursery())
        if needs_checks():
            for name in _BOTH_NEED:
                __import__(name)
            _workers.append((nursery, Worker.fork(nursery)))


def take_nursery() -> Nursery | None:
    return _nurseries.pop() if _nurseries else None


def take_worker(nursery: Nursery) -> Worker | None:
    return _workers.pop()[1] if _workers and _workers[-1][0] is nursery else None


def cancel() -> None:
    """End those that were not needed after all."""
    while _workers:
        _workers.pop()[1].close()
    while _nurseries:
        _nurseries.pop().close()
