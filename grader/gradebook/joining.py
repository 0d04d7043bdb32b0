"""Joins two rows of the out folder that belong to one student."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from shlex import quote
from typing import Any

from msgspec.structs import replace

from grader.errors import GradeError
from grader.gradebook import student_index, work
from grader.gradebook.history import History
from grader.gradebook.lms_sheet import LmsSheet
from grader.gradebook.records import Records
from grader.gradebook.roster import Roster
from grader.submissions.download import Student

_LONG_AGO = datetime.min.replace(tzinfo=UTC)


class Joiner:
    def __init__(self, out: Path, records: Records, roster: Roster, history: History) -> None:
        self._out, self._records, self._roster, self._history = out, records, roster, history
        self._doubtful: list[tuple[Student, Student]] = []
        self.said: list[str] = []
        self.pages: list[Path] = []
        """The feedback pages of the rows that are gone. Remove them once the records are committed."""

    def join(self, names: Iterable[tuple[str, str]], book: LmsSheet | None) -> None:
        """Join the pairs in `names`, and any two with one row in the LMS's sheet and no rival work."""
        for pair in names:
            student, into = map(self._named, pair)
            if student != into:
                self._join(student, into)
        for first, *others in (
            student_index.StudentIndex(self._roster.students, book).sharing_a_row() if book else ()
        ):
            for other in others:
                if self._are_rivals(first, other):
                    self._doubtful.append((other, first))
                else:
                    self._join(other, self._records.notes.people[first.id].student)

    def doubts(self) -> Iterator[str]:
        """A warning for each pair of rows that may belong to one student."""
        students, seals = self._roster.students, self._records.seals.values()
        alike = [
            (one, other)
            for one, other in student_index.lookalikes(students)
            if not any(one.id in each and other.id in each for each in seals)
        ]
        for one, other in {frozenset((a.id, b.id)): (a, b) for a, b in (*alike, *self._doubtful)}.values():
            remedy = f"--join {quote(one.id)} {quote(other.id)}"
            yield f"{one.who} and {other.who} may be one student. If so, add {remedy}."
        nameless = [each.id for each in students if each.id.isdecimal() and not each.name and not each.lms]
        if nameless and any(each.lms == "Moodle" for each in students):
            yield (
                "These rows have only a number, and Moodle numbers each assignment anew: "
                f"{', '.join(nameless)}. To join them to their students, give that assignment's worksheet "
                "with --gradebook and no hand-ins, or use --join NUMBER ID."
            )

    def _named(self, name: str) -> Student:
        found = student_index.StudentIndex(self._roster.students).find(name)
        if len(found) != 1:
            why = "could mean more than one" if found else "is no"
            raise GradeError(f"--join: {name} {why} student in {self._out}.")
        return found[0]

    def _are_rivals(self, student: Student, other: Student) -> bool:
        """Whether they have handed in different work for one id, as two people do."""
        pairs = ([self._records.work(each.id, id) for each in (student, other)] for id in self._records.seals)
        return any(
            a and b and a.counts and b.counts and (not a.digest or a.digest != b.digest) for a, b in pairs
        )

    def _join(self, student: Student, into: Student) -> None:
        records, notes = self._records, self._records.notes
        for id in notes.topics:
            works = [(found, each) for each in (student, into) if (found := records.work(each.id, id))]
            if not works:
                continue
            if (student.id + into.id).isdecimal():  # only its row told the Moodle number of work taken over
                works = [
                    (w if w.digest or w.participant else replace(w, participant=s.id), s) for w, s in works
                ]
            (kept, whose), *later = sorted(works, key=lambda pair: pair[0].seen or _LONG_AGO)
            for new, _ in later:
                kept = work.kept(kept, new, self._history.typed_time(whose, id))
            records.keep(replace(kept, record=replace(kept.record, student=into.id)))
            records.drop(student.id, id)
        self._history.join(student, into, [*notes.topics, *notes.assignments])
        tables: list[dict[str, Any]] = [*notes.scopes.values(), *notes.groups.values()]
        for by_student in tables:
            if student.id in by_student:
                by_student.setdefault(into.id, by_student.pop(student.id))
        self._roster.enrol(student_index.joined(into, student))
        self.said.append(f"{student.who} is now in the row of {into.who}.")
        self.pages.append(Path(notes.people.pop(student.id).page_in(self._out)))
