"""What one marker can do: give a mark, comment, and undo."""

import secrets
from collections.abc import Callable, Sequence
from functools import cache

from msgspec import Struct

from grader.analysis import likeness
from grader.errors import GradeError
from grader.gradebook import rubric, sheet
from grader.gradebook.decisions import RubricMark
from grader.markers.classwork import StudentWork, short_digest
from grader.markers.file import Cells, Key
from grader.markers.marks import Marks
from grader.markers.queue import Queue
from grader.report.work import Code


class RowChange(Struct, frozen=True):
    marker: str
    before: dict[Key, list[Cells]]
    after: dict[Key, list[Cells]]


class Edit:
    """Changes to one marker's rows about one item, for several students. Nothing is written until `save`."""

    def __init__(self, marks: Marks, marker: str, queue: Queue, entries: Sequence[StudentWork]) -> None:
        self._marks, self._marker, self._queue = marks, marker, queue
        self._file = marks.file(marker)
        self._keys = {entry: (entry.student.id, queue.id, queue.item.id) for entry in entries}
        self._rows = {entry: self._file.cells(key) for entry, key in self._keys.items()}
        self._pieces: Callable[[StudentWork], Sequence[Code]] = cache(
            lambda entry: marks.classwork.work(queue.id, entry).record.code
        )

    def give(self, points: float | None) -> None:
        """Set this marker's points, or with None take them away."""
        for entry, rows in self._rows.items():
            mark = self._about(entry) | {"points": self._file.number(points or 0)}
            mark["item points"] = self._file.number(self._queue.item.points)
            places = [n for n, row in enumerate(rows) if row.get("points", "").strip()]
            if points is not None and places and "comment" not in rows[places[0]]:
                first = places.pop(0)
                rows[first] = {**rows[first], **mark}
            elif points is not None:
                rows.append(mark)
            for n in places:  # a comment stays, with the stamp of the work that it is about
                rows[n] = {
                    name: cell for name, cell in rows[n].items() if name not in ("points", "item points")
                }

    def comment(self, text: str, on: StudentWork, place: tuple[int, int] | None) -> None:
        """Add a comment. `place` is a piece and a line in `on`. The others get it on the matching line."""
        lines: dict[str, str] = {}
        for entry, rows in self._rows.items():
            if place and entry.same not in lines:
                lines[entry.same] = self._matching(on, *place, entry)
            cells = {"comment": sheet.inert(text), "line": sheet.inert(lines.get(entry.same, ""))}
            row = self._about(entry) | {name: cell for name, cell in cells.items() if cell}
            if row not in rows:
                rows.append(row)

    def copy_comments(self, twin: StudentWork) -> None:
        names = [piece.name for piece in self._pieces(twin)]
        overruled = self._queue.given(twin).overruled
        for row in self._marks.rows(self._queue.id, twin):
            is_kept = rubric.is_fresh(row, twin.stamps) and row.marker not in overruled
            if row.comment and row.item == self._queue.item.id and is_kept:
                found = rubric.place(row.line, self._pieces(twin))
                self.comment(row.comment, twin, (names.index(found[0]), found[1]) if found else None)

    def remove_comment(self, id: str, on: StudentWork) -> None:
        """Remove a comment of `on` from all this work. Where the work differs, it may be on any line."""
        said = next((mark for mark in self._file.marks(self._keys[on]) if comment_id(mark) == id), None)
        if not said:
            raise StalePage("That comment has just been changed elsewhere.")
        for entry, rows in self._rows.items():
            for n, mark in enumerate(self._file.marks(self._keys[entry])):
                if mark.comment == said.comment and (mark.line == said.line or entry.same != on.same):
                    rows[n] = {
                        name: cell for name, cell in rows[n].items() if name not in ("comment", "line")
                    }

    def _about(self, entry: StudentWork) -> dict[str | int, str]:
        student, exercise, item = map(sheet.inert, self._keys[entry])
        return {"student": student, "exercise": exercise, "item": item, "work id": entry.stamps[0]}

    def _matching(self, on: StudentWork, piece: int, line: int, entry: StudentWork) -> str:
        pieces = self._pieces(on)
        if piece >= len(pieces) or not 0 < line <= pieces[piece].text.count("\n") + 1:
            raise GradeError("The work has no such line.")
        mine, theirs = pieces[piece], self._pieces(entry)[piece]
        found = likeness.matching_line(mine.text, line, theirs.text)
        return f"{theirs.name} line {found}" if found else ""

    def save(self) -> RowChange:
        before = {key: self._file.cells(key) for key in self._keys.values()}
        after = {self._keys[entry]: list(filter(_says_something, rows)) for entry, rows in self._rows.items()}
        return _write(self._marks, RowChange(self._marker, before, after))


def comment_id(mark: RubricMark) -> str:
    return short_digest(mark.comment, mark.line)


def _says_something(row: Cells) -> bool:
    return any(isinstance(name, int) or name in ("points", "comment") for name in row)


def _write(marks: Marks, change: RowChange) -> RowChange:
    marks.file(change.marker).put(change.after)
    marks.changed(change.after)
    return change


class UndoHistory:
    """The changes that this site has made. Each browser tab keeps the tickets of its own."""

    def __init__(self) -> None:
        self._changes: dict[str, RowChange] = {}

    def note(self, change: RowChange) -> str:
        self._changes[ticket := secrets.token_hex(8)] = change
        return ticket

    def undo(self, marks: Marks, ticket: str) -> None:
        change = self._changes.get(ticket)
        if not change:
            raise StalePage("Undo does not reach back past a new start of the site.")
        file = marks.file(change.marker)
        if not all(_are_same_rows(file.cells(k), rows) for k, rows in change.after.items()):
            raise StalePage("That cannot be undone, since the mark has been changed again.")
        _write(marks, RowChange(change.marker, change.after, change.before))
        del self._changes[ticket]


def _are_same_rows(rows: list[Cells], wanted: list[Cells]) -> bool:
    """Whether these are the wanted rows, in any order. A row keeps its place when it is changed."""
    return len(rows) == len(wanted) and all(row in wanted for row in rows)


class StalePage(GradeError):
    """What the page showed is no longer so, and nothing was written."""
