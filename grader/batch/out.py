"""Writes files in the out folder, so that a crash or a spreadsheet never causes a loss."""

import errno
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import BinaryIO

from grader.batch.fingerprint import digest
from grader.gradebook.records import Records

DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write a file under another name, and then rename it. A crash never leaves half a file."""
    draft = path.with_name(f".{path.name}.draft")
    try:
        with draft.open("wb") as file:
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write(path: Path, content: bytes, *, sync: bool = False) -> None:
    """With `sync`, the content is on the disk when this returns, even if the power then fails."""
    with replacing(path) as file:
        file.write(content)
        if sync:
            file.flush()
            os.fsync(file.fileno())
    if sync:
        with suppress(OSError), ExitStack() as stack:  # Windows cannot open a folder
            stack.callback(os.close, folder := os.open(path.parent, os.O_RDONLY))
            os.fsync(folder)


def append(path: Path, line: bytes, *, sync: bool = False) -> None:
    """Add the whole line or none of it. `sync` is as for `write`."""
    with path.open("ab", buffering=0) as file:
        end = file.seek(0, os.SEEK_END)
        try:
            if file.write(line) < len(line):
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            if sync:
                os.fsync(file.fileno())
        except OSError:
            file.truncate(end)
            raise


def write_unless_edited(path: Path, content: bytes, records: Records) -> Path:
    """Write a file that teachers open in a spreadsheet. If it was changed there, take the next free name."""
    for attempt in count():
        target = path.with_suffix(f".new{attempt if attempt > 1 else ''}{path.suffix}") if attempt else path
        present, sheets = target.read_bytes() if target.exists() else None, records.notes.sheets
        if present in (None, content) or (target.name, digest(present or b"")) in sheets:
            if (written := (target.name, digest(content))) not in sheets:
                sheets.add(written)
                records.commit()
            try:
                write(target, content)
            except PermissionError:
                if present is None:
                    raise
                continue  # Excel locks a file while it is open
            break
    return target
