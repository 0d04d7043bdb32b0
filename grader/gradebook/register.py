"""The class list: who handed in, who they are in the gradebook, and what the teacher has said of them."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from grader.course.randomness import student_key
from grader.gradebook import sheet
from grader.gradebook.exported import Gradebook
from grader.gradebook.overrides import Override
from grader.gradebook.record import Intake, Record
from grader.report.result import Result
from grader.report.text import number, safe
from grader.submissions.download import Handin, Student, natural

_NOT_A_FILE_NAME = re.compile(r'(?i)[\x00-\x1f\x7f<>:"/\\|?*]|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))')


class Entry(Struct, kw_only=True):
    """One student's line in the register. It is filled in while the hand-ins are read."""

    student: Student
    page: str
    """The name of their feedback page."""
    person: int | None = None
    """Their row in the gradebook."""
    claimed: str = ""
    overrides: dict[str, Override] = {}
    intakes: dict[str, Intake] = {}
    flags: list[str] = []
    """Doubts about who this is, or which work is theirs. They are for the teacher alone."""

    @property
    def who(self) -> str:
        return safe(f"{self.student.name} ({self.student.id})" if self.student.name else self.student.id)


class Work(Struct, frozen=True, dict=True):
    """A graded task, with the teacher's word on it."""

    record: Record
    intake: Intake
    override: Override | None

    @property
    def overridden(self) -> bool:
        return self.override is not None and self.override.score is not None

    @cached_property
    def score(self) -> float | None:
        """None where the grader failed, since that must not pass for a zero."""
        return None if self.record.result.broken and not self.overridden else self.result(False).score

    @property
    def doubt(self) -> str:
        """Why it cannot be shown that the work keeps to `forbid`, if that is why it has no score."""
        said = self.record.result.diagnosis
        return (
            f"{said.message} Read it, and give a score in overrides.csv."
            if said and said.kind == "forbidden"
            else ""
        )

    @property
    def comment(self) -> str:
        return safe(self.override.comment) if self.override else ""

    @cached_property
    def notes(self) -> list[str]:
        notes = [self.intake.trouble] * bool(self.intake.trouble) + list(self.intake.notes)
        if self.overridden:
            notes.append(f"The teacher set this score; the checks gave {number(self.record.result.score)}.")
        return notes

    def result(self, reveal: bool) -> Result:
        result = self.record.shown(reveal)
        if self.override is None or self.override.score is None:
            return result
        return replace(result, score=self.override.score, passed=self.override.score >= result.max_score)


class Standing(Struct, frozen=True, dict=True):
    """All of one student's work."""

    entry: Entry
    works: tuple[Work, ...]
    uncounted: frozenset[str]
    """Exercises that are left out of the total, since a quiz counts them."""

    @property
    def counted(self) -> list[Work]:
        return [work for work in self.works if work.record.id not in self.uncounted]

    @cached_property
    def total(self) -> float | None:
        own = self.entry.overrides.get("")
        if own and own.score is not None:
            return own.score
        scores = [work.score for work in self.counted]
        return None if None in scores else round(sum(filter(None, scores)), 9)

    @cached_property
    def most(self) -> float:
        return round(sum(work.record.result.max_score for work in self.counted), 9)

    @property
    def passed(self) -> bool:
        return all(work.result(False).passed for work in self.counted)

    @property
    def comment(self) -> str:
        own = self.entry.overrides.get("")
        return safe(own.comment) if own else ""

    @property
    def comments(self) -> str:
        return " ".join(filter(None, [self.comment, *(work.comment for work in self.works)]))

    @cached_property
    def troubles(self) -> list[str]:
        """What the teacher should look into. One exercise left undone among several is just a zero."""
        found = list(self.entry.flags)
        nothing = all(work.intake.trouble and not work.intake.refused for work in self.works)
        for work in self.works:
            if work.score is None:
                why = work.intake.fault or work.doubt or "the exercise or the grader is at fault."
                found.append(f"{work.record.id} was not graded: {why}")
            elif (work.intake.refused or nothing) and not work.overridden:
                found.append(work.intake.trouble)
        return list(dict.fromkeys(found))

    @cached_property
    def notes(self) -> list[str]:
        troubles = self.troubles
        several = len(self.works) > 1
        return troubles + [
            f"{work.record.id}: {'missing.' if note == work.intake.trouble else note}" if several else note
            for work in self.works
            for note in work.notes
            if note not in troubles
        ]


