"""Grades a class: reads the hand-ins, grades what has changed, and writes the out folder."""

import os
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

import msgspec

from grader.batch import fingerprint, out, pool
from grader.batch.journal import Journal
from grader.batch.plan import Planner
from grader.batch.task import Job, Task
from grader.batch.worker import lost
from grader.course import needed
from grader.course.course import ELSEWHERE, Course
from grader.course.problems import SpecError
from grader.errors import GradeError
from grader.gradebook import outputs, overrides, sheet
from grader.gradebook.class_report import ClassReport, confinement
from grader.gradebook.exported import Gradebook, Mark
from grader.gradebook.record import Record
from grader.gradebook.register import Entry, Register, Standing, Work
from grader.report.result import Result
from grader.submissions import download

Runner = Callable[[Job, Iterator[bytes]], Generator[bytes | pool.Failure, None, None]]
"""Runs encoded tasks, here or on a cluster."""


class Request(msgspec.Struct, frozen=True, kw_only=True):
    handins: Path
    out: Path
    ids: tuple[str, ...] = ()
    gradebook: Path | None = None
    column: str | None = None
    overrides: Path | None = None
    diagnose: bool = False
    reveal: bool = False
    unconfined: bool = False


class Summary(msgspec.Struct, kw_only=True):
    totals: list[tuple[str, float | None, float]] = []
    """Each student, their score and the most that they could have had."""
    passed: Counter[str] = msgspec.field(default_factory=Counter)
    moved: list[tuple[str, str, float, float]] = []
    troubles: list[str] = []
    faults: list[str] = []
    """Why some work has no grade. These may quote hidden checks."""
    remarks: list[str] = []
    """What was written, and where."""


