"""Requests arrive on many threads, and the grader works on one."""

from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any, NoReturn, TypeVar

from grader.api import Grader

T = TypeVar("T")


class JobQueue:
    """Does one job at a time, so that two answers never write the student's files at once either."""

    def __init__(self) -> None:
        self._jobs: SimpleQueue[tuple[Callable[[Grader], Any], Future[Any]]] = SimpleQueue()

    @property
    def wanted(self) -> bool:
        """Whether a job is waiting for its turn."""
        return not self._jobs.empty()

    def do(self, job: Callable[[Grader], T]) -> T:
        outcome: Future[T] = Future()
        self._jobs.put((job, outcome))
        return outcome.result()

    def work(self, grader: Grader) -> NoReturn:
        """Run this on the main thread, where Ctrl-C can interrupt a job."""
        while True:
            with suppress(Empty):
                job, outcome = self._jobs.get(timeout=0.2)  # on Windows, Ctrl-C cannot end an endless wait
                try:
                    outcome.set_result(job(grader))
                except Exception as error:
                    outcome.set_exception(error)
