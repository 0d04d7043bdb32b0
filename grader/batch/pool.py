"""Runs tasks in processes on this machine. A process that dies is replaced, and its task is tried again."""

import _thread
import multiprocessing
import os
import signal
import sys
import threading
from collections import Counter, deque
from collections.abc import Generator, Iterator
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import NamedTuple, cast

import msgspec

from grader.batch import fingerprint
from grader.batch.worker import Job, Worker
from grader.errors import GradeError
from grader.submissions.task import Task

ATTEMPTS = 3
FORKS = sys.platform == "linux"
_MOST_ON_WINDOWS = 60  # it cannot wait for more pipes at once
_TASK = msgspec.msgpack.Decoder(Task)


class Success(NamedTuple):
    record: bytes
    libraries: str
    """The fingerprint of the libraries on the machine that graded the task."""


class Failure(NamedTuple):
    """The grader failed on this task alone."""

    task: bytes
    reason: str


Outcomes = Generator[Success | Failure, None, None]


def processors() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def attempt(worker: Worker, task: bytes, libraries: str) -> Success | Failure | str:
    """Grade one task. A `str` is the message of an error that every other task would meet too."""
    try:
        return Success(msgspec.msgpack.encode(worker.grade(_TASK.decode(task))), libraries)
    except GradeError as error:
        return str(error)
    except Exception as error:
        if os.environ.get("GRADE_DEBUG"):
            raise
        return Failure(task, f"it stopped with {type(error).__name__}.")


class Pool:
    """The `Runner` for this machine."""

    def __init__(self, jobs: int | None) -> None:
        self._jobs = jobs or processors()
        self._libraries = fingerprint.of_libraries()

    def libraries(self) -> set[str]:
        return {self._libraries}

    def run(self, job: Job, files: list[Path], tasks: Iterator[bytes]) -> Outcomes:
        return _run(job, tasks, self._jobs, self._libraries)


def _run(job: Job, tasks: Iterator[bytes], jobs: int, libraries: str) -> Outcomes:
    processes: dict[Connection, BaseProcess] = {}
    busy: dict[Connection, bytes] = {}
    core_of: dict[Connection, int | None] = {}
    cores = _cores_to_share(jobs)
    again: deque[bytes] = deque()
    deaths: Counter[bytes] = Counter()

    def hand_out(pipe: Connection | None) -> None:
        task = again.popleft() if again else next(tasks, None)
        if task is None:
            if pipe:
                pipe.close()  # so that it winds down while the others finish
            return
        if pipe is None:
            in_use = [core_of[other] for other in busy]
            core = min(cores, key=in_use.count, default=None)
            pipe, process = _start(job, libraries, list(processes), core)
            core_of[pipe] = core
            processes[pipe] = process
        busy[pipe] = task
        with suppress(OSError):  # a death shows when its answer is read
            pipe.send_bytes(task)

    try:
        for _ in range(min(jobs, _MOST_ON_WINDOWS) if sys.platform == "win32" else jobs):
            hand_out(None)
        while busy:
            for pipe in cast("list[Connection]", wait(list(busy))):
                task = busy.pop(pipe)
                try:
                    outcome = pipe.recv()
                except (EOFError, OSError):
                    pipe.close()
                    deaths[task] += 1
                    if deaths[task] < ATTEMPTS:
                        again.append(task)
                    else:
                        yield Failure(task, f"its process died {ATTEMPTS} times on this submission.")
                    hand_out(None)
                    continue
                if isinstance(outcome, str):
                    raise GradeError(outcome)
                hand_out(pipe)
                yield outcome
    finally:
        _stop(processes, busy)


def _cores_to_share(jobs: int) -> list[int]:
    """The cores to pin workers to. A worker and its student's process take turns, which is faster on one."""
    return sorted(os.sched_getaffinity(0)) if sys.platform == "linux" and jobs % processors() == 0 else []


def _start(
    job: Job, libraries: str, inherited: list[Connection], core: int | None
) -> tuple[Connection, BaseProcess]:
    # These processes are trusted. Students' code runs in others, which the engine starts afresh.
    context = multiprocessing.get_context("fork" if FORKS else "spawn")
    ours, theirs = context.Pipe()
    arguments = (job, libraries, theirs, [ours, *inherited] if FORKS else [], core)
    process = context.Process(target=_serve, args=arguments)  # type: ignore[attr-defined]
    process.start()
    theirs.close()
    return ours, process


def _stop(processes: dict[Connection, BaseProcess], busy: dict[Connection, bytes]) -> None:
    for pipe, process in processes.items():
        pipe.close()
        if pipe in busy:
            process.terminate()
    for process in processes.values():
        process.join(5)
        process.kill()


def _serve(job: Job, libraries: str, pipe: Connection, inherited: list[Connection], core: int | None) -> None:
    if sys.platform == "linux" and core is not None:
        os.sched_setaffinity(0, {core})
    for other in inherited:
        other.close()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears Ctrl-C too, and ends its workers
    signal.signal(signal.SIGTERM, _leave)
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    with Worker(job) as worker, suppress(EOFError, ConnectionError):
        while True:
            pipe.send(attempt(worker, pipe.recv_bytes(), libraries))


def _leave(*_: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    sys.exit(1)


def _leave_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    if sys.platform == "win32":
        _thread.interrupt_main(signal.SIGTERM)
    else:
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
