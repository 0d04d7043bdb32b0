"""The out folder's cache: results as they come, and the pieces of the outputs as they were last drawn.

Deleting it costs time, and no mark: those are in the records. SQLite commits each result whole, whenever
the process is killed, and keeps a large class out of memory.
"""

import sqlite3
import zlib
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import msgspec

from grader.batch.fingerprint import digest
from grader.errors import GradeError
from grader.gradebook.records import UNWRITABLE, unwritable
from grader.gradebook.task_record import Record

NAME = ".journal.sqlite"
_RECORD = msgspec.msgpack.Decoder(Record)
_SCHEMA = """
    PRAGMA page_size = 16384;
    PRAGMA locking_mode = EXCLUSIVE;
    PRAGMA synchronous = NORMAL;
    PRAGMA journal_mode = WAL;
    BEGIN EXCLUSIVE;
    CREATE TABLE IF NOT EXISTS results (work PRIMARY KEY, seal, record);
    CREATE TABLE IF NOT EXISTS pieces (name PRIMARY KEY, key, checksum, piece);
    CREATE TABLE IF NOT EXISTS page_pieces (name PRIMARY KEY, key, checksum, piece);
    CREATE TEMP TABLE queue (turn, task);
    PRAGMA user_version = 3;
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
        if code in UNWRITABLE:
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
        """The rows of a table that an earlier release kept, if there is one and it can still be read."""
        with suppress(sqlite3.Error, UnicodeDecodeError, MemoryError):
            return self._db.execute(f"SELECT * FROM {table}").fetchall()
        return []

    def drop(self, *tables: str) -> None:
        for table in tables:
            self._db.execute(f"DROP TABLE IF EXISTS {table}")

    def find(self, student: str, id: str, keys: Collection[str]) -> tuple[str, Record] | None:
        """The stored key and record, unless the record is damaged or was made under none of `keys`."""
        query = "SELECT CAST(seal AS BLOB), CAST(record AS BLOB) FROM results WHERE work = ?"
        for seal, encoded in self._db.execute(query, (f"{id}/{student}",)).fetchall():
            for key in keys:
                if encoded and seal == _seal(key, encoded):
                    return key, _RECORD.decode(encoded)
        return None

    def record(self, student: str, id: str, key: str) -> Record:
        """The record under `key`, which this run has already found or stored."""
        if found := self.find(student, id, [key]):
            return found[1]
        raise sqlite3.DatabaseError("a result is missing")

    def keep(self, record: Record, encoded: bytes, key: str) -> None:
        with self._db:
            row = f"{record.id}/{record.student}", _seal(key, encoded), encoded
            self._db.execute("REPLACE INTO results VALUES (?, ?, ?)", row)

    def piece(self, name: str, key: bytes) -> bytes | None:
        """The cached piece of an output, unless it is damaged or was stored under another `key`."""
        query = f"SELECT CAST(checksum AS INTEGER), CAST(piece AS BLOB) FROM {_table(name)}"
        row = self._db.execute(f"{query} WHERE name = ? AND key = ?", (name, key)).fetchone()
        checksum, piece = row or (None, None)
        return piece if piece is not None and checksum == zlib.crc32(piece) else None

    def keep_piece(self, name: str, key: bytes, piece: bytes) -> None:
        row = name, key, zlib.crc32(piece), piece
        self._db.execute(f"REPLACE INTO {_table(name)} VALUES (?, ?, ?, ?)", row)

    def check_pieces(self, revision: str) -> None:
        """Drop the pieces unless they were drawn from this revision of the records."""
        if self.piece("revision", revision.encode()) is None:
            self._db.execute("DELETE FROM pieces")

    def commit_pieces(self, revision: str) -> None:
        self.keep_piece("revision", revision.encode(), b"")
        self._db.commit()

    def queue(self, turn: int, task: bytes) -> None:
        self._db.execute("INSERT INTO queue VALUES (?, ?)", (turn, task))

    def unqueue(self, turns: Collection[int]) -> None:
        self._db.executemany("DELETE FROM queue WHERE turn = ?", [(turn,) for turn in turns])

    def waiting(self) -> Iterator[bytes]:
        self._db.commit()
        for (row,) in self._db.execute("SELECT rowid FROM queue ORDER BY turn, rowid").fetchall():
            yield self._db.execute("SELECT task FROM queue WHERE rowid = ?", (row,)).fetchone()[0]


def _table(name: str) -> str:
    """Pieces of pages have a table of their own, so that a run reads all the other pieces faster."""
    return "page_pieces" if name.startswith("page/") else "pieces"


def _seal(key: str, record: bytes) -> bytes:
    return digest(key.encode(), record).encode()
