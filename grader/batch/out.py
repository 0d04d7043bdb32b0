"""The out folder: what is written there, and what must not be written over."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import BinaryIO

import msgspec

from grader.batch.fingerprint import digest
from grader.batch.journal import Journal

DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_MANIFEST = ".manifest.json"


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


def write(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)


def append(path: Path, line: bytes) -> None:
    """Add the whole line or none of it."""
    with path.open("ab", buffering=0) as file:
        end = file.seek(0, os.SEEK_END)
        if file.write(line) < len(line):
            file.truncate(end)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


class Manifest(msgspec.Struct):
    """What earlier runs wrote. No regrading could tell that, so it is kept apart from the journal."""

    sheets: set[tuple[str, str]] = set()
    """Each spreadsheet's name, with the digest of each content that it was given."""
    pages: set[tuple[str]] = set()
    scores: list[tuple[str, str, float]] = []

    @classmethod
    def read(cls, out: Path, journal: Journal) -> "Manifest":
        with suppress(FileNotFoundError, msgspec.DecodeError, UnicodeDecodeError):
            return msgspec.json.decode((out / _MANIFEST).read_bytes(), type=cls)
        manifest = cls()
        for field, table in {"sheets": "written", "pages": "pages", "scores": "reported"}.items():
            with suppress(msgspec.ValidationError):
                rows = journal.salvage(table)
                setattr(manifest, field, msgspec.convert(rows, cls.__annotations__[field]))
        manifest.save(out)  # before damage elsewhere can cost the journal
        return manifest

    def save(self, out: Path) -> None:
        write(out / _MANIFEST, msgspec.json.encode(self))


def write_unless_edited(path: Path, content: bytes, manifest: Manifest) -> Path:
    """Write a file that teachers open in a spreadsheet. If it was changed there, take the next free name."""
    for attempt in count():
        target = path.with_suffix(f".new{attempt if attempt > 1 else ''}{path.suffix}") if attempt else path
        present = target.read_bytes() if target.exists() else None
        if present in (None, content) or (target.name, digest(present or b"")) in manifest.sheets:
            manifest.sheets.add((target.name, digest(content)))
            manifest.save(path.parent)
            try:
                write(target, content)
            except PermissionError:
                if present is None:
                    raise
                continue  # Excel locks a file while it is open
            break
    return target
