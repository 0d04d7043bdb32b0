"""Tries, from inside a student's process, each thing that confinement should stop.

Every attempt is harmless and aimed at something that the judge made for the purpose.
"""

import os
import sys
from collections.abc import Callable


def attempt(secrets: tuple[str, ...], bait: str, judge: int) -> tuple[str, ...]:
    """Return the names of the guards that did not hold."""
    attempts: dict[str, Callable[[], object]] = {
        "reads": lambda: any(_works(lambda path=path: open(path, "rb").close()) for path in secrets),  # type: ignore[misc]
        "writes": lambda: os.close(os.open(bait, os.O_WRONLY)) is None,  # type: ignore[func-returns-value]
        "network": _open_socket,
        "programs": _start_process,
        # Signal 0 only asks whether a signal could be sent. Windows has no such thing, and no guard.
        "signals": lambda: sys.platform == "win32" or os.kill(judge, 0) is None,  # type: ignore[func-returns-value]
        "modes": lambda: _change_mode(bait),
    }
    return tuple(name for name, action in attempts.items() if _works(action, needs_truth=True))


def _works(action: Callable[[], object], needs_truth: bool = False) -> bool:
    try:
        return bool(action()) or not needs_truth
    except OSError:
        return False


def _open_socket() -> bool:
    import _socket

    opened = _socket.socket()
    opened.bind(("127.0.0.1", 0))
    opened.close()
    return True


def _start_process() -> bool:
    if sys.platform == "win32":
        return os.spawnv(os.P_WAIT, sys.executable, ["python", "-S", "-c", "0"]) == 0
    if os.fork() == 0:
        os._exit(0)
    return True


def _change_mode(path: str) -> bool:
    before = os.stat(path).st_mode
    os.chmod(path, 0o400)
    return os.stat(path).st_mode != before
