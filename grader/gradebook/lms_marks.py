"""Fills in the marks in a copy of the LMS's sheet. An upload cannot be undone, so no mark may be lost."""

import html
from collections import defaultdict
from collections.abc import Collection, Mapping
from hashlib import blake2b
from statistics import mode

from msgspec import Struct

from grader.gradebook import sheet
from grader.gradebook.lms_sheet import CanvasGradebook, LmsSheet
from grader.gradebook.register import Register
from grader.report.text import plural
from grader.submissions.download import Student

_MOODLE_AGAIN = (
    "Upload it before feedback.zip. If Moodle has had marks or feedback since you downloaded the worksheet, "
    'tick "Allow updating records that have been modified more recently in Moodle than in the spreadsheet", '
    "or it skips those students."
)
_CANVAS_FRESH = "Canvas takes every cell of it, so the export must be newer than your last change there."


class UploadMark(Struct, frozen=True):
    score: float | None
    """The score after any late penalty. It is None while the mark is pending."""
    most: float
    excused: bool = False
    missing: bool = False
    """The hand-in holds none of the work."""
    penalised: bool = False
    comment: str = ""
    given: bool = True
    """This run was given the work, or a new score of the teacher's for it."""
    earlier: tuple[tuple[float, float], ...] = ()
    """The earlier scores for this work, each with what it was out of."""
    withheld: str = ""
    """Why the mark must not be uploaded."""


class Filled(Struct, frozen=True):
    content: bytes
    said: list[str]
    troubles: list[str]


def fill(
    register: Register,
    marks: Mapping[Student, Mapping[str, UploadMark]],
    titles: Mapping[str, str],
    *,
    parts: Collection[str] = (),
    policy_off: bool = False,
    comments: set[str] | None = None,
) -> Filled:
    """Each student's marks are by id, and under the empty id is the total of what this run graded.

    `titles` are those of the whole term. `parts` are the exercises within its assignments, which give way
    where a column has the name of both. `policy_off` is the teacher's word that the LMS deducts nothing.
    `comments` has a digest of each comment that was ever filled in, and gets those of this run.
    """
    book = register.book
    assert book
    people = register.rows(marks)
    by_row = {row: marks[student] for student, row in people.items()}
    copy = _Copy(book, policy_off, set() if comments is None else comments)
    columns = copy.columns(titles, parts, by_row)
    for id, column in columns.items():
        for student, row in people.items():
            copy.put(student, row, column, marks[student].get(id))
    graded = {id for by_id in marks.values() for id in by_id if id in book.titles}
    if "" not in book.columns and (lacking := sorted(graded - book.columns.keys())):
        copy.troubles.append(f"No column of {book.path} is named for {', '.join(lacking)}.")
    copy.troubles += [
        f"{person.who} is in the gradebook and has no hand-in; the row was left as it was."
        for row, person in book.people.items()
        if row not in register.by_row and by_row.get(row, {}).keys().isdisjoint(book.columns)
    ]
    return copy.filled()


