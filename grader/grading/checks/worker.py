"""The process that runs checks, and the pipes to it. Both ends are trusted, so messages are marshalled."""

import gc
import marshal
import os
import sys
from contextlib import suppress
from typing import Any, NoReturn, Self

from grader import startup
from grader.sandbox.fork_server import PACKAGE_PARENT, ForkServer

UNCOLLECTED = [("the hidden checks", 1, 1)]
"""The one title that both ends use for checks that could not be collected."""
_BOOT = (
    "import sys; sys.path.insert(0, sys.argv[1]); import grader; del sys.path[0];"
    "from grader.grading.checks.worker import serve;"
    "import os; serve(os.dup(0), os.dup(1), lasting=True)"
)


class Pipes:
    def __init__(self, reading: int, writing: int) -> None:
        self.reading = reading
        self.writing = writing

    def send(self, message: Any) -> None:
        body = marshal.dumps(message)
        data = memoryview(len(body).to_bytes(8) + body)
        while data:
            data = data[_write(self.writing, data) :]

    def receive(self) -> Any:
        """Raises EOFError once the other end has gone. Nothing is read ahead, since a fork may read next."""
        return marshal.loads(self._take(int.from_bytes(self._take(8))))

    def _take(self, size: int) -> bytes:
        chunks = []
        while size:
            if not (chunk := _read(self.reading, min(size, 1 << 20))):
                raise EOFError
            chunks.append(chunk)
            size -= len(chunk)
        return b"".join(chunks)


_read, _write = os.read, os.write  # a check may patch `os`


class PytestHost(Pipes):
    def __init__(self, pid: int, reading: int, writing: int, process: Any = None) -> None:
        super().__init__(reading, writing)
        self._pid = pid
        self._process = process
        self.is_lasting = process is not None
        """It can go on to another exercise, which saves importing pytest again."""

    @classmethod
    def fork(cls, fork_server: ForkServer) -> Self:
        """Quicker than `spawn`, but only for a process that has just started."""
        (from_judge, to_worker), (from_worker, to_judge) = os.pipe(), os.pipe()
        if (pid := os.fork()) == 0:
            os.setpgid(0, 0)
            for descriptor in set(range(3, to_judge)) - {from_judge, fork_server.control}:
                with suppress(OSError):
                    os.close(descriptor)
            serve(from_judge, to_judge, lasting=False)
        os.close(from_judge)
        os.close(to_judge)
        return cls(pid, from_worker, to_worker)

    @classmethod
    def spawn(cls, fork_server: ForkServer) -> Self:
        import subprocess

        (from_judge, to_worker), (from_worker, to_judge) = os.pipe(), os.pipe()
        # Any other folder on the path may hold a submission's `pytest.py` or `sitecustomize.py`.
        libraries = os.pathsep.join(
            p for p in fork_server.settings["path"] if p in os.environ.get("PYTHONPATH", "")
        )
        process = subprocess.Popen(
            [sys.executable, "-P", "-X", "utf8", "-c", _BOOT, PACKAGE_PARENT],
            env=os.environ | {"PYTHONPATH": libraries, "PYTHONHASHSEED": str(fork_server.seed)},
            stdin=from_judge,
            stdout=to_judge,
            stderr=subprocess.DEVNULL,
            pass_fds=() if fork_server.control is None else (fork_server.control,),
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        os.close(from_judge)
        os.close(to_judge)
        return cls(process.pid, from_worker, to_worker, process)

    def close(self) -> None:
        os.close(self.writing)
        os.close(self.reading)
        if sys.platform != "win32":
            for target in (-self._pid, self._pid):
                with suppress(OSError):
                    os.kill(target, 9)
        if self._process is None:
            os.waitpid(self._pid, 0)
        else:
            self._process.kill()
            self._process.wait()


def serve(reading: int, writing: int, lasting: bool) -> NoReturn:
    try:
        gc.disable()
        nowhere = os.open(os.devnull, os.O_RDWR)
        for descriptor in (0, 1, 2):
            os.dup2(nowhere, descriptor)
        # pytest imports these for features that are switched off here.
        startup.defer_modules("importlib.metadata", "hashlib", "html", "zipfile", "subprocess", "bdb")
        from grader.grading.checks.server import main

        main(Pipes(reading, writing), lasting)
    finally:
        os._exit(0)
