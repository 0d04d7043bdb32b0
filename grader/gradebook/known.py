"""The students of earlier runs, and how to know them again in this week's download and sheet."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import TypeVar

from grader.gradebook import sheet
from grader.gradebook.exported import Gradebook, words
from grader.submissions.download import Student

_Holder = TypeVar("_Holder")


class Known:
    def __init__(self, students: Iterable[Student], book: Gradebook | None = None) -> None:
        self.by_id = {student.id: student for student in students}
        self._book = book
        self._by_key: dict[str, list[Student]] = defaultdict(list)
        for student in self.by_id.values():
            for key in set(map(sheet.key, {student.id, student.name, student.email} - {""})):
                self._by_key[key].append(student)
        rows = {student: self.row_of(student) for student in self.by_id.values()} if book else {}
        self.by_row = sole_holders({student: row for student, row in rows.items() if not _is_blind(student)})

    def find(self, typed: str) -> list[Student]:
        """By an id, a name or an email address."""
        return [self.by_id[typed]] if typed in self.by_id else self._by_key.get(sheet.key(typed), [])

    def row_of(self, student: Student) -> int | None:
        book = self._book
        if not book:
            return None
        by_email = book.find(Student(id=student.email))
        if student.lms != "Moodle":
            return book.find(student) or by_email
        # Moodle numbers its participants anew for each assignment.
        namesakes = book.called(student.name)
        row = by_email or book.find(student) or (min(namesakes) if len(namesakes) == 1 else None)
        return None if row and _differ(student, book.people[row]) else row

    def candidates(self, student: Student, row: int | None) -> list[Student]:
        """Who a hand-in may be from. `row` is its row in the sheet."""
        same = self.by_id.get(student.id)
        if same and _is_blind(same) and row in self.by_row:  # Moodle has revealed who it was
            return [self.by_row[row]]
        if same and ((student.lms != "Moodle" and same.lms != "Moodle") or _is_participant(same, student)):
            return [same]
        if row in self.by_row:
            return [self.by_row[row]]
        if student.lms == "Moodle":
            if not row and len(words(student.name)) < 2:  # it may be some language's word for a participant
                return []
            others = (other for other in self.find(student.name) if not _differ(other, student))
            return [other for other in others if self.row_of(other) in (None, row)]
        alike = (other for other in self.find(student.id) if sheet.key(other.id) == sheet.key(student.id))
        return [other for other in alike if other.lms != "Moodle" or not student.lms]


def sole_holders(rows: Mapping[_Holder, int | None]) -> dict[int, _Holder]:
    """Each row that is one holder's alone."""
    held = Counter(rows.values())
    return {row: holder for holder, row in rows.items() if row and held[row] == 1}


def _is_participant(one: Student, other: Student) -> bool:
    """Whether two of the same Moodle number are one."""
    unnamed = any(not student.name or _is_blind(student) for student in (one, other))
    return not _differ(one, other) and (unnamed or words(one.name) == words(other.name))


def _is_blind(student: Student) -> bool:
    """Under blind marking, the name is `Participant 7`."""
    return student.lms == "Moodle" and student.name.endswith(student.id)


def _differ(one: Student, other: Student) -> bool:
    return bool(one.email and other.email) and sheet.key(one.email) != sheet.key(other.email)
