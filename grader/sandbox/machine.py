"""Tells when the grading machine, and not the student's code, may be why a check failed."""

import errno
import os
from _thread import start_new_thread
from contextlib import suppress
from os import scandir, stat  # bound now, since a check may patch `os`
from shutil import disk_usage

from grader.sandbox import scratch
from grader.sandbox.trouble import Raised

PREFIX = "grade-"
"""Each fork server has a folder of this prefix in the temporary folder."""

_FLAG = "disk-was-full"
_FULL = 1 << 20
_CLOCK_TICK = 0.02  # a file's time can lag behind the clock by this much
_NEEDS_ROOM = ("memory", "crashed", "threads", "too_big", "disk")
_NO_ROOM = (errno.ENOMEM, errno.EMFILE, errno.ENFILE, errno.EFBIG)


def fault(base: str, since: float, caps: list[str], cause: str, raised: Raised | None, may_hide: bool) -> str:
    """What was wrong with the machine during a failure with this cause. Empty if nothing was.

    The student's code can raise any error that it likes, so each claim is checked from outside.
    `may_hide` says that it could also have caught one.
    """
    number = raised.errno if raised else None
    watch_disk(base)
    # The student's code may have filled the disk within its own limit, and then removed the file.
    is_tight = number == errno.ENOSPC and disk_usage(base).free < scratch.MAX_BYTES
    if is_tight or _was_full(base, since) or (number == errno.EDQUOT and not _can_write(base)):
        return f"the disk that holds {os.path.dirname(base)} is full. Make room, or set TMPDIR to another"
    is_hidden = may_hide and not {"RLIMIT_AS", "RLIMIT_DATA"}.isdisjoint(caps)
    if caps and (
        is_hidden or cause in _NEEDS_ROOM or number in _NO_ROOM or (raised and raised.type == "ImportError")
    ):
        return f"it allows less than the exercise does ({', '.join(caps)}). Raise `ulimit`, or lower `limits`"
    if cause == "threads" and not _can_start_a_thread():
        return "it allows no more threads"
    return ""


def watch_disk(base: str) -> None:
    """If the disk is full, tell every grader that uses it: it may be empty again by the time they look."""
    with suppress(OSError):
        if disk_usage(base).free >= _FULL:
            return
        for entry in list(scandir(os.path.dirname(base))):
            if entry.name.startswith(PREFIX) and entry.is_dir(follow_symlinks=False):
                with suppress(OSError):
                    flag = os.path.join(entry.path, _FLAG)
                    os.close(os.open(flag, os.O_CREAT | os.O_WRONLY | getattr(os, "O_NOFOLLOW", 0), 0o600))
                    os.utime(flag)


def _was_full(base: str, since: float) -> bool:
    try:
        return stat(os.path.join(base, _FLAG)).st_mtime > since - _CLOCK_TICK
    except OSError:
        return False


def prepare(base: str) -> None:
    """Create the flag file now, since a full disk may have no room for it."""
    flag = os.path.join(base, _FLAG)
    with open(flag, "wb"):
        os.utime(flag, (0, 0))


def _can_write(base: str) -> bool:
    from tempfile import TemporaryFile

    try:
        with TemporaryFile(dir=base) as file:
            file.write(bytes(_FULL))
    except OSError:
        return False
    return True


def _can_start_a_thread() -> bool:
    try:
        start_new_thread(int, ())
    except RuntimeError:
        return False
    return True
