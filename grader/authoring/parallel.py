"""Working through a course on several graders at once.

Threads are enough, since the work is done in each grader's own processes.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from typing import TypeVar

from grader.api import Grader
from grader.course.course import Course
from grader.course.model import Entry

T = TypeVar("T")


def in_parallel(
    course: Course,
    work: Callable[[Course, Grader, Entry], T],
    entries: Sequence[Entry],
    jobs: int | None = None,
) -> Iterator[T]:
    """What `work` gives for each entry, in the entries' order."""
    futures: list[Future[T]] = [Future() for _ in entries]
    waiting = deque(zip(entries, futures, strict=True))

    def serve() -> None:
        with Grader(course.root) as grader:
            while True:
                try:
                    entry, future = waiting.popleft()
                except IndexError:
                    return
                try:
                    future.set_result(work(course, grader, entry))
                except Exception as error:
                    future.set_exception(error)

    count = min(jobs or min(os.cpu_count() or 1, 8), len(entries))
    # Daemons, so that Ctrl-C need not wait for an entry. A grader's processes end when ours does.
    threads = [threading.Thread(target=serve, daemon=True) for _ in range(count)]
    for thread in threads:
        thread.start()
    try:
        for future in futures:
            yield future.result()
    finally:
        waiting.clear()
    for thread in threads:
        thread.join()
