"""An out folder, open for one run: its records, the teacher's files, and the gradebook that follows."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime
from functools import partial
from os.path import relpath
from pathlib import Path

from grader.batch import out
from grader.batch.journal import Journal
from grader.batch.publish import Publisher
from grader.batch.takeover import TakenOver, clear_up, keep_scores, take_over
from grader.course.course import Course
from grader.errors import GradeError
from grader.gradebook.history import History
from grader.gradebook.inputs import OVERRIDES, Inputs
from grader.gradebook.joining import Joiner
from grader.gradebook.records import Records, unwritable
from grader.gradebook.roster import Roster
from grader.gradebook.scheme import Scheme, Topic
from grader.gradebook.table import Table
from grader.submissions.download import Student

Lookup = Callable[[str], list[Student]]


class Term:
    """Call `read`, put any new work in the records, and call `work_out`."""

    def __init__(self, course: Course, folder: Path, journal: Journal, records: Records) -> None:
        self.course, self.folder, self.journal, self.records = course, folder, journal, records
        dues = (assignment.due for assignment in course.assignments.values() if assignment.due)
        self.now = datetime.now(UTC)
        self.zone = next((due.tzinfo for due in dues), None)
        self.history = History(records, self.now.astimezone(self.zone))
        self._taken = take_over(folder, journal, records, self.history) if records.is_new else TakenOver()
        if records.is_new and not records.notes.people:
            records.commit()  # or the lines of a run that is cut short would be taken over by the next
        self.roster = Roster(records.notes)
        self.joiner = Joiner(folder, records, self.roster, self.history)

    def forget(self, name: str, lookup: Lookup) -> None:
        """Remove a student's work, or everybody's work on an id. The history keeps what the marks were."""
        notes, scheme = self.records.notes, Scheme(self.course, self.records.notes.topics)
        students = [each for each in lookup(name) if each.id in notes.people]
        is_work = name in scheme.units or name in notes.topics
        if len(students) + is_work != 1:
            why = "could mean more than one" if students else "is no"
            raise GradeError(f"--forget: {name} {why} student or work in {self.folder}.")
        ids = scheme.unit(name).columns if is_work else scheme.columns
        for id in ids:
            for student in students or self.roster.students:
                self.records.drop(student.id, id)
                self.history.remove(student, id, "--forget")
            if is_work:
                notes.topics.pop(id, None)

    def read(self, topics: Iterable[Topic], asked: Sequence[str], lookup: Lookup, named: Path | None) -> None:
        """Read the teacher's files, for a run that grades `topics`. `named` is its own file of overrides."""
        notes = self.records.notes
        present = {entry.id for entry in self.course.contents()}
        if notes.topics and present.isdisjoint(id.partition(".")[0] for id in notes.topics):
            raise GradeError(
                f"{self.folder} holds marks for {', '.join(list(notes.topics)[:3])}, which the course in "
                f"{self.course.root} does not have. Name that course with --course, or name a new out folder."
            )
        before = dict(notes.topics)
        notes.topics |= {topic.id: topic for topic in topics}
        self.scheme = Scheme(self.course, notes.topics)
        notes.topics = dict(self.scheme.graded)
        for id in (id for id in notes.assignments if id not in self.scheme.units):
            for student in self.roster.students:
                self.history.remove(student, id, "changed course")
            notes.revision = ""  # what was cached of it must not come back without its history
        notes.assignments = [id for id, unit in self.scheme.units.items() if unit.is_assignment]
        if named and named.resolve() != (self.folder / OVERRIDES).resolve():
            name = _path_from(self.folder, named)
            notes.outside.pop(name, None)
            notes.outside[name] = Table(str(named))
        find = partial(self.roster.find, lookup)
        read = partial(Inputs, self.folder, self.scheme, notes, find, asked, self._taken.ids, before)
        self.inputs = read()
        if self._taken.remarks:
            if keep_scores(self.folder, self._taken, self.inputs.decided):
                self.inputs = read()
            self.records.commit()  # before any grading replaces what the journal had
            clear_up(self.folder, self.journal)

    @property
    def remarks(self) -> list[str]:
        return [*self._taken.remarks, *filter(None, [" ".join(self.joiner.said)])]

    def work_out(self) -> Publisher:
        for (student, _), decisions in self.inputs.decisions.items():
            self.history.presume(student, decisions)
        publisher = Publisher(self.folder, self.records, self.journal, self.scheme, self.inputs, self.history)
        publisher.work_out()
        for page in self.joiner.pages:
            page.unlink(missing_ok=True)
        return publisher


@contextmanager
def opened(course: Course, folder: Path) -> Iterator[Term]:
    """Open an out folder, which only one run at a time can do. It may raise `journal.Damaged`."""
    try:
        (folder / "feedback").mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            journal = stack.enter_context(Journal(folder))
            journal.lock()
            yield Term(course, folder, journal, stack.enter_context(closing(Records(folder))))
    except OSError as error:
        if error.errno in out.DISK_FULL:
            raise unwritable(folder, error.strerror) from error
        raise


def _path_from(folder: Path, path: Path) -> str:
    """The path relative to the out folder, so that the two can be moved together."""
    start, end = folder.resolve(), path.resolve()
    return Path(relpath(end, start)).as_posix() if start.drive == end.drive else str(end)