class Batch:
    """Use it as a context manager, and call `plan`, `grade` and `finish` in turn."""

    def __init__(self, course: Course, request: Request) -> None:
        if course.released:
            raise GradeError(
                f"{course.root} is the students' copy, which has no hidden checks or keys. "
                "Name the teacher's course with --course."
            )
        if request.handins.resolve() == request.out.resolve():
            raise GradeError("--out is the hand-ins' own folder. Name another one for the results.")
        self._course = course
        self._request = request
        self.titles, self.unloadable = _titles(course, request.ids)
        self._uncounted = frozenset(() if request.ids else needed.within_quizzes(course, self.titles))
        self._planner = Planner(course, list(self.titles))
        self._book = Gradebook(request.gradebook, self.titles, request.column) if request.gradebook else None
        self._overrides = request.overrides or request.out / overrides.NAME
        self._private = tuple(p.resolve() for p in (request.out, request.gradebook, request.overrides) if p)
        found = download.read(request.handins, list(self.titles), self._private)
        self.register = Register(found.handins, self._book, self._read_overrides())
        self.register.remarks += [f"Passed over, as no student's: {name}" for name in found.passed_over]
        self._keys: dict[tuple[str, str], str] = {}
        self._paged: set[str] = set()
        self._open = ExitStack()

    def __enter__(self) -> "Batch":
        (self._request.out / "feedback").mkdir(parents=True, exist_ok=True)
        self._journal = self._open.enter_context(Journal(self._request.out))
        return self

    def __exit__(self, *error: object) -> None:
        self._open.__exit__(*error)  # type: ignore[arg-type]

    def _read_overrides(self) -> list[overrides.Override]:
        if not self._request.overrides and not self._overrides.exists():
            return []
        known = [*(entry.id for entry in self._course.contents() if entry.kind != "lesson"), *self.titles]
        points = {id: _points(self._course, id) for id in self.titles}
        total = sum(points[id] for id in points if id not in self._uncounted)
        return overrides.read(self._overrides, points, total, {sheet.key(id): id for id in known})

    def plan(self) -> int:
        """Queue what has to be graded, an exercise at a time, and say how many tasks that is."""
        marks = {id: fingerprint.of_exercise(self._course, id).encode() for id in self.titles}
        for handed in self.register.handins:
            entry = self.register.entries[handed.student.id]
            planned = self._planner.plan(handed)
            entry.claimed = planned.claimed
            if planned.unplaced:
                entry.flags.append(
                    f"Not graded, as its name fits no exercise: {', '.join(planned.unplaced[:4])}."
                )
            for turn, (task, intake) in enumerate(planned.tasks):
                entry.intakes[task.id] = intake
                encoded = msgspec.msgpack.encode(task)
                key = fingerprint.digest(marks[task.id], encoded)
                if not self._stands(self._journal.record(task.student, task.id, key)):
                    self._keys[task.student, task.id] = key
                    self._journal.queue(turn, encoded)
        entries = self.register.entries.values()
        intakes = (intake for entry in entries for intake in entry.intakes.values())
        if self._course.bundled and not self._request.ids and all(intake.trouble for intake in intakes):
            raise GradeError(
                f"No hand-in holds work for `{self._course.title}`, so nothing was graded.\n{ELSEWHERE}"
            )
        self.register.handins.clear()  # and with them the open zip
        self.register.flag_doubts(bool(self._planner.personal))
        return len(self._keys)

    def _stands(self, record: Record | None) -> bool:
        if record is None or record.result.broken:
            return False
        confined = record.guards is None or record.guards.complete
        diagnosed = record.result.passed or record.diagnosed == self._request.diagnose
        return diagnosed and (confined or self._request.unconfined)

    def grade(self, run: Runner) -> Iterator[None]:
        """Yields after each task, whose result is by then in the journal and in results.jsonl."""
        request = self._request
        job = Job(
            course=self._course.root,
            secrets=(request.handins.resolve(), *self._private),
            diagnose=request.diagnose,
            unconfined=request.unconfined,
        )
        left = Counter(student for student, _ in self._keys)
        with ExitStack() as stack:
            lines = None
            for outcome in stack.enter_context(closing(run(job, self._journal.waiting()))):
                if lines is None:  # not before, so that a refusal leaves the last run's file alone
                    lines = stack.enter_context((request.out / "results.jsonl").open("wb"))
                    lines.writelines(self._standing_lines())
                record = self._keep(outcome)
                entry = self.register.entries[record.student]
                lines.write(outputs.result_line(entry, _work(entry, record), request.reveal))
                lines.flush()
                left[record.student] -= 1
                if not left[record.student]:
                    self._write_page(self._standing(entry))
                yield

    def _standing_lines(self) -> Iterator[bytes]:
        for student, entry in self.register.entries.items():
            for id in self.titles:
                if (student, id) not in self._keys and (record := self._journal.record(student, id)):
                    yield outputs.result_line(entry, _work(entry, record), self._request.reveal)

    def _keep(self, outcome: bytes | pool.Failure) -> Record:
        if isinstance(outcome, pool.Failure):
            task = msgspec.msgpack.decode(outcome.task, type=Task)
            outcome = msgspec.msgpack.encode(lost(self._course, task, outcome.reason))
        record = msgspec.msgpack.decode(outcome, type=Record)
        self._journal.keep(record, outcome, self._keys[record.student, record.id])
        return record

    def _standing(self, entry: Entry) -> Standing:
        records = [self._journal.record(entry.student.id, id) for id in self.titles]
        return Standing(entry, tuple(_work(entry, record) for record in records if record), self._uncounted)

    def _write_page(self, standing: Standing) -> None:
        page = outputs.feedback(self._course, standing, self._request.reveal)
        (self._request.out / "feedback" / standing.entry.page).write_bytes(page)
        self._paged.add(standing.entry.page)

    def finish(self) -> Summary:
        """Write everything in the register's order, so that nothing shows which process graded what."""
        folder = self._request.out
        summary = Summary()
        overview = ClassReport(self._course, self.titles)
        grades = [outputs.grades_header(list(self.titles))]
        marks: dict[int, Mark] = {}
        before = self._journal.reported()
        scores: dict[tuple[str, str], float] = {}
        for name in self._journal.replace_pages(entry.page for entry in self.register.entries.values()):
            (folder / "feedback" / name).unlink(missing_ok=True)
            self._paged = {page for page in self._paged if page.casefold() != name.casefold()}
        with out.replacing(folder / "results.jsonl") as lines:
            for student, entry in self.register.entries.items():
                standing = self._standing(entry)
                if entry.page not in self._paged:
                    self._write_page(standing)
                lines.writelines(
                    outputs.result_line(entry, work, self._request.reveal) for work in standing.works
                )
                grades.append(outputs.grades_row(standing))
                overview.add(standing)
                _summarise(summary, standing)
                scores |= {(student, w.record.id): w.score for w in standing.works if w.score is not None}
                if entry.person:
                    marks[entry.person] = _mark(standing)
        with out.replacing(folder / "report.html") as report:
            report.write(overview.page([*self.unloadable, *self.register.remarks]))
        self._write_sheet("grades.csv", sheet.encode(grades), summary)
        if self._book and self.unloadable:
            summary.remarks.append("The gradebook was not filled in, since part of the work has no grade.")
        elif self._book:
            content, said = self._book.filled(marks)
            path = self._write_sheet("gradebook.csv", content, summary)
            said.append(f"Upload {path}: {len(marks)} of its students matched.")
            if lacking := sum(len(mark.scores) <= len(self.titles) for mark in marks.values()):
                said.append(f"For {lacking} of them, some work has no grade, so check their cells first.")
            summary.remarks.append(" ".join(said))
        if not self._overrides.exists():
            self._overrides.write_bytes(sheet.encode([overrides.COLUMNS]))
        summary.troubles += self.register.remarks
        summary.moved = [
            (self.register.entries[student].who, id, before[student, id], score)
            for (student, id), score in scores.items()
            if before.get((student, id), score) != score
        ]
        self._journal.report(scores)
        return summary

    def _write_sheet(self, name: str, content: bytes, summary: Summary) -> Path:
        wanted = self._request.out / name
        if self._book and wanted.resolve() == self._book.path.resolve():
            wanted = wanted.with_suffix(".new.csv")
        path = out.write_unless_edited(wanted, content, self._journal)
        if path != wanted:
            summary.remarks.append(
                f"{wanted} was edited by hand, or is open, so it was kept. The new scores are in {path}. "
                f"Your own scores and comments survive every run in {self._overrides}."
            )
        return path

    def paths(self) -> dict[tuple[str, str], Path]:
        """Where the graded files are on disk, for hand-ins that are plain folders or loose files."""
        found = {}
        for student, entry in self.register.entries.items():
            for id, intake in entry.intakes.items():
                places = (f"{student}/{intake.source}", f"{student}{Path(intake.source or '').suffix}")
                for path in (self._request.handins / place for place in places):
                    if intake.source and os.path.isfile(path):
                        found[student, id] = path
        return found

    def __iter__(self) -> Iterator[Result]:
        """The results as they are handed back, read from the journal each time."""
        for entry in self.register.entries.values():
            yield from (work.result(self._request.reveal) for work in self._standing(entry).works)


