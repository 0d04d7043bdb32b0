"""Tries, from inside a student's process, each thing that confinement should stop.

Every attempt is harmless. Files are opened but not read, and only the grader's own bait is changed.
"""

import os
import sys
from collections.abc import Callable

# Open to every user, and of no use to Python.
_SYSTEM = ("/etc", "/etc/passwd", "/etc/hosts", "/opt", "/Library", "/Library/Preferences")


def attempt(secrets: tuple[str, ...], bait: str, grader: int) -> tuple[str, ...]:
    """Return the names of the attempts that succeeded."""
    attempts: dict[str, Callable[[], bool]] = {
        "secrets": lambda: any(map(_opens, secrets)),
        # A link may lead among the libraries, as on NixOS.
        "system": lambda: any(_opens(path) for path in _SYSTEM if not os.path.islink(path)),
        "writes": lambda: _opens(bait, os.O_WRONLY),
        "network": _open_socket,
        "programs": _start_process,
        "signals": lambda: _signal(grader),
        "modes": lambda: _change_mode(bait),
    }
    return tuple(name for name, action in attempts.items() if _works(action))


def _works(action: Callable[[], bool]) -> bool:
    try:
        return action()
    except OSError:
        return False


def _opens(path: str, flags: int = os.O_RDONLY) -> bool:
    try:
        os.close(os.open(path, flags))
    except OSError:
        return False
    return True


def _signal(process: int) -> bool:
    """Signal 0 only asks whether a signal could be sent. Windows has no such thing, and no guard."""
    if sys.platform != "win32":
        os.kill(process, 0)
    return True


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
