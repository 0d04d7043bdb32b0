"""The teacher's exported Canvas gradebook or Moodle worksheet: who is in it, and which cells take marks."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from grader.errors import GradeError
from grader.gradebook import sheet
from grader.submissions import dates
from grader.submissions.download import Arrival, Student
from grader.submissions.lms import letters

_CANVAS_IDS = ("id", "sis user id", "sis login id", "integration id")
_PARTICIPANT = re.compile(r"(\D+?)\s*(\d+)")


def read(path: Path, titles: Mapping[str, str] | None = None, column: str | None = None) -> "LmsSheet":
    """Read a Canvas gradebook or a Moodle worksheet. With `titles`, find their columns too."""
    found = sheet.read(path, lambda rows: _is_canvas(rows[0]) or _is_moodle(rows))
    if found is None:
        raise GradeError(
            f"{path} is neither a Canvas gradebook (Grades, Export) nor a Moodle grading worksheet "
            "(the assignment's Download grading worksheet). Give it as exported, with its columns in order."
        )
    book = (CanvasGradebook if _is_canvas(found.rows[0]) else MoodleWorksheet)(path, found, column)
    if titles:
        book.find_columns(titles)
    return book


class LmsSheet(ABC):
    """A sheet that an LMS exported. A `person` is the index of a student's row in it."""

    lms: str

    def __init__(self, path: Path, found: sheet.Sheet, wanted: str | None) -> None:
        self.wanted = wanted
        """The teacher's choice of a column for the total."""
        self.path = path
        self.sheet = found
        self.header = [_plain(cell) for cell in found.rows[0]]
        self.rows = [row + [""] * (len(self.header) - len(row)) for row in found.rows]
        self.titles: Mapping[str, str] = {}
        self.people: dict[int, Student] = {}
        self._by_id: dict[str, set[int]] = defaultdict(set)
        self._by_alias: dict[str, set[int]] = defaultdict(set)
        self._by_name: dict[tuple[str, ...], set[int]] = defaultdict(set)
        self.columns: dict[str, int] = {}
        """The column of each id that is being graded, or under the empty id that of their total."""
        self._read()

    def find_columns(self, titles: Mapping[str, str], apart: bool = False) -> None:
        """Find the columns for what is being graded. `titles` are by id.

        `apart` says that their total belongs nowhere unless the teacher says so.
        """
        self.titles = titles
        self.columns = self._columns(next(iter(titles)) if len(titles) == 1 else "", apart)

    @abstractmethod
    def _read(self) -> None:
        """Find the students' rows, and add each to `people`."""

    @abstractmethod
    def _columns(self, total: str, apart: bool) -> dict[str, int]:
        """The column for each id. `total` is the id under which the sum of all goes."""

    @abstractmethod
    def maximum(self, person: int, column: int) -> str:
        """The text of the cell that gives this column's maximum, or an empty text."""

    def _body(self) -> Iterable[tuple[int, list[str]]]:
        return ((n, row) for n, row in enumerate(self.rows) if _plain(row[0]) != self.header[0])

    def _enrol(self, n: int, id: str, name: str, aliases: Sequence[str]) -> None:
        if any(alias.strip() for alias in (id, *aliases)):
            email = next((alias.strip() for alias in aliases if "@" in alias), "")
            student = Student(id=id or name, name=name.strip(), lms=self.lms, email=email)
            also = (student.lms_id, *filter(None, map(str.strip, aliases))) if self.lms == "Canvas" else ()
            self.people[n] = replace(student, also=also)
            self._by_id[sheet.key(id)].add(n)
            self._by_name[words(name)].add(n)
            for alias in (*aliases, name, *(alias.partition("@")[0] for alias in aliases)):
                self._by_alias[sheet.key(alias)].add(n)

    def find(self, student: Student) -> int | None:
        """The row of the student whom a hand-in or a typed id means, if there is exactly one."""
        key = sheet.key(student.id)
        if student.lms in ("Canvas", "Moodle"):
            rows = self._by_id.get(key, set()) if student.lms == self.lms else set()
        else:
            rows = self._by_alias.get(key) or self._by_id.get(key, set())
            if not rows and len(name := words(student.id)) > 1:
                rows = self._by_name.get(name, set())
        return next(iter(rows)) if key and len(rows) == 1 else None

    def called(self, name: str) -> set[int]:
        return self._by_name.get(words(name), set()) if name else set()

    def arrival(self, person: int) -> Arrival | None:
        return None

    def members(self, group: str) -> list[int]:
        return []

    def _check(self, most: str, column: int) -> None:
        if sheet.number(most) is None:
            raise GradeError(
                f'{self.path}: the most points for "{self.rows[0][column]}" should be a number, '
                f"and is {most!r}. Export the file again."
            )


