"""The work of an out folder that is marked by hand. Nothing here needs the course or changes the records."""

from collections.abc import Iterator
from contextlib import closing
from hashlib import blake2b
from pathlib import Path

from msgspec import Struct

from grader.errors import GradeError
from grader.gradebook import records, sheet
from grader.gradebook.history import Basis
from grader.gradebook.records import Notes, Reader
from grader.gradebook.roster import Roster
from grader.gradebook.scales import Scales
from grader.gradebook.student_index import StudentIndex
from grader.gradebook.work import Work
from grader.submissions.download import Student

Signature = tuple[int, ...]


def signature(path: Path) -> Signature:
    """A value that changes whenever the file does, even where Git or a shared drive replaces it."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def short_digest(*values: object) -> str:
    return blake2b(ascii(values).encode(), digest_size=6).hexdigest()


class StudentWork(Struct, frozen=True, kw_only=True, eq=False):
    """One student's work on one exercise, without the work itself."""

    student: Student
    handle: str
    """An id for the student in pages and addresses. It differs from exercise to exercise."""
    number: int
    """Their place in the order of enrolment, which a new student does not change."""
    stamps: tuple[str, ...]
    same: str
    alike: str
    basis: Basis

    @property
    def label(self) -> str:
        return f"Work {self.handle[:6]}"


class Classwork:
    """The records as they were when this was made. It may raise `records.Busy`."""

    def __init__(self, out: Path, patience: float = 5) -> None:
        self.out = out
        self.signature = signature(out / records.NAME)
        if not self.signature:
            raise GradeError(_no_records(out))
        with closing(Reader(out, patience=patience)) as reader:
            self._notes = notes = reader.stored_notes()
            self.topics = {id: topic for id, topic in notes.topics.items() if topic.rubric}
            self.entries = {
                id: {each.student.id: each for each in sorted(_entries(reader, notes, id), key=_handle)}
                for id in self.topics
            }
            """The work by exercise and student, in an order that tells nothing of their names."""
        self._known, self._roster = (
            StudentIndex(each.student for each in notes.people.values()),
            Roster(notes),
        )
        self.scales = Scales(notes.scales, notes.topics)
        self._ids = {sheet.key(id): id for id in notes.topics} | {id: id for id in notes.topics}

    def work(self, id: str, entry: StudentWork) -> Work:
        with closing(Reader(self.out)) as reader:
            if found := reader.work(entry.student.id, id):
                return found
        raise GradeError("This work has been removed from the out folder.")

    def student(self, typed: str) -> str:
        """The id of the student whom a row means. It raises `NotApplied` if there is not exactly one."""
        return self._roster.find(self._known.find, typed)

    def exercise(self, typed: str) -> str | None:
        """The id of the exercise that a row means, or None if nobody's work on it has been graded."""
        return self._ids.get(typed) or self._ids.get(sheet.key(typed))


def _handle(entry: StudentWork) -> str:
    return entry.handle


def _entries(reader: Reader, notes: Notes, id: str) -> Iterator[StudentWork]:
    """The work on one exercise, except what is missing, is held back or has a score that the teacher set."""
    for number, (student, person) in enumerate(notes.people.items()):
        work, basis = reader.work(student, id), reader.basis(student, id, Basis) or Basis()
        if work and work.needs_marking and not basis.override.sets:
            handle = short_digest(id, student)
            shown = work.record.for_markers  # without it, nothing says that two pieces of work are the same
            if work.intake.notes and (work.untouched or work.record.result.by_hand):
                shown = None  # the answer may be in a file that only a note names
            yield StudentWork(
                student=person.student,
                handle=handle,
                number=number,
                stamps=work.stamps,
                same=shown.same if shown else handle,
                alike=shown.alike if shown else handle,
                basis=basis,
            )


def _no_records(out: Path) -> str:
    if (out / "results.jsonl").exists():
        return f"{out} has no {records.NAME}. Run `grade batch --out {out}` once, or copy the whole folder."
    return f"{out} holds no graded work. Name the folder that `grade batch --out` has written."
