"""Matches each hand-in to a student, in the LMS's sheet and among those whom the out folder knows."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Self

from msgspec import Struct
from msgspec.structs import replace

from grader.course.randomness import student_key
from grader.errors import GradeError
from grader.gradebook import groups as groups_file
from grader.gradebook import sheet
from grader.gradebook.lms_sheet import LmsSheet, words
from grader.gradebook.student_index import StudentIndex, is_blind, sole_holders
from grader.gradebook.task_record import Intake
from grader.submissions import download
from grader.submissions.download import Arrival, Handin, Student, natural
from grader.submissions.lms import Label, is_called, letters


class Registration(Struct, kw_only=True):
    """One student's line in the register. It is filled in while the hand-ins are read."""

    student: Student
    person: int | None = None
    """Their row in the LMS's sheet."""
    group: str = ""
    participant: str = ""
    """Their number in this Moodle assignment."""
    labels: tuple[Label, ...] = ()
    """What the LMS called the files or folders of the hand-in."""
    claimed: str = ""
    arrival: Arrival = Arrival()
    other_work: bool = False
    """The hand-in holds work that this run is not for."""
    intakes: dict[str, Intake] = {}
    flags: list[str] = []
    """Doubts about who this is, or which work is theirs. They are for the teacher alone."""
    version_flags: list[str] = []
    """Doubts about `claimed`. They matter only for work that has versions."""


