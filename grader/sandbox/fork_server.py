"""Starts students' processes: forked from a warm, clean server where the system can fork, else spawned."""

import json
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from grader.sandbox import scratch
from grader.sandbox.settings import Settings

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
    """The means of confinement that `GRADE_WITHOUT` turns off, to imitate a system that lacks them."""
    return os.environ.get("GRADE_WITHOUT", "").replace(",", " ").split()


class Sandbox(NamedTuple):
    """All that it takes to start a student's process, in any process that has inherited `control`."""

    settings: Settings
    control: int | None
    """The socket to the fork server. None where nothing can fork."""

    def start(self) -> "Process":
        if self.control is not None:
            from grader.sandbox.forked import Forked

            return Forked(self.control)
        from grader.sandbox.spawned import Spawned

        return Spawned(_command("spawn"), _environment(self.settings.seed), _line(self.settings))


class ForkServer:
    """The server process starts at once and gets its settings later, so it loads while the course is read."""

    def __init__(self, secrets: Iterable[str], seed: int = 0) -> None:
        self.seed = seed
        self.control: int | None = None
        self._secrets = [os.path.realpath(path) for path in secrets]
        self.path = _library_path(self._secrets)
        self._base = ""
        if hasattr(os, "fork") and "fork" not in without():
            self._spawn()

    def _spawn(self) -> None:
        import _socket

        ours, theirs = _socket.socketpair()
        reading, self._lifeline = os.pipe()
        actions: list[tuple[Any, ...]] = [
            (os.POSIX_SPAWN_DUP2, reading, 0),
            (os.POSIX_SPAWN_DUP2, theirs.fileno(), 3),
            (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0),
            (os.POSIX_SPAWN_DUP2, 1, 2),
            # A child puts its own files at these numbers, so nothing that it needs may be opened there.
            (os.POSIX_SPAWN_DUP2, 1, 4),
            (os.POSIX_SPAWN_DUP2, 1, 5),
        ]
        command, environment = _command("fork"), _environment(self.seed)
        # A group of its own keeps Ctrl-C away from it, so that it lives to clean up.
        self._pid = os.posix_spawn(command[0], command, environment, file_actions=actions, setpgroup=0)
        os.close(reading)
        theirs.close()
        self.control = ours.detach()

    def configure(self, preload: Iterable[str]) -> Sandbox:
        import tempfile

        from grader.sandbox import machine
        from grader.sandbox.trouble import machine_fault

        try:
            self._base = os.path.realpath(tempfile.mkdtemp(prefix=machine.PREFIX))
            machine.prepare(self._base)
        except OSError as error:
            self.close()
            raise machine_fault(f"no temporary folder can be made ({error.strerror})") from None
        readable = _readable(self.path)
        settings = Settings(
            base=self._base,
            path=self.path,
            readable=readable,
            secrets=self._secrets,
            installed=_bundled_courses(readable),
            preload=list(preload) if sys.platform != "darwin" else [],  # its libraries do not survive a fork
            without=without(),
            seed=self.seed,
        )
        if self.control is not None:
            with suppress(BrokenPipeError), open(self._lifeline, "wb", closefd=False) as file:
                file.write(_line(settings))
        return Sandbox(settings, self.control)

    def is_alive(self) -> bool:
        if self.control is None:
            return True
        from grader.sandbox.forked import readable

        return not readable([self.control], 0)  # it never writes, so readable means closed

    def close(self) -> None:
        if self.control is not None:
            os.close(self._lifeline)
            os.close(self.control)
            self.control = None
            with suppress(ChildProcessError):
                os.waitpid(self._pid, 0)
        if self._base:
            scratch.remove(self._base)


def _line(settings: Settings) -> bytes:
    return json.dumps(settings).encode() + b"\n"


def _environment(seed: int) -> dict[str, str]:
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return {
        **{name: os.environ[name] for name in _PASSED_ON if name in os.environ},
        "PATH": os.environ.get("PATH", "") if sys.platform == "win32" else os.defpath,
        "PYTHONHASHSEED": str(seed),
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


def _interpreter() -> str:
    # On Windows a virtual environment's python.exe only starts the real one, as a second process.
    return (
        str(getattr(sys, "_base_executable", sys.executable)) if sys.platform == "win32" else sys.executable
    )


def _command(mode: str) -> list[str]:
    return [_interpreter(), "-S", "-P", "-c", _BOOT, PACKAGE_PARENT, mode]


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
    own = os.path.dirname(os.path.abspath(__file__))  # some of it is imported only when it is needed
    found = [*path, *extras, own, *os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep)]
    return [os.path.realpath(folder) for folder in found if os.path.isabs(folder)]


def _bundled_courses(readable: list[str]) -> list[str]:
    """Find the courses inside installed graders. A teacher's course may use the same solutions."""
    from glob import escape, glob

    folders = (*readable, "/usr/lib", "/usr/local/lib")
    patterns = (
        f"{escape(folder)}{below}/grader/bundled" for folder in folders for below in ("", "/python*/*")
    )
    return sorted({os.path.realpath(path) for pattern in patterns for path in glob(pattern)})