class CanvasGradebook(LmsSheet):
    lms = "Canvas"

    def _read(self) -> None:
        self._possible = next((row for row in self.rows[1:4] if "points possible" in _plain(row[0])), None)
        ids = [n for n, title in enumerate(self.header) if title in _CANVAS_IDS]
        for n, row in self._body():
            if row is not self._possible:
                name = row[0] if self.header[0] == "student" else f"{row[1]} {row[0]}"
                self._enrol(n, row[self.header.index("id")].strip(), name, [row[i] for i in ids])
        start = self.header.index("section") + 1
        self._assignments = {
            n: re.sub(r"\s*\(\d+\)$", "", title)
            for n, title in enumerate(self.header[start:], start)
            if title and not re.search(r"(current|final|override) (score|points|grade)", title)
        }
        self.guessed = False
        """The column was chosen only because there is no other."""

    def _columns(self, total: str, apart: bool) -> dict[str, int]:
        columns = self._choose(total, apart)
        for column in columns.values():
            if most := self.maximum(0, column):
                self._check(most, column)
        return columns

    def named(self, *names: str) -> list[int]:
        """The columns with one of these titles. If none is exact, `week1` matches `Week 1 (41)` too."""
        for form in (_plain, _squeezed):
            wanted = set(map(form, names)) - {""}
            found = [n for n, title in self._assignments.items() if {form(title), self.header[n]} & wanted]
            if found:
                return found
        return []

    def own_columns(self, titles: Mapping[str, str]) -> dict[str, int]:
        """The ids that have a column of their own, under their id, their title or both."""
        found = {id: self.named(id, title, f"{id} {title}") for id, title in titles.items()}
        claimed = [column for columns in found.values() for column in columns]
        return {id: c[0] for id, c in found.items() if len(c) == 1 and claimed.count(c[0]) == 1}

    def _choose(self, total: str, apart: bool) -> dict[str, int]:
        own, wanted = self.own_columns(self.titles), self.wanted
        if not wanted and (len(own) == len(self.titles) or (own and apart)):
            return own
        numbered = [n for n, title in self._assignments.items() if title != self.header[n]]
        candidates = self.named(wanted) if wanted else numbered or list(self._assignments)
        if not candidates and not wanted:
            return {id: self._add_column(title) for id, title in self.titles.items()}
        if len(candidates) == 1 and wanted:
            return {total: candidates[0]}
        if len(candidates) == 1 and not own and not apart:
            has_scores = any(self.rows[n][candidates[0]].strip() for n in self.people)
            if not has_scores or len(self._assignments) == 1:
                self.guessed = True
                return {total: candidates[0]}
        listed = ", ".join(f'"{self.rows[0][n]}"' for n in self._assignments)
        lacking = [id for id in self.titles if own and not wanted and id not in own]
        why = f" None is named for {', '.join(lacking)}." if lacking else ""
        raise GradeError(
            f"Which column of {self.path} takes the scores?{why} Name one with --column: {listed}."
        )

    def _add_column(self, title: str) -> int:
        for row in self.rows:
            row.append("")
        self.rows[0][-1] = sheet.text(title)
        return len(self.rows[0]) - 1

    def maximum(self, person: int, column: int) -> str:
        return self._possible[column].strip() if self._possible else ""


