"""The process that hosts pytest, and the pipes to it. Both ends are trusted, so messages are pickled."""

import os
import subprocess
import sys
from contextlib import suppress
from os import read, write  # bound now, since a check may patch `os`
from pickle import dumps, loads
from typing import Any

from grader.sandbox.fork_server import PACKAGE_PARENT, ForkServer

_BOOT = "import sys; sys.path.insert(0, sys.argv[1]); import grader; del sys.path[0];"
_SERVE = "import gc; gc.disable(); from grader.grading.checks.server import main; main()"


class Pipes:
    def __init__(self, reading: int, writing: int) -> None:
        self.reading = reading
        self.writing = writing

    def send(self, message: Any) -> None:
        body = dumps(message)
        data = memoryview(len(body).to_bytes(8) + body)
        while data:
            data = data[write(self.writing, data) :]

    def receive(self) -> Any:
        """Raises EOFError once the other end has gone. Nothing is read ahead, since a fork may read next."""
        return loads(self._take(int.from_bytes(self._take(8))))

    def _take(self, size: int) -> bytes:
        chunks = []
        while size:
            if not (chunk := read(self.reading, min(size, 1 << 20))):
                raise EOFError
            chunks.append(chunk)
            size -= len(chunk)
        return b"".join(chunks)


class PytestHost(Pipes):
    """The host is a new interpreter, so that its hash seed can be that of the student's process."""

    def __init__(self, server: ForkServer) -> None:
        (from_engine, to_host), (from_host, to_engine) = os.pipe(), os.pipe()
        super().__init__(from_host, to_host)
        self.server = server
        self._process = subprocess.Popen(
            command(_SERVE),
            env=environment(server),
            stdin=from_engine,
            stdout=to_engine,
            stderr=subprocess.DEVNULL,
            pass_fds=() if server.control is None else (server.control,),
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        os.close(from_engine)
        os.close(to_engine)

    def close(self) -> None:
        os.close(self.writing)
        os.close(self.reading)
        if sys.platform != "win32":
            with suppress(OSError):
                os.killpg(self._process.pid, 9)
        self._process.kill()
        self._process.wait()


def command(code: str, *arguments: str) -> list[str]:
    """Runs code that imports this very grader. It finds the arguments in `sys.argv[2:]`."""
    return [sys.executable, "-P", "-X", "utf8", "-c", _BOOT + code, PACKAGE_PARENT, *arguments]


def environment(server: ForkServer) -> dict[str, str]:
    """The environment of a process that runs checks. It has none of the user's settings for pytest."""
    # Any other folder on the path may hold a submission's `pytest.py` or `sitecustomize.py`.
    libraries = (path for path in server.path if path in os.environ.get("PYTHONPATH", ""))
    return {
        **{
            name: text for name, text in os.environ.items() if not name.startswith(("PYTEST_", "HYPOTHESIS_"))
        },
        "PYTHONPATH": os.pathsep.join(libraries),
        "PYTHONHASHSEED": str(server.seed),
        "PYTHONOPTIMIZE": "",  # it would remove every `assert`
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "MPLBACKEND": "Agg",
        # Threads and forks do not mix.
        **{f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")},
    }
