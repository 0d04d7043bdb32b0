"""What has been graded, kept in the out folder so that no run's work is lost.

It is a cache: deleting it costs a regrading, and nothing else. SQLite commits each result whole,
whenever the process is killed, and keeps a large class out of memory.
"""

import sqlite3
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import msgspec

from grader.batch.fingerprint import digest
from grader.errors import GradeError
from grader.gradebook.record import Record

NAME = ".journal.sqlite"
_RECORD = msgspec.msgpack.Decoder(Record)
_SCHEMA = """
    PRAGMA locking_mode = EXCLUSIVE;
    PRAGMA synchronous = NORMAL;
    PRAGMA journal_mode = WAL;
    BEGIN EXCLUSIVE;
    CREATE TABLE IF NOT EXISTS results (work PRIMARY KEY, seal, record);
    CREATE TEMP TABLE queue (turn, task);
    PRAGMA user_version = 2;
    COMMIT;
"""


class Damaged(GradeError):
    """The journal was damaged and has been removed, so the run can start again."""


class Journal:
    """Only one run at a time can hold it. Open it as a context manager, which also words its errors.

    SQLite does not notice a changed byte within a value. So each record has a seal: a digest of the
    record itself and of all that it was graded from.
    """

    def __init__(self, out: Path) -> None:
        self._path = out / NAME

    def __enter__(self) -> Self:
        try:
            self._db = sqlite3.connect(self._path, timeout=0.5)
        except sqlite3.Error as error:
            raise GradeError(f"{self._path} cannot be written: {error}.") from error
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        with suppress(sqlite3.Error):
            self._db.close()
        if not isinstance(error, sqlite3.Error):
            return
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code == sqlite3.SQLITE_BUSY:
            message = f"Another `grade batch` is writing to {self._path.parent}."
            raise GradeError(f"{message} Wait for it, or name another folder.") from error
        if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN):
            raise unwritable(self._path, str(error)) from error
        for ending in ("-wal", "-journal", ""):
            Path(f"{self._path}{ending}").unlink(missing_ok=True)
        raise Damaged(f"{self._path} was damaged ({error}), and has been removed.") from error

    def lock(self) -> None:
        try:
            self._db.executescript(_SCHEMA)
        except (UnicodeDecodeError, MemoryError) as error:  # a garbled schema, or a garbled length
            raise sqlite3.DatabaseError("its tables cannot be read") from error

    def salvage(self, table: str) -> list[Any]:
        """The rows of a table that version 0.1 kept, if there is one and it can still be read."""
        with suppress(sqlite3.Error, UnicodeDecodeError, MemoryError):
            return self._db.execute(f"SELECT * FROM {table}").fetchall()
        return []

    def find(self, student: str, id: str, keys: Collection[str]) -> tuple[str, Record] | None:
        """The last record with its key, if it is whole and was graded from what one of `keys` stands for."""
        query = "SELECT CAST(seal AS BLOB), CAST(record AS BLOB) FROM results WHERE work = ?"
        for seal, encoded in self._db.execute(query, (f"{id}/{student}",)).fetchall():
            for key in keys:
                if encoded and seal == _seal(key, encoded):
                    return key, _RECORD.decode(encoded)
        return None

    def record(self, student: str, id: str, key: str) -> Record:
        """A record that this run has already found or kept."""
        if found := self.find(student, id, [key]):
            return found[1]
        raise sqlite3.DatabaseError("a result is missing")

    def keep(self, record: Record, encoded: bytes, key: str) -> None:
        with self._db:
            row = f"{record.id}/{record.student}", _seal(key, encoded), encoded
            self._db.execute("REPLACE INTO results VALUES (?, ?, ?)", row)

    def queue(self, turn: int, task: bytes) -> None:
        self._db.execute("INSERT INTO queue VALUES (?, ?)", (turn, task))

    def waiting(self) -> Iterator[bytes]:
        self._db.commit()
        for (row,) in self._db.execute("SELECT rowid FROM queue ORDER BY turn, rowid").fetchall():
            yield self._db.execute("SELECT task FROM queue WHERE rowid = ?", (row,)).fetchone()[0]


def unwritable(place: Path, reason: str | None) -> GradeError:
    return GradeError(
        f"{place} cannot be written: {reason}. What was graded so far is kept. "
        "Make room on the disk, and the same command finishes the rest."
    )


def _seal(key: str, record: bytes) -> bytes:
    return digest(key.encode(), record).encode()
