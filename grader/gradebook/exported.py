"""The teacher's exported Canvas gradebook or Moodle worksheet: who is in it, and a copy with the scores."""

import itertools
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from grader.errors import GradeError
from grader.gradebook import sheet
from grader.submissions.download import Arrival, Student

_CANVAS_IDS = ("id", "sis user id", "sis login id", "integration id")
_PARTICIPANT = re.compile(r"(\D+?)\s*(\d+)")


class Mark(NamedTuple):
    """Points out of the most, by id, and under the empty id for the total."""

    scores: Mapping[str, tuple[float, float]]
    comment: str


class Gradebook:
    """A person is the number of their row."""

    def __init__(self, path: Path, titles: Mapping[str, str], column: str | None) -> None:
        found = sheet.read(path, lambda rows: _is_canvas(rows[0]) or _is_moodle(rows))
        if found is None:
            raise GradeError(
                f"{path} is neither a Canvas gradebook (Grades, Export) nor a Moodle grading worksheet "
                "(the assignment's Download grading worksheet). Give the CSV file as it was exported."
            )
        self.path = path
        self._sheet = found
        self._header = [_plain(cell) for cell in found.rows[0]]
        self._rows = [row + [""] * (len(self._header) - len(row)) for row in found.rows]
        self.canvas = _is_canvas(found.rows[0])
        self._possible = next((r for r in self._rows[1:4] if "points possible" in _plain(r[0])), None)
        self._by_id: dict[str, set[int]] = defaultdict(set)
        self._by_alias: dict[str, set[int]] = defaultdict(set)
        self._by_name: dict[tuple[str, ...], set[int]] = defaultdict(set)
        self.people: dict[int, Student] = {}
        self.arrivals: dict[int, Arrival] = {}
        for n, row in enumerate(self._rows[1:], 1):
            if _plain(row[0]) != self._header[0] and row is not self._possible:
                self._enrol(n, row)
        self._most: int | None = None
        self._columns = self._canvas_columns(titles, column) if self.canvas else self._moodle_column(column)
        for n, filled in itertools.product(self.people, self._columns.values()):
            most = self._maximum(n, filled)
            if sheet.number(most) is None and (most or self._most):
                raise GradeError(
                    f'{path}: the most points for "{self._rows[0][filled]}" should be a number, '
                    f"and is {most!r}. Export the file again."
                )

    def _enrol(self, n: int, row: list[str]) -> None:
        if self.canvas:
            id = row[self._header.index("id")].strip()
            name = row[0] if self._header[0] == "student" else f"{row[1]} {row[0]}"
            aliases = [cell for cell, title in zip(row, self._header, strict=False) if title in _CANVAS_IDS]
        else:
            participant = _PARTICIPANT.fullmatch(row[0].strip())
            id, name = participant[2] if participant else "", row[1]
            # The headers are translated, so any of the cells after the name may be a user name or an id.
            aliases = [
                cell for cell in row[2:6] if len(cell.split()) == 1 and not re.fullmatch(r"\d+[.,]\d+", cell)
            ]
        status = row[self._header.index("status")] if "status" in self._header else ""
        late = bool(re.search(r"\blate\b", status))  # Moodle's "Submitted for grading - 2 hours late"
        if any(alias.strip() for alias in (id, *aliases)):
            self.people[n] = Student(id=id or name, name=name.strip())
            if late:
                self.arrivals[n] = Arrival(late=True)
            self._by_id[sheet.key(id)].add(n)
            self._by_name[_words(name)].add(n)
            for alias in (*aliases, name, *(alias.partition("@")[0] for alias in aliases)):
                self._by_alias[sheet.key(alias)].add(n)

    def find(self, student: Student) -> int | None:
        """The one person that a hand-in, or a typed id, can mean."""
        key = sheet.key(student.id)
        if student.lms == "Moodle":
            # A group's number, or one from another assignment, can be somebody else's here.
            rows = {n for n in self._by_id.get(key, ()) if self._is_called(n, student.name)}
            rows = set() if self.canvas else rows
        elif student.lms == "Canvas":
            rows = self._by_id.get(key, set()) if self.canvas else set()
        else:
            rows = self._by_alias.get(key) or self._by_id.get(key, set())
            if not rows and len(words := _words(student.id)) > 1:
                rows = self._by_name.get(words, set())
        return next(iter(rows)) if key and len(rows) == 1 else None

    def _is_called(self, n: int, name: str) -> bool:
        given = _letters(name)
        names = (_letters(cell) for cell in self._rows[n][:2])
        return any(letters and (letters <= given or given <= letters) for letters in names)

    def _canvas_columns(self, titles: Mapping[str, str], wanted: str | None) -> dict[str, int]:
        start = self._header.index("section") + 1
        assignments = {
            n: re.sub(r"\s*\(\d+\)$", "", title)
            for n, title in enumerate(self._header[start:], start)
            if title and not re.search(r"(current|final|override) (score|points|grade)", title)
        }

        def called(*names: str) -> list[int]:
            plain = {_plain(name) for name in names}
            return [n for n, title in assignments.items() if title in plain or self._header[n] in plain]

        by_id = {id: called(id, title) for id, title in titles.items()}
        if not wanted and all(len(found) == 1 for found in by_id.values()):
            columns = {id: found[0] for id, found in by_id.items()}
            if len(set(columns.values())) == len(columns):
                return columns
        numbered = [n for n, title in assignments.items() if title != self._header[n]]
        candidates = called(wanted) if wanted else numbered or list(assignments)
        if len(candidates) == 1 and (wanted or not self._has_scores(candidates[0]) or len(assignments) == 1):
            return {"": candidates[0]}
        if not candidates and not wanted:
            return {id: self._add_column(title) for id, title in titles.items()}
        listed = ", ".join(f'"{self._rows[0][n]}"' for n in assignments)
        raise GradeError(f"Which column of {self.path} takes the scores? Name one with --column: {listed}.")

    def _has_scores(self, column: int) -> bool:
        return any(self._rows[n][column].strip() for n in self.people)

    def _add_column(self, title: str) -> int:
        for row in self._rows:
            row.append("")
        self._rows[0][-1] = sheet.text(title)
        return len(self._rows[0]) - 1

    def _moodle_column(self, wanted: str | None) -> dict[str, int]:
        """Whatever the language, the grade comes just before the maximum, which is the same in every row."""
        rows = [self._rows[n] for n in self.people]
        for n in range(2, len(self._header)):
            most = {sheet.number(row[n]) for row in rows}
            empty_or_score = all(
                not row[n - 1].strip() or sheet.number(row[n - 1]) is not None for row in rows
            )
            if len(most) == 1 and most.pop() and empty_or_score:
                self._most = n
        if "maximum grade" in self._header:
            self._most = self._header.index("maximum grade")
        if _plain(wanted or "grade") in self._header and (wanted or "scale" not in self._header):
            return {"": self._header.index(_plain(wanted or "grade"))}
        if wanted or self._most is None:
            listed = ", ".join(f'"{title}"' for title in self._rows[0])
            raise GradeError(
                f"Which column of {self.path} takes the points? The assignment must be graded in points, "
                f"not on a scale. Name the column with --column: {listed}."
            )
        return {"": self._most - 1}

    def filled(self, marks: Mapping[int, Mark]) -> tuple[bytes, list[str]]:
        """The copy to upload, and a sentence for each column that was filled. All else stays as it was."""
        rows = [list(row) for row in self._rows]
        said: dict[int, str] = {}
        for n, mark in marks.items():
            for id, column in self._columns.items():
                if id not in mark.scores:
                    continue
                score, most = mark.scores[id]
                sample = self._maximum(n, column)
                theirs = sheet.number(sample)
                scaled = bool(theirs and most and theirs != most)
                cell = sheet.points(score * theirs / most if theirs and scaled else score, 2)
                rows[n][column] = cell.replace(".", ",") if "," in sample else cell
                scale = f"scaled to {sample}" if scaled else f"out of {sheet.points(most)}"
                said[column] = f'Filled in "{rows[0][column]}", {scale} points.'
            if mark.comment and not self.canvas and "feedback comments" in self._header:
                rows[n][self._header.index("feedback comments")] = sheet.text(mark.comment)
        return sheet.encode(rows, delimiter=self._sheet.delimiter, bom=self._sheet.bom), list(said.values())

    def _maximum(self, n: int, column: int) -> str:
        if self.canvas:
            return self._possible[column].strip() if self._possible else ""
        return "" if self._most is None else self._rows[n][self._most].strip()


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).replace("_", " ").casefold().split())


def _words(name: str) -> tuple[str, ...]:
    """`Müller, Zoé` and `zoe_muller` are one name."""
    bare = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    return tuple(sorted(re.findall(r"[^\W_]+", bare.casefold())))


def _letters(name: str) -> Counter[str]:
    return Counter(filter(str.isalpha, unicodedata.normalize("NFKD", name).casefold()))


def _is_canvas(header: Sequence[str]) -> bool:
    names = [_plain(cell) for cell in header]
    return names[0] in ("student", "lastname") and "id" in names[1:3] and "section" in names


def _is_moodle(rows: list[list[str]]) -> bool:
    if len(rows) < 2 or len(rows[0]) < 4 or not all(cell.strip() for cell in rows[0][:4]):
        return False
    return not _PARTICIPANT.fullmatch(rows[0][0].strip()) and bool(_PARTICIPANT.fullmatch(rows[1][0].strip()))
