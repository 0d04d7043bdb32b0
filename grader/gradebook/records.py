"""The teacher's records of a term: who is in the class, their graded work, and how each mark has changed.

Nothing here is a cache, so nothing here is ever thrown away to be made again. A run's changes are committed
together, whenever the process is killed. Each value has a seal, since SQLite does not notice a changed byte.
"""

import os
import sqlite3
from collections import defaultdict
from hashlib import blake2b
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from grader.errors import GradeError
from grader.gradebook.scales import Noted
from grader.gradebook.scheme import Topic
from grader.gradebook.table import Table
from grader.gradebook.work import Work
from grader.submissions.download import Student
from grader.submissions.lms import Label

NAME = "records.sqlite"
T = TypeVar("T")

_VERSION = 1
_TABLES = (
    "notes (id INTEGER PRIMARY KEY, seal, value)",
    "works (student, id, exercise, seal, value, PRIMARY KEY (student, id))",
    "bases (student, id, seal, value, PRIMARY KEY (student, id))",
    "history (student, id, before, most, line)",
)
_INDEXES = ("seals ON works (id, student, seal, exercise)", "changes ON history (student, id)")


class Busy(GradeError):
    """Another program holds the records' lock."""


class Person(Struct, frozen=True):
    student: Student
    page: str
    """The name of their feedback page."""

    def page_in(self, out: Path) -> str:
        """The path of their page. The name is in UTF-8 under any locale, so every run finds the same file."""
        return f"{out}/feedback/{os.fsdecode(self.page.encode())}"


class Scope(Struct, frozen=True):
    """The cells of an override that names no exercise, and the ids that it is about."""

    cells: list[str]
    ids: list[str]


class Addressee(Struct, frozen=True):
    """Where in an LMS's download one student's feedback goes, if it has a place."""

    group: str
    label: Label | None


class Mailing(Struct, frozen=True):
    """Who was in the downloads for some units, so that their feedback can be packed again."""

    addressees: dict[str, Addressee]
    """Where the feedback goes, by student."""
    units: list[str]


class Notes(Struct, kw_only=True):
    """What is known of the term as a whole."""

    people: dict[str, Person] = {}
    topics: dict[str, Topic] = {}
    assignments: list[str] = []
    names: dict[str, str] = {}
    """By a name that the teacher typed, the student's id. Later runs may lack the sheet that gave it."""
    scopes: dict[str, dict[str, Scope]] = {}
    """What each override without an exercise is about, by file and student."""
    outside: dict[str, Table] = {}
    """The files that `--overrides` has named, by their paths from the out folder."""
    sheets: set[tuple[str, str]] = set()
    """Each spreadsheet that was written, with the digest of each content that it was given."""
    groups: dict[str, dict[str, str]] = {}
    """By unit and student, the group whose work it is."""
    columns: dict[str, list[str]] = {}
    """By the title of a Canvas column, the ids whose total was filled in there."""
    comments: set[str] = set()
    """A digest of each comment that was put in a worksheet."""
    scales: Noted = {}
    mailings: list[Mailing] = []
    """One for each download. The last is the one in `feedback.zip`."""
    revision: str = ""
    """A random text that changes whenever the marks are worked out. The journal's pieces depend on it."""


class Reader:
    """Reads the records while a run may be writing them. It holds a lock only during a call."""

    def __init__(self, out: Path, *, patience: float = 5) -> None:
        """`patience` is how many seconds to wait for another program's lock."""
        self._path = out / NAME
        try:
            self._db = sqlite3.connect(self._path, isolation_level=None, timeout=patience)
        except sqlite3.Error as error:
            raise self._error(error) from error
        try:
            version = self._run("PRAGMA user_version")[0][0]
            if version > _VERSION:
                raise GradeError(f"{self._path} was written by a later release of the grader. Upgrade it.")
        except GradeError:
            self.close()
            raise
        self.is_new = not version

    def close(self) -> None:
        self._db.close()

    def stored_notes(self) -> Notes:
        return Notes() if self.is_new else self._get(Notes, "notes") or self._raise("a table is empty")

    def work(self, student: str, id: str) -> Work | None:
        return self._get(Work, "works", student, id)

    def basis(self, student: str, id: str, type: type[T]) -> T | None:
        return self._get(type, "bases", student, id)

    def _get(self, type: type[T], table: str, *key: str) -> T | None:
        where = " WHERE student = ? AND id = ?" if key else ""
        for seal, value in self._run(f"SELECT seal, CAST(value AS BLOB) FROM {table}{where}", *key):
            if seal != _seal(value or b""):
                self._raise("a value has changed")
            return msgspec.msgpack.decode(value, type=type)
        return None

    def _run(self, statement: str, *values: object) -> list[Any]:
        try:
            return self._db.execute(statement, values).fetchall()
        except (sqlite3.Error, UnicodeDecodeError, MemoryError) as error:  # the last two: a garbled file
            raise self._error(error) from error

    def _raise(self, reason: str) -> Any:
        raise self._error(ValueError(reason))

    def _error(self, error: Exception) -> GradeError:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            return Busy(f"Another program has {self._path} open. Close it, and run the command again.")
        if code in UNWRITABLE:
            return unwritable(self._path, str(error))
        return GradeError(
            f"{self._path} is damaged ({error}), so no mark was changed. Put back a copy of it. "
            "If you have none, move it away: the next run takes the marks from results.jsonl."
        )


