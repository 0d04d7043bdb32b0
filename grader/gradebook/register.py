"""The class list: who handed in, and who they are in the gradebook."""

import re
import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from grader.course.randomness import student_key
from grader.gradebook import sheet
from grader.gradebook.exported import Gradebook
from grader.gradebook.record import Intake
from grader.report.text import safe
from grader.submissions.download import Arrival, Handin, Student

_NOT_A_FILE_NAME = re.compile(r'(?i)[\x00-\x1f\x7f<>:"/\\|?*]|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))')


class Entry(Struct, kw_only=True):
    """One student's line in the register. It is filled in while the hand-ins are read."""

    student: Student
    page: str
    """The name of their feedback page."""
    person: int | None = None
    """Their row in the gradebook."""
    claimed: str = ""
    arrival: Arrival = Arrival()
    intakes: dict[str, Intake] = {}
    flags: list[str] = []
    """Doubts about who this is, or which work is theirs. They are for the teacher alone."""

    @property
    def who(self) -> str:
        return safe(f"{self.student.name} ({self.student.id})" if self.student.name else self.student.id)


class Register:
    def __init__(self, handins: Sequence[Handin], book: Gradebook | None) -> None:
        self.entries: dict[str, Entry] = {}
        self.handins: list[Handin] = []
        self.remarks: list[str] = []
        self._book = book
        self._pages: set[str] = set()
        self._known: dict[object, list[Entry]] = defaultdict(list)
        for handed in handins:
            person = book.find(handed.student) if book else None
            self._enter(handed.student, person)
            arrival = book.arrivals.get(person) if book and person else None
            self.handins.append(replace(handed, arrival=arrival or handed.arrival))

    def _enter(self, student: Student, person: int | None) -> Entry:
        if self._book and person:
            listed = self._book.people[person]
            student = replace(student, name=listed.name or student.name)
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

    def lookup(self, typed: str) -> list[Entry]:
        """Who a typed id or name can mean. Someone who is in the gradebook alone gets an entry."""
        person = self._book.find(Student(id=typed)) if self._book else None
        found = [self.entries[typed]] if typed in self.entries else []
        found = found or self._known.get(sheet.key(typed)) or self._known.get(person, [])
        if not found and self._book and person and self._book.people[person].id not in self.entries:
            found = [self._enter(self._book.people[person], person)]
        return found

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
