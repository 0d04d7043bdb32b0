"""The out folder: what is written there, and what must not be written over."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import BinaryIO

from grader.batch import fingerprint
from grader.batch.journal import Journal


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Whenever the process ends, the path holds the whole old file or the whole new one."""
    draft = path.with_name(f".{path.name}.draft")
    try:
        with draft.open("wb") as file:
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_unless_edited(path: Path, content: bytes, journal: Journal) -> Path:
    """Write a file that teachers open in a spreadsheet. If it was changed there, take the next free name."""
    for attempt in count():
        target = path.with_suffix(f".new{attempt if attempt > 1 else ''}{path.suffix}") if attempt else path
        present = target.read_bytes() if target.exists() else None
        if present in (None, content) or journal.wrote(target.name, fingerprint.digest(present or b"")):
            journal.will_write(target.name, fingerprint.digest(content))
            try:
                with replacing(target) as file:
                    file.write(content)
            except PermissionError:
                if present is None:
                    raise
                continue  # Excel locks a file while it is open
            break
    return target
