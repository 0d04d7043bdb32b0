"""A student's process on a system that cannot fork. Threads give its pipes the timeouts that they lack."""

import os
import subprocess
import sys
from contextlib import suppress
from queue import Empty, Full, Queue, SimpleQueue
from threading import Thread
from typing import IO

from grader.sandbox.inside.watchdog import WHERE
from grader.sandbox.process import TICK, Process, Usage

if sys.platform == "win32":
    from grader.sandbox import windows


class Spawned(Process):
    def __init__(self, command: list[str], environment: dict[str, str], settings: bytes) -> None:
        super().__init__()
        self._child = subprocess.Popen(
            command,
            bufsize=0,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self.pid = self._child.pid
        if sys.platform == "win32":
            self._job = windows.JobObject(self._child.pid)
        self._closed = False
        self._incoming: Queue[bytes] = Queue(maxsize=16)
        self._outgoing: SimpleQueue[bytes] = SimpleQueue()
        self._outgoing.put(settings)
        Thread(target=self._listen, args=(self._child.stdout,), daemon=True).start()
        Thread(target=self._talk, args=(self._child.stdin,), daemon=True).start()

    def _listen(self, pipe: IO[bytes]) -> None:
        with pipe:
            chunk = pipe.read(1 << 16)
            while not self._closed:
                with suppress(Full):
                    self._incoming.put(chunk, timeout=TICK)
                    if not chunk:
                        return
                    chunk = pipe.read(1 << 16)

    def _talk(self, pipe: IO[bytes]) -> None:
        with suppress(OSError), pipe:
            while data := memoryview(self._outgoing.get()):
                while data:
                    data = data[pipe.write(data) :]

    def _receive(self, size: int) -> bytes:
        try:
            return self._incoming.get(timeout=TICK)
        except Empty:
            raise BlockingIOError from None

    def _send(self, data: memoryview | bytes) -> int:
        if self._outgoing.qsize() > 16:  # it asks, and does not read the answers
            raise OSError
        self._outgoing.put(bytes(data))
        return len(data)

    def _has_replied(self) -> bool:
        return not self._incoming.empty()

    def _ask_where(self) -> None:
        with suppress(OSError):
            os.mkdir(os.path.join(self.folder, WHERE))

    if sys.platform == "win32":

        def cpu(self) -> float:
            with suppress(OSError):
                return windows.activity(self.pid).cpu
            return self._cpu_at_start

        def _usage(self) -> Usage:
            guessed, asleep = super()._usage(), windows.activity(self.pid).asleep
            return guessed if asleep is None else guessed._replace(asleep=asleep)

    def limit_memory(self, megabytes: int) -> None:
        super().limit_memory(megabytes)
        if sys.platform == "win32":
            with suppress(OSError):
                self._job.limit(self._ask_psutil("memory_info").vms + (megabytes << 20))

    def exit_code(self) -> int | None:
        with suppress(subprocess.TimeoutExpired):
            return self._child.wait(1)
        return None

    def close(self) -> None:
        if self._closed:
            return
        self._closed = True
        self._outgoing.put(b"")
        if sys.platform == "win32":
            self._job.close()
        elif self._child.returncode is None:
            with suppress(OSError):
                os.killpg(self._child.pid, 9)
        self._child.kill()
        self._child.wait()
        with suppress(OSError):
            os.rmdir(os.path.join(self.folder, WHERE))