def _work(entry: Entry, record: Record) -> Work:
    return Work(record, entry.intakes[record.id], entry.overrides.get(record.id))


def _mark(standing: Standing) -> Mark:
    scores = {work.record.id: (work.score, work.record.result.max_score) for work in standing.works}
    scores[""] = (standing.total, standing.most)
    return Mark({id: (s, most) for id, (s, most) in scores.items() if s is not None}, standing.comments)


def _summarise(summary: Summary, standing: Standing) -> None:
    who = standing.entry.who
    summary.totals.append((who, standing.total, standing.most))
    summary.troubles += [f"{who}: {trouble}" for trouble in standing.troubles]
    for work in standing.works:
        summary.passed[work.record.id] += work.result(False).passed
        guards = work.record.guards
        if guards and not guards.complete and confinement(guards) not in summary.remarks:
            summary.remarks.append(confinement(guards))
        if work.score is None and (problem := work.record.shown(True).first_problem):
            summary.faults.append(f"{work.record.id}: {problem.message}")


def _titles(course: Course, ids: Sequence[str]) -> tuple[dict[str, str], list[str]]:
    """What can be graded, with its title, and what is wrong with the rest."""
    titles, problems = {}, []
    for id in ids or [entry.id for entry in course.order() if entry.kind != "lesson"]:
        try:
            titles[id] = (course.quiz(id) if course.lookup(id) == "quiz" else course.exercise(id)).title
        except SpecError as error:
            problems.append(f"{id} was not graded.\n{error}")
    if not titles:
        raise GradeError("\n".join(problems) or f"The course in {course.root} has nothing to grade.")
    return titles, problems


def _points(course: Course, id: str) -> float:
    if course.lookup(id) == "quiz":
        return sum(question.points for question in course.quiz(id).questions)
    return course.exercise(id).points
