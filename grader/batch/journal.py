"""What has been graded, kept in the out folder so that no run's work is lost.

It is a cache: deleting it costs a regrading, and nothing else. SQLite commits each result whole,
whenever the process is killed, and keeps a large class out of memory.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Self

import msgspec

from grader.errors import GradeError
from grader.gradebook.record import Record

NAME = ".journal.sqlite"
_RECORD = msgspec.msgpack.Decoder(Record)
_SCHEMA = """
    PRAGMA locking_mode = EXCLUSIVE;
    PRAGMA synchronous = NORMAL;
    PRAGMA journal_mode = WAL;
    BEGIN EXCLUSIVE;
    CREATE TABLE IF NOT EXISTS records (student, id, key, record, PRIMARY KEY (student, id));
    CREATE TABLE IF NOT EXISTS reported (student, id, score, PRIMARY KEY (student, id));
    CREATE TABLE IF NOT EXISTS written (name, digest, PRIMARY KEY (name, digest));
    CREATE TABLE IF NOT EXISTS pages (name);
    CREATE TABLE IF NOT EXISTS waiting (turn, task);
    CREATE INDEX IF NOT EXISTS turns ON waiting (turn);
    DELETE FROM waiting;
    PRAGMA user_version = 1;
    COMMIT;
"""


class Journal:
    """Only one run at a time can hold it."""

    def __init__(self, out: Path) -> None:
        path = out / NAME
        try:
            self._db = _open(path)
        except sqlite3.OperationalError as error:
            busy = error.sqlite_errorcode == sqlite3.SQLITE_BUSY
            raise GradeError(
                f"Another `grade batch` is writing to {out}. Wait for it, or name another folder."
                if busy
                else f"{path} cannot be written: {error}."
            ) from error
        except sqlite3.DatabaseError:
            path.unlink()
            self._db = _open(path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        with suppress(sqlite3.Error):
            self._db.close()
        if isinstance(error, sqlite3.Error):
            raise GradeError(f"The out folder's {NAME} cannot be written: {error}.") from error

    def record(self, student: str, id: str, key: str | None = None) -> Record | None:
        """The last record, if it was graded from what `key` stands for."""
        query = "SELECT key, record FROM records WHERE student = ? AND id = ?"
        row = self._db.execute(query, (student, id)).fetchone()
        try:
            return _RECORD.decode(row[1]) if row and key in (None, row[0]) else None
        except msgspec.DecodeError:
            return None

    def keep(self, record: Record, encoded: bytes, key: str) -> None:
        with self._db:
            self._db.execute(
                "REPLACE INTO records VALUES (?, ?, ?, ?)", (record.student, record.id, key, encoded)
            )

    def queue(self, turn: int, task: bytes) -> None:
        self._db.execute("INSERT INTO waiting VALUES (?, ?)", (turn, task))

    def waiting(self) -> Iterator[bytes]:
        self._db.commit()
        query = "SELECT rowid FROM waiting ORDER BY turn, rowid"
        for (row,) in self._db.execute(query).fetchall():
            yield self._db.execute("SELECT task FROM waiting WHERE rowid = ?", (row,)).fetchone()[0]

    def reported(self) -> dict[tuple[str, str], float]:
        """The scores that earlier runs ended with."""
        return {(student, id): score for student, id, score in self._db.execute("SELECT * FROM reported")}

    def report(self, scores: dict[tuple[str, str], float]) -> None:
        with self._db:
            self._db.executemany(
                "REPLACE INTO reported VALUES (?, ?, ?)", ((*k, v) for k, v in scores.items())
            )
            self._db.execute("DELETE FROM waiting")

    def replace_pages(self, names: Iterable[str]) -> set[str]:
        """Note this run's feedback pages, and return those of the last run that are not among them."""
        now = set(names)
        gone = {name for (name,) in self._db.execute("SELECT name FROM pages")} - now
        with self._db:
            self._db.execute("DELETE FROM pages")
            self._db.executemany("INSERT INTO pages VALUES (?)", ((name,) for name in now))
        return gone

    def wrote(self, name: str, digest: str) -> bool:
        query = "SELECT 1 FROM written WHERE name = ? AND digest = ?"
        return self._db.execute(query, (name, digest)).fetchone() is not None

    def will_write(self, name: str, digest: str) -> None:
        with self._db:
            self._db.execute("REPLACE INTO written VALUES (?, ?)", (name, digest))


def _open(path: Path) -> sqlite3.Connection:
    db = sqlite3.connect(path, timeout=0.5)
    try:
        db.executescript(_SCHEMA)
    except sqlite3.Error:
        db.close()
        raise
    return db
