"""Starts student processes: forked from a warm zygote where the system can fork, else spawned."""

import json
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from grader.sandbox import scratch

if TYPE_CHECKING:
    from grader.sandbox.process import Process

PACKAGE_PARENT = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))

_BOOT = (
    "import gc, sys; gc.disable(); sys.path.append(sys.argv[1]);"
    "from grader.sandbox.inside.server import main; sys.dont_write_bytecode = True; main(sys.argv[2])"
)
# What an interpreter and its numeric libraries may need in order to start at all.
_PASSED_ON = ("LD_LIBRARY_PATH", "PYTHONHOME", "SYSTEMROOT", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")


def without() -> list[str]:
    """Means that `GRADE_WITHOUT` says to do without, as on a system that lacks them."""
    return os.environ.get("GRADE_WITHOUT", "").replace(",", " ").split()


def can_fork() -> bool:
    return hasattr(os, "fork") and "fork" not in without()


class ForkServer:
    """Starts at once, and learns its settings later, so that it warms up while the course is read."""

    def __init__(self, seed: int = 0, shared: dict[str, Any] | None = None) -> None:
        """`shared` is what `share` gave in the process that owns the fork_server."""
        self.seed = seed
        self.settings: dict[str, Any] = shared["settings"] if shared else {}
        self.control: int | None = shared["control"] if shared else None
        self._zygote: tuple[int, int] | None = None
        if shared is None and can_fork():
            self._start_zygote()

    def _start_zygote(self) -> None:
        import _socket

        ours, theirs = _socket.socketpair()
        reading, lifeline = os.pipe()
        actions: list[tuple[Any, ...]] = [
            (os.POSIX_SPAWN_DUP2, reading, 0),
            (os.POSIX_SPAWN_DUP2, theirs.fileno(), 3),
            (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0),
            (os.POSIX_SPAWN_DUP2, 1, 2),
            # A child puts its own files at these numbers, so nothing that it needs may be opened there.
            (os.POSIX_SPAWN_DUP2, 1, 4),
            (os.POSIX_SPAWN_DUP2, 1, 5),
        ]
        command = _command("fork")
        # A group of its own keeps Ctrl-C away from it, so that it lives to clean up.
        pid = os.posix_spawn(command[0], command, self._environment(), file_actions=actions, setpgroup=0)
        os.close(reading)
        theirs.close()
        self._zygote, self.control = (pid, lifeline), ours.detach()

    def configure(self, preload: Iterable[str], secrets: Iterable[str]) -> None:
        import tempfile

        hidden = [os.path.realpath(path) for path in secrets]
        path = _library_path(hidden)
        self.settings = {
            "base": os.path.realpath(tempfile.mkdtemp(prefix="grade-")),
            "path": path,
            "readable": _readable(path),
            "secrets": hidden,
            "preload": list(preload)
            if sys.platform != "darwin"
            else [],  # its libraries do not survive a fork
            "without": without(),
        }
        if self._zygote is not None:
            with open(self._zygote[1], "wb", closefd=False) as file:
                file.write(self._settings_line())

    def share(self) -> dict[str, Any]:
        """What another process, which inherits `control`, needs in order to use this fork_server."""
        return {"settings": self.settings, "control": self.control}

    def is_alive(self) -> bool:
        if self.control is None:
            return True
        import select

        return not select.select([self.control], [], [], 0)[0]  # it never writes, so readable means closed

    def start(self) -> "Process":
        if self.control is not None:
            from grader.sandbox.forked import Forked

            return Forked(self.control)
        from grader.sandbox.spawned import Spawned

        return Spawned(_command("spawn"), self._environment(), self._settings_line())

    def close(self) -> None:
        if self._zygote is not None and self.control is not None:
            (pid, lifeline), self._zygote = self._zygote, None
            os.close(lifeline)
            os.close(self.control)
            with suppress(ChildProcessError):
                os.waitpid(pid, 0)
        if self.settings:
            scratch.remove(self.settings["base"])

    def _settings_line(self) -> bytes:
        return json.dumps(self.settings).encode() + b"\n"

    def _environment(self) -> dict[str, str]:
        cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        return {
            **{name: os.environ[name] for name in _PASSED_ON if name in os.environ},
            "PATH": os.environ.get("PATH", "") if sys.platform == "win32" else os.defpath,
            "PYTHONHASHSEED": str(self.seed),
            "PYTHONUTF8": "1",
            "PYTHONWARNINGS": "ignore",
            "LOGNAME": "student",
            "LANG": "C.UTF-8",
            "MALLOC_ARENA_MAX": "1",  # each further arena takes 64 MB of the memory limit
            "MPLBACKEND": "Agg",
            "MPLCONFIGDIR": os.path.join(cache, "grader", "matplotlib"),
            "JOBLIB_MULTIPROCESSING": "0",
            # Idle worker threads spin, which would count as the student's CPU time.
            **{f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMEXPR")},
        }


def interpreter() -> str:
    # On Windows a virtual environment's python.exe only starts the real one, as a second process.
    return (
        str(getattr(sys, "_base_executable", sys.executable)) if sys.platform == "win32" else sys.executable
    )


def _command(mode: str) -> list[str]:
    return [interpreter(), "-S", "-P", "-c", _BOOT, PACKAGE_PARENT, mode]


def _library_path(secrets: list[str]) -> list[str]:
    """The standard library and the folders of installed packages; no project, course or current folder."""
    standard = os.path.dirname(os.__file__)

    def holds_libraries(folder: str) -> bool:
        if folder == standard or os.path.basename(folder) in ("lib-dynload", "DLLs", "site-packages"):
            return True
        return os.path.isdir(folder) and any(name.endswith(".dist-info") for name in os.listdir(folder))

    return [
        path for path in sys.path if path and holds_libraries(path) and os.path.realpath(path) not in secrets
    ]


def _readable(path: list[str]) -> list[str]:
    prefixes = dict.fromkeys((sys.prefix, sys.base_prefix))
    extras = [
        os.path.join(prefix, part) for prefix in prefixes for part in ("lib", "share/zoneinfo", "fonts")
    ]
    found = [*path, *extras, *os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep)]
    return [os.path.realpath(folder) for folder in found if os.path.isabs(folder)]
