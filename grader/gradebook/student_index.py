"""Finds the students of earlier runs again, in a new download and in the LMS's sheet."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations
from typing import TypeVar

from msgspec.structs import replace

from grader.gradebook import sheet
from grader.gradebook.lms_sheet import LmsSheet, words
from grader.submissions.download import Student
from grader.submissions.lms import letters

_Holder = TypeVar("_Holder")


class StudentIndex:
    def __init__(self, students: Iterable[Student], book: LmsSheet | None = None) -> None:
        self.by_id = {student.id: student for student in students}
        self._book = book
        self._by_key: dict[str, list[Student]] = defaultdict(list)
        self._by_name: dict[tuple[str, ...], list[Student]] = defaultdict(list)
        for student in self.by_id.values():
            for key in set(map(sheet.key, {student.id, student.name, student.email, *student.also} - {""})):
                self._by_key[key].append(student)
            self._by_name[words(student.name)].append(student)
        rows = {student: self.row_of(student) for student in self.by_id.values()} if book else {}
        self.by_row = sole_holders({student: row for student, row in rows.items() if not is_blind(student)})

    def find(self, typed: str) -> list[Student]:
        """The students whom an id, a name or an email address can mean."""
        if typed in self.by_id:
            return [self.by_id[typed]]
        name = words(typed)
        return self._by_key.get(sheet.key(typed)) or (self._by_name.get(name, []) if name[1:] else [])

    def sharing_a_row(self) -> list[list[Student]]:
        """Each set of students who match the same row of the sheet. The best identified one comes first."""
        holders = defaultdict(list)
        for student in sorted(self.by_id.values(), key=lambda s: (is_blind(s), not s.name, not s.lms)):
            holders[self.row_of(student)].append(student)
        return [students for row, students in holders.items() if row and students[1:]]

    def row_of(self, student: Student) -> int | None:
        book = self._book
        if not book:
            return None
        by_email = book.find(Student(id=student.email))
        if student.lms != "Moodle" and (student.lms or book.lms != "Moodle"):
            ids = (id.removeprefix("Canvas:") for id in student.also if id.startswith("Canvas:"))
            others = (book.find(Student(id=id, lms="Canvas")) for id in ids)
            return book.find(student) or by_email or next(filter(None, others), None)
        # Moodle numbers its participants anew for each assignment.
        namesakes = book.called(student.name)
        row = by_email or book.find(student) or (min(namesakes) if len(namesakes) == 1 else None)
        return None if row and _differ(student, book.people[row]) else row

    def candidates(self, student: Student, row: int | None) -> list[Student]:
        """The known students whom a hand-in may be from. `row` is its row in the sheet."""
        same = self.by_id.get(student.id)
        if same and is_blind(same) and row in self.by_row:  # Moodle has revealed who it was
            return [self.by_row[row]]
        if same and ((student.lms != "Moodle" and same.lms != "Moodle") or _is_participant(same, student)):
            return [same]
        if row in self.by_row:
            return [self.by_row[row]]
        others = self.find(student.lms_id) if student.lms else []
        if others := [each for each in others if student.lms != "Moodle" or _is_participant(each, student)]:
            return others
        if student.lms == "Moodle":
            if not row and len(words(student.name)) < 2:  # it may be some language's word for a participant
                return []
            named = (other for other in self.find(student.name) if not _differ(other, student))
            return [other for other in named if self.row_of(other) in (None, row)]
        key, found = sheet.key(student.id), self.find(student.id)
        if student.lms:
            return [other for other in found if sheet.key(other.id) == key and other.lms != "Moodle"]
        # A folder may have any id of theirs, or a full name that nobody else in the sheet has.
        is_name = len(words(student.id)) > 1 and not (self._book and len(self._book.called(student.id)) > 1)
        return [
            other
            for other in found
            if (is_name or key in map(sheet.key, (other.id, other.email, *other.also)))
            and (not row or self.row_of(other) in (None, row))
        ]


def joined(student: Student, other: Student) -> Student:
    """`student`, with the ids, the name and the email address of `other` added."""
    known = (*student.also, *other.also, other.id, other.lms and other.lms_id, other.name, other.email)
    name = student.name if student.name and not is_blind(student) else other.name or student.name
    also = tuple(dict.fromkeys(filter(None, known)))
    return replace(
        student, name=name, lms=student.lms or other.lms, email=student.email or other.email, also=also
    )


def lookalikes(students: Iterable[Student]) -> Iterator[tuple[Student, Student]]:
    """Pairs of students with the same letters in their names, whom no LMS has told apart."""
    named = defaultdict(list)
    for student in students:
        named["".join(sorted(letters(student.name or student.id)))].append(student)
    for one, other in (pair for alike in named.values() for pair in combinations(alike[:10], 2)):
        apart = one.lms == other.lms and (one.lms not in ("", "Moodle") or not (one.name or other.name))
        if not apart and not _differ(one, other) and not is_blind(one):
            yield one, other


def sole_holders(rows: Mapping[_Holder, int | None]) -> dict[int, _Holder]:
    """By row, its holder. A row that has several holders is left out."""
    held = Counter(rows.values())
    return {row: holder for holder, row in rows.items() if row and held[row] == 1}


def _is_participant(one: Student, other: Student) -> bool:
    """Whether two students with the same Moodle participant number are the same person."""
    unnamed = any(not student.name or is_blind(student) for student in (one, other))
    return not _differ(one, other) and (unnamed or words(one.name) == words(other.name))


def is_blind(student: Student) -> bool:
    """Whether Moodle hides who this is. The name is then such as `Participant 7`."""
    return student.lms == "Moodle" and student.name.endswith(student.id)


def _differ(one: Student, other: Student) -> bool:
    return bool(one.email and other.email) and sheet.key(one.email) != sheet.key(other.email)