class Register:
    """`entries` has everyone who handed in, under the id that they have for the whole term.

    `handins` has one for each of them: a group's is there once for each member.
    """

    def __init__(
        self,
        handins: Sequence[Handin],
        book: LmsSheet | None,
        known: Iterable[Student] = (),
        groups: Mapping[str, Sequence[Student]] | None = None,
    ) -> None:
        self.book = book
        self.remarks: list[str] = []
        self._known = StudentIndex(known, book)
        self._groups = groups or {}
        self._unlisted: list[str] = []
        """Canvas's groups whose members are not known."""
        self._from_lms = any(student.lms for student in self._known.by_id.values())
        self._strangers: list[str] = []
        self._check_worksheet(handins)
        found = [pair for handed in handins for pair in self._owners(handed)]
        self._namesakes = Counter(words(entry.student.name) for entry, _ in found)
        self._taken = {entry.student.id for entry, _ in found}
        self.entries: dict[str, Registration] = {}
        self.handins: list[Handin] = []
        # Own work comes before a group's, and an exact id before one that only resembles it.
        found.sort(key=lambda pair: (bool(pair[0].group), pair[0].student.id not in self._known.by_id))
        for entry, handed in found:
            self._enter(entry, handed)
        self.entries = dict(sorted(self.entries.items(), key=lambda item: natural(item[0])))
        self.handins.sort(key=lambda handed: natural(handed.student.id))
        if self._unlisted:
            self.remarks.append(
                f"These seem to be groups: {', '.join(self._unlisted)}. At the upload, Canvas gives the "
                f"mark to every member. To have them all in grades.csv, add {groups_file.NAME} beside it."
            )
        if self._strangers:
            self.remarks.append(
                f"Not known from your LMS, so each has a new row: {', '.join(self._strangers)}. "
                f"If one has a row already, join the two: --join {self._strangers[0]} ID."
            )
        self._present = StudentIndex(entry.student for entry in self.entries.values())
        self.by_row = {entry.person: entry.student for entry in self.entries.values() if entry.person}
        """By row of the LMS's sheet, the student whose hand-in matches it."""

    @classmethod
    def read(
        cls,
        path: Path,
        ids: Sequence[str],
        skip: Iterable[Path],
        book: LmsSheet | None,
        known: Iterable[Student] = (),
        groups: Path | None = None,
        other_ids: Sequence[str] = (),
        prose: bool = False,
    ) -> Self:
        """The register of a download. `ids`, `skip`, `other_ids` and `prose` are as for `download.read`."""
        known = list(known)
        listed = (*known, *(book.people.values() if book else ()))
        found = download.read(
            path, ids, skip, {s.id: s.name for s in listed if s.lms == "Canvas"}, other_ids, prose
        )
        register = cls(found.handins, book, known, groups_file.read(groups) if groups else None)
        register.remarks += [f"Passed over, as no student's: {name}" for name in found.passed_over]
        return register

    def _check_worksheet(self, handins: Sequence[Handin]) -> None:
        students = [handed.student for handed in handins if handed.student.lms == "Moodle"]
        book = self.book
        if (
            book
            and book.lms == "Moodle"
            and students
            and all(book.called(s.name) and not book.find(s) and not book.members(s.name) for s in students)
        ):
            raise GradeError(
                f"{book.path} is the worksheet of another assignment: it has these students under other "
                "participant numbers. Download the worksheet of the assignment that the hand-ins are for."
            )

    def _owners(self, handed: Handin) -> list[tuple[Registration, Handin]]:
        """An entry for the student, or for each member of the group."""
        group, members = handed.student.name or handed.student.id, self._members(handed.student)
        found = []
        for student in members or [handed.student]:
            entry = Registration(student=student, group=group if members else "", labels=handed.labels)
            attempts = handed.attempts
            entry.participant = student.id if student.lms == "Moodle" else ""
            if self.book and (row := self.book.find(student)):
                listed = self.book.people[row]
                if student.lms == "Canvas" and student.name and not is_called(student.name, listed.name):
                    self._unlisted.append(student.name)
                entry.person = row
                entry.student = replace(
                    student, name=listed.name or student.name, email=listed.email, also=listed.also
                )
                if student.lms in ("", "Moodle") and (arrival := self.book.arrival(row)):
                    entry.participant = listed.id
                    attempts = tuple(replace(attempt, arrival=arrival) for attempt in attempts)
            found.append((entry, replace(handed, attempts=attempts)))
        return found

    def _members(self, group: Student) -> list[Student]:
        """The members of the group. It is empty if the hand-in is one student's."""
        name = group.name or group.id
        if (
            self.book
            and group.lms == "Moodle"
            and not self.book.find(group)
            and (rows := self.book.members(name))
        ):
            return [self.book.people[row] for row in rows]
        members = [self._member(typed, group.lms) for typed in self._groups.get(letters(name), ())]
        # Canvas puts one member's id on a group's files.
        if members and group.lms == "Canvas" and group.id not in [member.id for member in members]:
            self.remarks.append(
                f"{groups_file.NAME} was not used for {name}: {group.id} is not a member there."
            )
            return []
        return members

    def _member(self, typed: Student, lms: str) -> Student:
        if self.book and (row := self.book.find(typed)):
            return self.book.people[row]
        known = self._known.find(typed.id)
        return known[0] if len(known) == 1 else replace(typed, lms=lms if lms == "Canvas" else "")

    def _enter(self, entry: Registration, handed: Handin) -> None:
        student = entry.student
        candidates = self._known.candidates(student, entry.person)
        by_name = (
            student.lms == "Moodle" and not entry.person and student.id not in [s.id for s in candidates]
        )
        known = candidates[0] if candidates else None
        if candidates[1:] or (known and by_name and self._namesakes[words(student.name)] > 1):
            known = None
            entry.flags.append(
                "This could be any of several students, so it has a new row in grades.csv. "
                "Pass the LMS's sheet with --gradebook every time, which tells them apart. "
                "To say whose it is, use --join."
            )
        if entry.group and (other := self.entries.get((known or student).id)):
            other.flags.append(f"They also have a part in the work of {entry.group}, which was not counted.")
            return
        if known and known.id in self.entries and not entry.person:
            entry.flags.append(f"This seems to be a second hand-in of {known.who}, and has a new row.")
        if known and known.id not in self.entries:
            is_alike = sheet.key(known.id) == sheet.key(student.id)
            is_theirs = student.id in (known.email, *known.also)
            if known.id != student.id and (is_alike or not (student.lms or entry.person or is_theirs)):
                entry.flags.append(f"The hand-in {student.id} was taken for that of {known.who}.")
            # A name from a sheet is better than one from a file's name.
            name = (student.name if entry.person or is_blind(known) else "") or known.name or student.name
            student = Student(
                id=known.id,
                name=name,
                lms=known.lms or student.lms,
                email=student.email or known.email,
                also=tuple(dict.fromkeys((*known.also, *student.also))),
            )
        elif student.id in self._known.by_id or student.id in self.entries:
            free = (id for n in count(2) if (id := f"{student.id}~{n}") not in self._known.by_id)
            student = replace(student, id=next(id for id in free if id not in self._taken))
            self._taken.add(student.id)
        elif not known and not student.lms and not entry.person and self._from_lms:
            self._strangers.append(student.id)
        entry.student = student
        self.entries[student.id] = entry
        self.handins.append(replace(handed, student=student))

    def note_groups(self, groups: dict[str, str]) -> None:
        """Update `groups`, which holds each student's group for one assignment."""
        for id, entry in self.entries.items():
            groups.pop(id, None)
            if entry.group:
                groups[id] = letters(entry.group)

    def lookup(self, typed: str) -> list[Student]:
        """Who an id, a name or an email address that the teacher typed can mean."""
        for index in (self._present, self._known):
            if typed in index.by_id:
                return [index.by_id[typed]]
        found = {s.id: s for index in (self._known, self._present) for s in index.find(typed)}
        row = self.book.find(Student(id=typed)) if self.book and not found else None
        if not self.book or not row:
            return list(found.values())
        if student := self.by_row.get(row) or self._known.by_row.get(row):
            return [student]
        listed = self.book.people[row]
        return [] if listed.id in self._known.by_id or listed.id in self.entries else [listed]

    def rows(self, students: Iterable[Student]) -> dict[Student, int]:
        """Each student's row in the LMS's sheet, unless another student matches that row too."""
        present, others = {}, {}
        for student in students:
            if entry := self.entries.get(student.id):
                present[student] = entry.person
            else:
                others[student] = self._known.row_of(student)
        return {student: row for row, student in (sole_holders(others) | sole_holders(present)).items()}

    def flag_doubts(self, versions: bool) -> None:
        """Flag students who may be mixed up with others. Call it once every `claimed` is filled in."""
        for entry, others in self._sharing({id: sheet.key(id) for id in self.entries}):
            entry.flags.append(f"This id differs only in how it is written from {others}. Is it one student?")
        if versions:
            ids = {id: student_key(entry.claimed or id) for id, entry in self.entries.items()}
            claims = {student_key(entry.claimed) for entry in self.entries.values()}
            for entry, others in self._sharing(ids, within_groups=False):
                id = entry.claimed or entry.student.id
                if student_key(id) in claims:
                    entry.version_flags.append(f"The student id {id} is also claimed by {others}.")
        if self.book:
            self._match(self.book)

    def _match(self, book: LmsSheet) -> None:
        rows = defaultdict(set)
        for id, entry in self.entries.items():
            rows[entry.group or (id,)].add(entry.person)
        for id, entry in self.entries.items():
            claims = book.find(Student(id=entry.claimed)) if entry.claimed else None
            if entry.claimed and claims is None:
                entry.version_flags.append(
                    f"The student id {entry.claimed} in answers.yaml is not in the gradebook."
                )
            elif entry.claimed and entry.person and claims not in rows[entry.group or (id,)]:
                entry.version_flags.append(
                    f"The student id {entry.claimed} in answers.yaml is somebody else's."
                )
            if entry.person is None:
                way = "" if entry.student.lms else " Name it by an id in the student's row."
                if id.startswith("anon_"):
                    way = " Canvas imports no marks while the assignment is anonymous."
                entry.flags.append(f"No row of the gradebook matches this hand-in.{way}")
        people = {id: entry.person for id, entry in self.entries.items() if entry.person}
        for entry, others in self._sharing(people):
            entry.flags.append(f"The same row of the gradebook matches {others}, so it was left as it was.")
            entry.person = None

    def _sharing(
        self, keys: Mapping[str, object], within_groups: bool = True
    ) -> list[tuple[Registration, str]]:
        """Each entry that shares its key with others, and a few of their ids."""
        holders = defaultdict(list)
        for id, key in keys.items():
            holders[key].append(id)
        return [
            (self.entries[id], ", ".join([other for other in ids[:4] if other != id][:3]))
            for ids in holders.values()
            if len(ids if within_groups else {self.entries[id].group or (id,) for id in ids}) > 1
            for id in ids
        ]
