"""A student's process seen from outside: the stream to it, and the limits that the grader holds it to.

The grader measures time itself, so nothing that the student's code does to its own timers matters.
"""

import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from os import close, listdir, read  # bound now, since a check may patch `os`
from os import open as open_descriptor
from os.path import dirname
from time import monotonic
from typing import Any, NamedTuple

from grader.sandbox import machine, scratch
from grader.sandbox.trouble import Cause, Trouble
from grader.sandbox.wire.frames import Channel

TICK = 0.02
MAX_THREADS = 200
MAX_WRITTEN_BYTES = 2 << 30


class Usage(NamedTuple):
    threads: int
    asleep: bool
    memory: int = 0
    """The memory in use, in bytes. It is measured only where the system does not enforce the limit."""
    written: int = 0


class Process(ABC):
    def __init__(self) -> None:
        self.channel = Channel(partial(self._patiently, self._receive), partial(self._patiently, self._send))
        self.pid = 0
        self.folder = ""
        self.starter_bytes = 0
        self.memory_limit = sys.maxsize
        self.overrun: Cause | None = None
        """Which kind of time has run out. The process then has a moment to say where it is."""
        self.allowance: Callable[[float], float] = lambda most: 0
        """CPU seconds that the wire has cost since the clock started."""
        self._next_look = monotonic() + TICK
        self._seconds = self._cpu_at_start = self._wall_at_start = self._idle = 0.0
        self._overrun_at = 0.0
        self._asleep_since_overrun = 0.0
        self._psutil: Any = None
        self._progress = (0.0, monotonic(), False)

    def start_clock(self, seconds: float) -> None:
        self._seconds, self._cpu_at_start, self._wall_at_start = seconds, self.cpu(), monotonic()
        self._idle = 0.0

    def was_idle(self, seconds: float) -> None:
        """Count time that the check spent waiting for a coroutine of the student's as sleep."""
        self._idle += seconds

    def is_over_time(self) -> bool:
        used = self.cpu() - self._cpu_at_start
        return used > self._seconds and used > self._seconds + self.allowance(self._most_allowance())

    def _most_allowance(self) -> float:
        return self._seconds + 3

    def _patiently(self, transfer: Callable[[Any], Any], argument: Any) -> Any:
        """Repeat a read or a write until it succeeds, and check the limits meanwhile."""
        waited = 0.0
        while True:
            now = monotonic()
            if (waited or now > self._next_look) and self._seconds:
                self.look(waited)
                self._next_look = monotonic() + TICK
            try:
                return transfer(argument)
            except BlockingIOError:
                waited = monotonic() - now

    def look(self, waited: float) -> None:
        """Check the process against its limits. `waited` is how long the grader has waited for it."""
        try:
            usage = self._usage()
        except OSError:  # it has ended, which the stream will show
            return
        if usage.memory > self.memory_limit:
            raise Trouble("memory")
        if usage.threads > MAX_THREADS:
            raise Trouble("threads")
        if usage.written > MAX_WRITTEN_BYTES or scratch.is_overfull(self.folder, self.starter_bytes):
            raise Trouble("disk")
        machine.watch_disk(dirname(self.folder))
        # Only time spent asleep counts as waiting. Time spent in the queue for a busy CPU does not.
        self._idle += waited if waited and usage.asleep and not self._has_replied() else 0
        if self.overrun is not None:
            self._asleep_since_overrun += waited if usage.asleep else 0
            extra = self.cpu() - self._overrun_at
            if extra > self._most_allowance() or self._asleep_since_overrun > 1:
                raise Trouble(self.overrun)
            if extra > 0.05 or usage.asleep:
                self._ask_where()
            return
        if self.is_over_time():
            self.overrun = "cpu"
        elif self._idle > most_sleep(self._seconds):
            self.overrun = "wall"
        elif monotonic() - self._wall_at_start > 100 * (self._seconds + 1):
            raise Trouble("broken", "The grading machine is too busy: the code hardly got to run.")
        if self.overrun is not None:
            self._overrun_at, self._asleep_since_overrun = self.cpu(), 0
            self._ask_where()

    def cpu(self) -> float:
        if not self.pid:
            return 0
        try:
            if sys.platform == "linux":
                return _clock_gettime(~self.pid << 3 | 2)  # the kernel's id for another process's CPU clock
            return float(sum(self._ask_psutil("cpu_times")[:2]))
        except OSError:
            return self._cpu_at_start

    def _usage(self) -> Usage:
        if sys.platform == "linux":
            return _usage_from_proc(self.pid)
        cpu, now = self.cpu(), monotonic()
        cpu_then, then, asleep = self._progress
        if now > then + 1:  # these systems do not say whether a process is waiting for a CPU, or for nothing
            self._progress = (cpu, now, cpu - cpu_then < 0.02 * (now - then))
        return Usage(self._ask_psutil("num_threads"), asleep, self.memory())

    def memory(self) -> int:
        return 0 if sys.platform == "linux" else int(self._ask_psutil("memory_info").rss)

    def _ask_psutil(self, question: str) -> Any:
        import psutil

        try:
            self._psutil = self._psutil or psutil.Process(self.pid)
            return getattr(self._psutil, question)()
        except psutil.Error as error:
            raise OSError from error

    def limit_memory(self, megabytes: int) -> None:
        with suppress(OSError):
            self.memory_limit = self.memory() + (megabytes << 20)

    @abstractmethod
    def _receive(self, size: int) -> bytes:
        """Read from the process. Like `_send`, this raises BlockingIOError after waiting for one tick."""

    @abstractmethod
    def _send(self, data: memoryview | bytes) -> int: ...

    @abstractmethod
    def _has_replied(self) -> bool: ...

    @abstractmethod
    def _ask_where(self) -> None: ...

    @abstractmethod
    def exit_code(self) -> int | None:
        """End the process if it still runs. A negative code is a signal."""

    @abstractmethod
    def close(self) -> None: ...


if sys.platform == "linux":
    from time import clock_gettime as _clock_gettime  # bound now, since a check may patch `time`


def _proc(path: str) -> bytes:
    descriptor = open_descriptor(path, os.O_RDONLY)
    try:
        return read(descriptor, 4096)
    finally:
        close(descriptor)


def most_sleep(seconds: float) -> float:
    return max(5, 2 * seconds)


def _usage_from_proc(pid: int) -> Usage:
    def status(folder: str) -> list[bytes]:
        return _proc(f"{folder}/stat").rpartition(b")")[2].split()

    main = status(f"/proc/{pid}")
    threads, states = int(main[17]), [main[0]]
    if 1 < threads <= MAX_THREADS:
        with suppress(OSError):
            states += (status(f"/proc/{pid}/task/{task}")[0] for task in listdir(f"/proc/{pid}/task"))
    written = 0
    with suppress(OSError):  # files that were deleted while open are in no folder, but show up here
        counts = _proc(f"/proc/{pid}/io").split()
        written = max(int(counts[3]), int(counts[11]))
    return Usage(threads, asleep=b"R" not in states and b"D" not in states, written=written)
