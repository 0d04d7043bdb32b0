"""Writes in the student's folder, where nothing may be lost."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_LONGEST_WAIT = 3  # seconds


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Lets one process at a time read, change and write, so that neither undoes what the other stored."""
    lock = folder / ".grade-lock"
    deadline = time.monotonic() + _LONGEST_WAIT
    while time.monotonic() < deadline:  # past it, the lock was left by a process that was killed
        try:
            lock.touch(exist_ok=False)
        except FileExistsError:
            time.sleep(0.005)
            continue
        except OSError:
            pass  # the write that follows will say why
        break
    try:
        yield
    finally:
        with suppress(OSError):
            lock.unlink()


def replace(path: Path, content: bytes, *, durable: bool = False) -> None:
    """Replace a file, so that a crash leaves the old or the new one. With `durable`, a power cut does too."""
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def create(path: Path, content: bytes) -> bool:
    """Write a file unless something has its name already."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        file = path.open("xb")
    except FileExistsError:
        return False
    try:
        with file:
            file.write(content)
    except OSError:
        path.unlink()  # half a starter would be taken for the student's work
        raise
    return True