class MoodleWorksheet(LmsSheet):
    """Moodle translates the headers, so a column is recognised by its place and by what it holds.

    In order: identifier; name and other fields, unless marking is blind; status; group, for group work;
    grade; maximum; time of the hand-in; time of the grade; comments. Others may lie between them.
    """

    lms = "Moodle"

    def _read(self) -> None:
        body = {n: found for n, row in self._body() if (found := _PARTICIPANT.fullmatch(row[0].strip()))}
        columns = list(zip(*(self.rows[n] for n in body), strict=False))
        self._most = self._maximum_column(columns)
        self._grade = self._grade_column(self.wanted)
        self.blind = self._is_blind(columns)
        self._groups: dict[str, list[int]] = defaultdict(list)
        for n, identifier in body.items():
            row = self.rows[n]
            fields = row[2 : self._grade]
            # Any of the cells after the name may be a user name or an id, and any may be the group.
            aliases = [] if self.blind else [cell for cell in fields[:4] if len(cell.split()) == 1]
            self._enrol(n, identifier[2], row[0] if self.blind else row[1], [*aliases, row[0]])
            if "grade" in self.header:
                fields = [cell for cell, title in zip(row, self.header, strict=False) if title == "group"]
            for group in set(fields):
                self._groups[_as_folder(group)].append(n)
            if self._most:
                self._check(self.maximum(n, self._grade), self._grade)
        times = (n for n, cells in enumerate(columns) if n > self._grade + 1 and all(map(_is_time, cells)))
        self._time = next(times, None)

    def _columns(self, total: str, apart: bool) -> dict[str, int]:
        if apart:
            raise GradeError(
                f"{self.path} is for one assignment, and this run is for {', '.join(self.titles)}. "
                "Give that assignment's hand-ins and its id: grade batch HANDINS ID."
            )
        return {total: self._grade}

    def _maximum_column(self, columns: Sequence[Sequence[str]]) -> int | None:
        """The column of the maximum, which is the same in every row and comes just after the grade."""
        if "maximum grade" in self.header:
            return self.header.index("maximum grade")
        for n in reversed(range(2, len(columns))):
            most = set(map(sheet.number, columns[n]))
            scores = all(not cell.strip() or sheet.number(cell) is not None for cell in columns[n - 1])
            if len(most) == 1 and most.pop() and scores:
                return n
        return None

    def _grade_column(self, wanted: str | None) -> int:
        if _plain(wanted or "grade") in self.header and (wanted or "scale" not in self.header):
            return self.header.index(_plain(wanted or "grade"))
        if wanted or self._most is None:
            listed = ", ".join(f'"{title}"' for title in self.rows[0])
            raise GradeError(
                f"Which column of {self.path} takes the points? The assignment must be graded in points, "
                f"not on a scale. Name the column with --column: {listed}."
            )
        return self._most - 1

    def _is_blind(self, columns: Sequence[Sequence[str]]) -> bool:
        """Whether marking is blind. The second column then holds one of a few statuses, and no name."""
        if self.header[1] in ("status", "full name") or self._grade == 2:
            return self.header[1] != "full name"
        kinds = {cell.partition(" - ")[0] for cell in columns[1]}
        emails = any("@" in cell for cells in columns[: self._grade] for cell in cells)
        return not emails and len(kinds) <= min(4, len(columns[1]) / 2)

    def find(self, student: Student) -> int | None:
        found = super().find(student)
        # A group's number, or one from another assignment, can be somebody else's here.
        if found and student.lms == self.lms:
            given, row = student.name, self.rows[found]
            name = "" if self.blind else row[1]
            shorter, longer = sorted((set(words(given)), set(words(name))), key=len)
            is_theirs = (shorter and shorter <= longer) or (name and letters(given).endswith(letters(name)))
            if not is_theirs and letters(row[0]) not in (letters(given), letters(given + student.id)):
                return None
        return found

    def members(self, group: str) -> list[int]:
        return self._groups.get(_as_folder(group), []) if group else []

    def arrival(self, person: int) -> Arrival:
        row = self.rows[person]
        status = row[self.header.index("status")].strip().casefold() if "status" in self.header else ""
        # "Submitted for grading - 2 hours late". Only the English words are known.
        english = status.startswith(("submitted for grading", "draft (not submitted)"))
        time = dates.read(row[self._time]) if self._time else None
        late = bool(re.search(r"\blate\b", status)) if english else None
        return Arrival(late=late, time=time, listed=bool(time), draft=status.startswith("draft"))

    def maximum(self, person: int, column: int) -> str:
        return "" if self._most is None else self.rows[person][self._most].strip()


def words(name: str) -> tuple[str, ...]:
    """A name's words, sorted and without accents, so that `Müller, Zoé` and `zoe_muller` are one name."""
    bare = re.sub("[\u0300-\u036f'\u2019]", "", unicodedata.normalize("NFKD", name).casefold())
    return tuple(sorted("".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in bare).split()))


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).replace("_", " ").casefold().split())


def _squeezed(title: str) -> str:
    """The title without spaces and punctuation, except for a space between two numbers."""
    return re.sub(r"(?<!\d) | (?!\d)", "", " ".join(re.sub(r"[-:.,#()/]", " ", _plain(title)).split()))


def _as_folder(group: str) -> str:
    """A group's name as Moodle writes it for a folder, without certain signs."""
    return _plain(re.sub(r"""[&<>"'`|:\\/]""", "", group.replace("&amp;", "")))


def _is_time(cell: str) -> bool:
    return cell.strip() == "-" or bool(re.search(r"\d{4}", cell[:100]))


def _is_canvas(header: Sequence[str]) -> bool:
    names = [_plain(cell) for cell in header]
    return names[0] in ("student", "lastname") and "id" in names[1:3] and "section" in names


def _is_moodle(rows: list[list[str]]) -> bool:
    if len(rows) < 2 or len(rows[0]) < 4 or not all(cell.strip() for cell in rows[0][:4]):
        return False
    return not _PARTICIPANT.fullmatch(rows[0][0].strip()) and bool(_PARTICIPANT.fullmatch(rows[1][0].strip()))