class Register:
    def __init__(
        self, handins: Sequence[Handin], book: Gradebook | None, overrides: Iterable[Override]
    ) -> None:
        self.entries: dict[str, Entry] = {}
        self.handins = list(handins)
        self.remarks: list[str] = []
        self._book = book
        self._pages: set[str] = set()
        self._known: dict[object, list[Entry]] = defaultdict(list)
        for handed in handins:
            self._enter(handed.student, book.find(handed.student) if book else None)
        for override in overrides:
            self._apply(override)
        self.entries = dict(sorted(self.entries.items(), key=lambda item: natural(item[0])))

    def _enter(self, student: Student, person: int | None) -> Entry:
        if self._book and person:
            listed = self._book.people[person]
            student = replace(student, name=listed.name or student.name, late=listed.late or student.late)
        stem = _NOT_A_FILE_NAME.sub("_", student.id)
        system = sys.getfilesystemencoding()  # a zip's names may have letters that this system's files cannot
        stem = stem.encode(system, "replace")[:200].decode(system, "ignore").replace("?", "_")
        page, copy = f"{stem}.html", 1
        while page.casefold() in self._pages:  # Windows and macOS take `Ada` and `ada` for one name
            copy += 1
            page = f"{stem}~{copy}.html"
        self._pages.add(page.casefold())
        entry = self.entries[student.id] = Entry(student=student, page=page, person=person)
        for key in {sheet.key(student.id), sheet.key(student.name), person} - {"", None}:
            self._known[key].append(entry)
        return entry

    def _apply(self, override: Override) -> None:
        person = self._book.find(Student(id=override.student)) if self._book else None
        found = [self.entries[override.student]] if override.student in self.entries else []
        found = found or self._known.get(sheet.key(override.student)) or self._known.get(person, [])
        if not found and self._book and person and self._book.people[person].id not in self.entries:
            # Work that came by another way than the LMS.
            self.handins.append(Handin(self._book.people[person]))
            found = [self._enter(self._book.people[person], person)]
        if len(found) != 1:
            why = "could be several students; use the id" if found else "is nobody in this class"
            self.remarks.append(f"{override.place} was not applied: {override.student} {why}.")
        elif earlier := found[0].overrides.get(override.exercise):
            self.remarks.append(f"{override.place} was not applied: {earlier.place} is about the same work.")
        else:
            found[0].overrides[override.exercise] = override

    def flag_doubts(self, versions: bool) -> None:
        """Call this once every entry has the id that it claims."""
        if versions:
            ids = {id: student_key(entry.claimed or id) for id, entry in self.entries.items()}
            claims = {student_key(entry.claimed) for entry in self.entries.values()}
            for entry, others in self._sharing(ids):
                id = entry.claimed or entry.student.id
                if student_key(id) in claims:
                    entry.flags.append(f"The student id {id} is also claimed by {others}.")
        if self._book:
            self._match(self._book)

    def _match(self, book: Gradebook) -> None:
        for entry in self.entries.values():
            claims = book.find(Student(id=entry.claimed)) if entry.claimed else None
            if entry.claimed and claims is None:
                entry.flags.append(f"The student id {entry.claimed} in answers.yaml is not in the gradebook.")
            elif entry.claimed and entry.person not in (None, claims):
                entry.flags.append(f"The student id {entry.claimed} in answers.yaml is somebody else's.")
            if entry.person is None:
                way = "" if entry.student.lms else " Name it by an id in the student's row."
                entry.flags.append(f"No row of the gradebook matches this hand-in.{way}")
        people = {id: entry.person for id, entry in self.entries.items() if entry.person}
        for entry, others in self._sharing(people):
            entry.flags.append(f"The same row of the gradebook matches {others}, so it was left as it was.")
            entry.person = None
        matched = set(people.values())
        self.remarks += [
            f"{person.name} ({person.id}) is in the gradebook and has no hand-in; the row was left as it was."
            for row, person in book.people.items()
            if row not in matched
        ]

    def _sharing(self, keys: Mapping[str, object]) -> list[tuple[Entry, str]]:
        """Each entry whose key is not its alone, with a few of the others."""
        holders = defaultdict(list)
        for id, key in keys.items():
            holders[key].append(id)
        return [
            (self.entries[id], ", ".join([other for other in ids[:4] if other != id][:3]))
            for ids in holders.values()
            if len(ids) > 1
            for id in ids
        ]
