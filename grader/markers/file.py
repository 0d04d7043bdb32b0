"""One marker's file, which a spreadsheet, Git or a second site may change too.

A row that is not changed here keeps its place and its very bytes.
"""

import csv
import io
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from itertools import zip_longest
from pathlib import Path

from msgspec import Struct

from grader.batch import out
from grader.course.problems import shown
from grader.errors import GradeError
from grader.gradebook import marker_files, sheet
from grader.gradebook.decisions import RubricMark
from grader.gradebook.roster import NotApplied
from grader.gradebook.table import Layout
from grader.markers.classwork import Classwork, signature

Cells = Mapping[str | int, str]
"""A row by the names of the known columns, and by the places of the others."""
Key = tuple[str, str, str]
"""A student, an exercise and an item."""

UNSAVED = (0,)
"""The signature of a file that could not be written, so that it is read again."""
_COLUMNS = (*marker_files.COLUMNS, *marker_files.OPTIONAL)


class Row(Struct, eq=False):
    text: str
    """The row as it stands in the file, with its line end."""
    cells: list[str]
    mark: RubricMark | None = None


class MarkerFile:
    """The file as it was when this was made, with the changes that were made through it."""

    def __init__(self, path: Path, classwork: Classwork) -> None:
        self.path, self.signature, self._classwork = path, signature(path), classwork
        self.rows: dict[Key, list[Row]] = defaultdict(list)
        self.comments: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        """By exercise and item, how often each comment was given."""
        self.problems: list[str] = []
        self._fault = ""
        """Why the file must not be written."""
        self._header = Row("", [])
        self._lines = [self._header]
        self._places: dict[str, int] = {}
        self._start, self._delimiter, self._ending = "\ufeff", ",", "\r\n"
        try:
            self._read()
        except (GradeError, OSError, UnicodeError) as error:
            self._fault = str(error)
            self.problems.append(self._fault)

    def _read(self) -> None:
        if not (layout := marker_files.layout(self.path)):
            return
        text = self.path.read_bytes().decode()
        self._start, self._delimiter = "\ufeff" * layout.sheet.bom, layout.sheet.delimiter
        self._places = {name: place for name, place in layout.places.items() if place is not None}
        rows = self._split(text.removeprefix("\ufeff"), 0)
        if signature(self.path) != self.signature:
            raise GradeError(f"{layout.file} was being changed. Try again.")
        self._lines, self._header = list(rows.values()), rows[layout.sheet.lines[0]]
        self._ending = "\r\n" if self._header.text.endswith("\r\n") else "\n"
        self._take(layout, rows)

    def read_added(self) -> list[Key] | None:
        """Read the rows that were added at the end. None if the file must be read anew.

        Other markers add a row with each key, and their files grow all term.
        """
        now, known = signature(self.path), self._whole()
        if self._fault or self.signature == UNSAVED or not known.endswith("\n"):
            return None
        try:
            text, done = self.path.read_bytes().decode(), known.count("\n")
            if not text.startswith(known) or signature(self.path) != now:
                return None
            rows = self._split(text[len(known) :], done)
            cells = [list(row.cells) for row in (self._header, *rows.values())]
            found = sheet.Sheet(cells, [0, *rows], self._delimiter, bool(self._start))
            layout = Layout(shown(self.path), found, {name: self._places.get(name) for name in _COLUMNS})
            marker_files.refuse_conflict(layout)
        except (GradeError, OSError, UnicodeError):
            return None
        self.signature = now
        self._lines += rows.values()
        return self._take(layout, rows)

    def _whole(self) -> str:
        return "".join([self._start, *[row.text for row in self._lines]])

    def _split(self, text: str, before: int) -> dict[int, Row]:
        """The rows, by the line that each ends on. The file has `before` lines before this text."""
        lines = io.StringIO(text, newline="").readlines()
        reader, rows, done = csv.reader(lines, delimiter=self._delimiter, strict=True), {}, 0
        try:
            for cells in reader:
                rows[before + reader.line_num] = Row("".join(lines[done : reader.line_num]), cells)
                done = reader.line_num
        except csv.Error as error:
            place = f"{shown(self.path)}:{before + done + 1}"
            raise GradeError(f"{place}: A quote is not closed, or is out of place.") from error
        return rows

    def _take(self, layout: Layout, rows: Mapping[int, Row]) -> list[Key]:
        keys = []
        for line, (typed, exercise, *cells) in layout.table(self.problems).rows:
            try:
                if any(cells[:3]) and (id := self._classwork.exercise(exercise)) in self._classwork.topics:
                    keys.append(self._enter(self._classwork.student(typed), id, rows[line], cells))
            except (ValueError, NotApplied) as error:
                self.problems.append(f"{layout.file}:{line}: {error}")
        return keys

    def _enter(self, student: str, id: str, row: Row, cells: Sequence[str]) -> Key:
        typed, topic = row.cells[self._places["student"]], self._classwork.topics[id]
        row.mark = mark = marker_files.mark(self.path.stem, typed, topic, cells, self._classwork.scales)
        self.rows[student, id, mark.item].append(row)
        self.comments[id, mark.item][mark.comment] += 1
        return student, id, mark.item

    def marks(self, key: Key) -> list[RubricMark]:
        return [row.mark for row in self.rows.get(key, ()) if row.mark]

    def cells(self, key: Key) -> list[Cells]:
        """The cells of the same rows as `marks`. Empty cells are left out."""
        names: dict[int, str | int] = {place: name for name, place in self._places.items()}
        rows = self.rows.get(key, ())
        return [{names.get(n, n): cell for n, cell in enumerate(row.cells) if cell} for row in rows]

    def number(self, value: float) -> str:
        """A number for this file. It has a decimal comma where `;` parts the cells, or 1.5 becomes a date."""
        return sheet.points(value, 10).replace(".", "," if self._delimiter == ";" else ".")

    def put(self, changes: Mapping[Key, Sequence[Cells]]) -> None:
        """Set these rows in place of each key's, and return once they are on the disk. Hold `locked`."""
        if self._fault:
            raise GradeError(self._fault)
        _refuse_if_open(self.path)
        before, self.signature = self.signature, UNSAVED
        only_adds = not self._widen() and self._lines[-1].text.endswith(("\n", "\r"))
        added = []
        for key, wanted in changes.items():
            old, had = self.rows.pop(key, []), self.comments[key[1:]]
            had.subtract(row.mark.comment for row in old if row.mark)
            for row, cells in zip_longest(old, wanted):
                line = self._line(cells) if cells else []
                if row is None:
                    added.append(row := Row(self._text(line), line))
                elif line != row.cells + [""] * (len(line) - len(row.cells)):
                    row.text, row.cells, only_adds = self._text(line) if line else "", line, False
                if cells:
                    self._enter(*key[:2], row, [cells.get(name, "").strip() for name in _COLUMNS[2:]])
        if self._lines[-1].text and not self._lines[-1].text.endswith(("\n", "\r")):
            self._lines[-1].text += self._ending
        self._lines += added
        if signature(self.path) != before:
            raise GradeError(f"Another program has just changed {shown(self.path)}. Try again.")
        try:
            if only_adds:
                out.append(self.path, "".join([row.text for row in added]).encode(), sync=True)
            else:
                self._lines = [row for row in self._lines if row.text]
                out.write(self.path, self._whole().encode(), sync=True)
        except OSError as error:
            remedy = " If it is open in a spreadsheet, close it." * isinstance(error, PermissionError)
            raise GradeError(f"{shown(self.path)} cannot be written: {error.strerror}.{remedy}") from error
        self.signature = signature(self.path)

    def _widen(self) -> bool:
        """Add the columns that the header lacks, if any."""
        if lacking := [name for name in _COLUMNS if name not in self._places]:
            header = self._header.cells
            header += [""] * (max(len(row.cells) for row in self._lines) - len(header))
            self._places |= {name: n for n, name in enumerate(lacking, len(header))}
            header += [name.replace(" ", "_") for name in lacking]
            self._header.text = self._text(header)
        return bool(lacking)

    def _line(self, cells: Cells) -> list[str]:
        placed = {self._places[name] if isinstance(name, str) else name: cell for name, cell in cells.items()}
        return [placed.get(n, "") for n in range(len(self._header.cells))]

    def _text(self, cells: list[str]) -> str:
        return sheet.encode([cells], delimiter=self._delimiter, bom=False).decode()[:-2] + self._ending


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keeps other sites from writing. SQLite's lock is the one that works alike on every system."""
    try:
        folder.mkdir(exist_ok=True)
        with closing(sqlite3.connect(folder / ".lock", isolation_level=None)) as lock:
            lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
            yield
    except (OSError, sqlite3.Error) as error:
        raise GradeError(f"{shown(folder)} cannot be written: {error}.") from error


def _refuse_if_open(path: Path) -> None:
    """Refuse a file that is open in a spreadsheet, whose next save would undo the write."""
    for name in (f"~${path.name}", f".~lock.{path.name}#"):
        if path.with_name(name).exists():
            raise GradeError(f"{shown(path)} is open in a spreadsheet. Close it, or else delete {name}.")