class Records(Reader):
    """Reads and writes the records. Hold the out folder's lock. Closing drops what is not committed."""

    def __init__(self, out: Path) -> None:
        super().__init__(out)
        self._run("BEGIN")
        if self.is_new:
            for statement in (*(f"TABLE {t}" for t in _TABLES), *(f"INDEX {i}" for i in _INDEXES)):
                self._run(f"CREATE {statement}")
            self._run(f"PRAGMA user_version = {_VERSION}")
        self.notes = self.stored_notes()
        self.seals: dict[str, dict[str, bytes]] = defaultdict(dict)
        """The seal of each stored work, by id and student. It changes whenever the work does."""
        for id, student, seal in self._run("SELECT id, student, seal FROM works"):
            self.seals[id][student] = seal

    def commit(self) -> None:
        self._run("REPLACE INTO notes VALUES (1, ?, ?)", *_sealed(self.notes))
        self._run("COMMIT")
        self._run("BEGIN")

    def work(self, student: str, id: str) -> Work | None:
        if student not in self.seals[id]:
            return None
        return super().work(student, id) or self._raise("a mark is missing")

    def keep(self, work: Work) -> None:
        student, id = work.record.student, work.record.id
        seal, value = _sealed(work)
        if self.seals[id].get(student) != seal:
            self._run("REPLACE INTO works VALUES (?, ?, ?, ?, ?)", student, id, work.exercise, seal, value)
            self.seals[id][student] = seal

    def drop(self, student: str, id: str) -> None:
        self._run("DELETE FROM works WHERE student = ? AND id = ?", student, id)
        self.seals[id].pop(student, None)

    def join(self, student: str, into: str) -> None:
        """Move one student's history to another. The first student's bases are deleted."""
        self._run("UPDATE history SET student = ? WHERE student = ?", into, student)
        self._run("DELETE FROM bases WHERE student = ?", student)

    def graded_otherwise(self, id: str, exercise: str) -> list[str]:
        """The students whose work was graded when the exercise had another digest."""
        query = "SELECT student FROM works WHERE id = ? AND exercise NOT IN (?, '')"
        return [student for (student,) in self._run(query, id, exercise)]

    def keep_basis(self, student: str, id: str, basis: Struct) -> None:
        self._run("REPLACE INTO bases VALUES (?, ?, ?, ?)", student, id, *_sealed(basis))

    def log(self, student: str, id: str, before: float | None, most: float, line: bytes) -> None:
        self._run("INSERT INTO history VALUES (?, ?, ?, ?, ?)", student, id, before, most, line)

    def replaced(self) -> list[tuple[str, str, float, float]]:
        """Each earlier mark that has been replaced: the student, the id, the mark and its maximum."""
        return self._run("SELECT student, id, before, most FROM history WHERE before IS NOT NULL")

    def history(self, student: str, ids: list[str]) -> list[bytes]:
        query = f"SELECT line FROM history WHERE student = ? AND id IN ({','.join('?' * len(ids))})"
        return [line for (line,) in self._run(f"{query} ORDER BY rowid", student, *ids)]

    def whole_history(self) -> bytes:
        query = "SELECT CAST(group_concat(line, '') AS BLOB) FROM (SELECT line FROM history ORDER BY rowid)"
        return self._run(query)[0][0] or b""


UNWRITABLE = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY)


def unwritable(place: Path, reason: str | None) -> GradeError:
    return GradeError(
        f"{place} cannot be written: {reason}. What was graded so far is kept. "
        "Make room on the disk, and the same command finishes the rest."
    )


def _sealed(value: Struct) -> tuple[bytes, bytes]:
    encoded = msgspec.msgpack.encode(value)
    return _seal(encoded), encoded


def _seal(encoded: bytes) -> bytes:
    return blake2b(encoded, digest_size=12).digest()