class _Copy:
    def __init__(self, book: LmsSheet, policy_off: bool, comments: set[str]) -> None:
        self._comments = comments
        self._book = book
        self._canvas = isinstance(book, CanvasGradebook)
        self._policy_off = policy_off
        self._rows = [list(row) for row in book.rows]
        self._written: dict[int, list[str]] = defaultdict(list)
        """For each column, the scale of each mark that was put there."""
        self.troubles: list[str] = []
        self._lists: dict[str, list[str]] = defaultdict(list)
        """For each sentence that is true of several cells, those cells."""

    def columns(
        self, titles: Mapping[str, str], parts: Collection[str], marks: Mapping[int, Mapping[str, UploadMark]]
    ) -> dict[str, int]:
        """The columns to fill in: one in Moodle, and in Canvas that of all the work that has a column."""
        book = self._book
        if not isinstance(book, CanvasGradebook):
            return book.columns
        others = {id: title for id, title in titles.items() if id not in book.titles}
        own = book.own_columns(others) | book.own_columns({id: others[id] for id in others.keys() - parts})
        columns = dict(book.columns)
        if book.guessed:
            ((id, column),) = columns.items()
            has_others = any(not others.keys().isdisjoint(by_id) for by_id in marks.values())
            cells = (row for row, by_id in marks.items() if self._is_foreign(row, column, by_id.get(id)))
            if column in own.values() or (has_others and any(cells)):
                self.troubles.append(
                    f'"{book.rows[0][column]}" seems to be for other work, so it was not filled in. Add this '
                    "assignment in Canvas and export again, or name that column with --column."
                )
                columns = {}
        return {id: column for id, column in own.items() if column not in columns.values()} | columns

    def _scaled(self, row: int, column: int, score: float, most: float, *, exact: bool = False) -> float:
        """The score on the LMS's scale. Unless `exact`, a partial one never rounds to 0 or full marks."""
        theirs = sheet.number(self._book.maximum(row, column))
        scaled, full = (score * theirs / most, theirs) if theirs and most else (score, most)
        is_between = 1e-9 < score < most - 1e-9 and full >= 0.02
        return min(max(scaled, 0.01), full - 0.01) if is_between and not exact else scaled

    def _is_foreign(self, row: int, column: int, mark: UploadMark | None) -> bool:
        """Whether the cell holds a mark that this out folder never gave."""
        cell = self._book.rows[row][column].strip()
        if not mark or (value := sheet.number(cell)) is None:
            return bool(cell)
        # Moodle may show fewer decimals than it was given.
        decimals = 2 if self._canvas else min(2, len(cell.replace(",", ".").partition(".")[2]))
        had = ((mark.score, mark.most), *mark.earlier)
        ours = (
            self._scaled(row, column, score, most, exact=exact)
            for score, most in had
            if score is not None
            for exact in (False, True)
        )
        return all(abs(value - score) > 0.51 * 10**-decimals for score in ours)

    def put(self, student: Student, row: int, column: int, mark: UploadMark | None) -> None:
        held, title = self._rows[row][column].strip(), self._rows[0][column]
        most = self._book.maximum(row, column)
        where = f'{student.who} in "{title}"'
        if held.upper() == "EX" and not (mark and mark.excused):
            why = "Excused in Canvas, and left so. It counts in grades.csv until you give EX in overrides.csv"
            self._lists[why].append(where)
        if not mark or held.upper() == "EX":
            return
        new = "EX"
        if mark.score is not None and not mark.excused:
            new = sheet.points(self._scaled(row, column, mark.score, mark.most), 2)
            if not self._canvas and float(new) > (sheet.number(most) or float(new)):
                self._lists["Moodle takes no more than the maximum, which was filled in for"].append(where)
                new = sheet.points(sheet.number(most) or 0, 2)
            new = new.replace(".", ",") if "," in most else new
        same = new != "EX" and sheet.number(held) == sheet.number(new)
        foreign = not same and self._is_foreign(row, column, mark)
        if why := self._reason_to_keep(held, mark, foreign):
            self._lists[why].append(f"{where} ({held} there)" if held else where)
            return
        if foreign:
            self.troubles.append(f'{student.who}: {new} takes the place of {held} in "{title}".')
        if not same:
            self._rows[row][column] = new
            if held and not foreign:
                self._lists["An earlier upload is corrected for"].append(f"{where} ({held} to {new})")
        scaled = mark.most and sheet.number(most) not in (None, 0, mark.most)
        self._written[column].append(f"scaled to {most}" if scaled else f"out of {sheet.points(mark.most)}")
        if mark.penalised and not self._canvas and not self._policy_off:
            why = 'If the assignment has "Grade penalties" on, Moodle takes a second late penalty from'
            self._lists[why].append(student.who)
        if mark.comment and "feedback comments" in self._book.header and not self._canvas:
            self._comment(student, row, html.escape(sheet.text(mark.comment), quote=False))  # read as HTML

    def _comment(self, student: Student, row: int, comment: str) -> None:
        place = self._book.header.index("feedback comments")
        held = self._rows[row][place].strip()
        self._comments.add(_digest(student, comment))
        if not held or _digest(student, held) in self._comments:
            self._rows[row][place] = comment
        else:
            why = "The comment that was typed in Moodle was kept. Yours is on the feedback page, for"
            self._lists[why].append(student.who)

    def _reason_to_keep(self, held: str, mark: UploadMark, foreign: bool) -> str:
        lms = self._book.lms
        if held.upper() == "N/A":
            return "Canvas takes no mark where the work is not assigned to the student, or is still anonymous"
        if mark.excused and not self._canvas:
            return "A worksheet cannot excuse. In Moodle's gradebook, tick Excluded for"
        if mark.withheld:
            return mark.withheld
        if mark.score is None and not mark.excused:
            return "Left as it was, since there is no mark yet"
        if mark.missing and not mark.excused and held and sheet.number(held) != 0:
            return "The hand-in lacks the work, so the mark in the sheet was kept"
        if foreign and not mark.given:
            hint = " Has it taken a second late penalty?" if mark.penalised else ""
            return f"{lms} has another mark than the out folder.{hint} It was kept for"
        if mark.penalised and self._canvas and not self._policy_off and not mark.excused:
            return (
                "Late marks were held back, since Canvas may take a second penalty. Turn off the deduction "
                "for late submissions in its Gradebook Settings, add `lms_late_policy: off` to course.yaml, "
                "and run this again. Held back"
            )
        return ""

    def filled(self) -> Filled:
        titles = self._rows[0]
        said = [
            f'Filled in "{titles[column]}" for {plural(len(scales), "student")}, {mode(scales)} points.'
            for column, scales in sorted(self._written.items())
        ]
        said = [*(said or ["No mark was filled in."]), _CANVAS_FRESH if self._canvas else _MOODLE_AGAIN]
        lists = [f"{sentence}: {'; '.join(cells)}." for sentence, cells in self._lists.items()]
        # These are the separators that the importers take unasked.
        delimiter = ";" if self._canvas and self._book.sheet.delimiter == ";" else ","
        content = sheet.encode(self._rows, delimiter=delimiter, bom=self._book.sheet.bom)
        return Filled(content, said, lists + self.troubles)


def _digest(student: Student, comment: str) -> str:
    text = " ".join([student.id, *html.unescape(comment).split()])
    return blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()
