"""Grades a class: reads the hand-ins, grades what has changed, and writes the out folder."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Protocol

import msgspec

from grader.api import Task, lost
from grader.batch import fingerprint, out, pool
from grader.batch.journal import Journal, unwritable
from grader.batch.plan import Planner
from grader.batch.worker import Job
from grader.course import needed
from grader.course.course import ELSEWHERE, Course
from grader.course.problems import SpecError
from grader.errors import GradeError
from grader.gradebook import exported, feedback_zip, filling, groups, outputs, overrides, sheet
from grader.gradebook.class_report import ClassReport, confinement
from grader.gradebook.filling import Mark
from grader.gradebook.record import Record
from grader.gradebook.register import Entry, Register
from grader.gradebook.standing import Standing, Work
from grader.report.result import Result
from grader.submissions import download


class Runner(Protocol):
    """Runs encoded tasks, here or on a cluster."""

    def libraries(self) -> set[str]:
        """The fingerprints of its machines' libraries."""

    def run(self, job: Job, files: list[Path], tasks: Iterator[bytes]) -> pool.Outcomes:
        """Each task's outcome as it comes, given the course's files. Closing the iterator stops the work."""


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
    totals: list[tuple[str, float | None, float, bool]] = []
    """Each student, their score, the most that they could have had, and whether they passed everything."""
    passed: Counter[str] = msgspec.field(default_factory=Counter)
    moved: list[tuple[str, str, float, float]] = []
    troubles: list[str] = []
    faults: list[str] = []
    """Why some work has no grade. These may quote hidden checks."""
    remarks: list[str] = []
    """What was written, and where."""


class Batch:
    """Use it as a context manager, and call `plan`, `grade` and `finish` in turn. It may raise `Damaged`."""

    def __init__(self, course: Course, request: Request, runner: Runner) -> None:
        if course.released:
            raise GradeError(
                f"{course.root} is the students' copy, which has no hidden checks or keys. "
                "Name the teacher's course with --course."
            )
        if request.handins.resolve() == request.out.resolve():
            raise GradeError("--out is the hand-ins' own folder. Name another one for the results.")
        self._course = course
        self._request = request
        self._runner = runner
        self.titles, self.unloadable = _titles(course, request.ids)
        self._uncounted = frozenset(() if request.ids else needed.within_quizzes(course, self.titles))
        self._planner = Planner(course, list(self.titles))
        self._book = (
            exported.read(request.gradebook, self.titles, request.column) if request.gradebook else None
        )
        self._overrides = request.overrides or request.out / overrides.NAME
        self._private = tuple(p.resolve() for p in (request.out, request.gradebook, request.overrides) if p)
        self.register = Register.read(
            request.handins, list(self.titles), self._private, self._book, (), request.out / groups.NAME
        )
        self._applied = overrides.by_student(self._read_overrides(), self.register)
        handed = {handed.student.id for handed in self.register.handins}
        entries = sorted(self.register.entries.items(), key=lambda item: download.natural(item[0]))
        self.register.entries = dict(entries)
        # An override may be for work that came by another way than the LMS.
        self.register.handins += [download.Handin(entry.student) for id, entry in entries if id not in handed]
        self._queued: dict[tuple[str, str], str] = {}
        self._keys: dict[tuple[str, str], str] = {}
        """For each result that this run has found or made, its key in the journal."""
        self._paged: set[str] = set()
        self._journal = Journal(request.out)

    def __enter__(self) -> "Batch":
        (self._request.out / "feedback").mkdir(parents=True, exist_ok=True)
        self._journal.__enter__()
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        self._journal.__exit__(kind, error, trace)
        if isinstance(error, OSError) and error.errno in out.DISK_FULL:
            raise unwritable(self._request.out, error.strerror) from error

    def _read_overrides(self) -> list[overrides.Override]:
        if not self._request.overrides and not self._overrides.exists():
            return []
        known = [*(entry.id for entry in self._course.contents() if entry.kind != "lesson"), *self.titles]
        points = {id: _points(self._course, id) for id in self.titles}
        total = sum(points[id] for id in points if id not in self._uncounted)
        return overrides.read(self._overrides, points, total, {sheet.key(id): id for id in known})

    def plan(self) -> int:
        """Queue what has to be graded, an exercise at a time, and say how many tasks that is."""
        self._journal.lock()
        self._manifest = out.Manifest.read(self._request.out, self._journal)
        libraries = self._runner.libraries()
        marks = {id: fingerprint.of_exercise(self._course, id).encode() for id in self.titles}
        for handed in self.register.handins:
            entry = self.register.entries[handed.student.id]
            planned = self._planner.plan(handed)
            entry.claimed, entry.arrival = planned.claimed, planned.arrival
            entry.flags += planned.flags
            for turn, (task, intake) in enumerate(planned.tasks):
                entry.intakes[task.id] = intake
                encoded = msgspec.msgpack.encode(task)
                key = fingerprint.digest(marks[task.id], encoded)
                found = self._journal.find(task.student, task.id, [key + each for each in libraries])
                if found and self._stands(found[1]):
                    self._keys[task.student, task.id] = found[0]
                else:
                    self._queued[task.student, task.id] = key
                    self._journal.queue(turn, encoded)
        entries = self.register.entries.values()
        intakes = (intake for entry in entries for intake in entry.intakes.values())
        if self._course.bundled and not self._request.ids and all(intake.trouble for intake in intakes):
            raise GradeError(
                f"No hand-in holds work for `{self._course.title}`, so nothing was graded.\n{ELSEWHERE}"
            )
        self.register.handins.clear()  # and with them the open zip
        self.register.flag_doubts(bool(self._planner.personal))
        return len(self._queued)

    def _stands(self, record: Record) -> bool:
        confined = record.guards is None or record.guards.complete
        diagnosed = record.result.passed or record.diagnosed == self._request.diagnose
        return not record.result.broken and diagnosed and (confined or self._request.unconfined)

    def grade(self) -> Iterator[None]:
        """Yields after each task, whose result is by then in the journal and in results.jsonl."""
        request = self._request
        job = Job(
            course=self._course.root,
            secrets=(request.handins.resolve(), *self._private),
            diagnose=request.diagnose,
            unconfined=request.unconfined,
        )
        left = Counter(student for student, _ in self._queued)
        files = needed.files(self._course, self.titles)
        with closing(self._runner.run(job, files, self._journal.waiting())) as outcomes:
            for done, outcome in enumerate(outcomes):
                record = self._keep(outcome)
                entry = self.register.entries[record.student]
                if done:
                    line = outputs.result_line(entry, self._work(entry, record), request.reveal)
                    out.append(request.out / "results.jsonl", line)
                else:  # not before, so that a refusal leaves the last run's file alone
                    with out.replacing(request.out / "results.jsonl") as lines:
                        for other in self.register.entries.values():
                            lines.writelines(self._lines(self._standing(other)))
                left[record.student] -= 1
                if not left[record.student]:
                    self._write_page(self._standing(entry))
                yield

    def _lines(self, standing: Standing) -> Iterator[bytes]:
        return (outputs.result_line(standing.entry, work, self._request.reveal) for work in standing.works)

    def _keep(self, outcome: pool.Graded | pool.Failure) -> Record:
        if isinstance(outcome, pool.Failure):
            task = msgspec.msgpack.decode(outcome.task, type=Task)
            record = Record(student=task.student, id=task.id, result=lost(self._course, task, outcome.reason))
            outcome = pool.Graded(msgspec.msgpack.encode(record), "")  # the next run tries it again
        record = msgspec.msgpack.decode(outcome.record, type=Record)
        work = record.student, record.id
        self._keys[work] = self._queued[work] + outcome.libraries
        self._journal.keep(record, outcome.record, self._keys[work])
        return record

    def _standing(self, entry: Entry) -> Standing:
        works = ((entry.student.id, id) for id in self.titles)
        records = (self._journal.record(*work, self._keys[work]) for work in works if work in self._keys)
        own = self._applied[entry.student.id].get("")
        return Standing(entry, tuple(self._work(entry, record) for record in records), self._uncounted, own)

    def _work(self, entry: Entry, record: Record) -> Work:
        return Work(record, entry.intakes[record.id], self._applied[entry.student.id].get(record.id))

    def _write_page(self, standing: Standing) -> None:
        page = outputs.feedback(self._course, standing, self._request.reveal)
        out.write(self._request.out / "feedback" / standing.entry.page, page)
        self._paged.add(standing.entry.page)

    def finish(self) -> Summary:
        """Write everything in the register's order, so that nothing shows which process graded what."""
        folder = self._request.out
        summary = Summary(faults=list(self.unloadable))
        overview = ClassReport(self._course, self.titles)
        grades = [outputs.grades_header(list(self.titles))]
        marks: dict[download.Student, dict[str, Mark]] = {}
        before = {(student, id): score for student, id, score in self._manifest.scores}
        scores: dict[tuple[str, str], float] = {}
        pages = {(entry.page,) for entry in self.register.entries.values()}
        for (name,) in self._manifest.pages - pages:
            (folder / "feedback" / Path(name).name).unlink(missing_ok=True)
            self._paged = {page for page in self._paged if page.casefold() != name.casefold()}
        with out.replacing(folder / "results.jsonl") as lines:
            for student, entry in self.register.entries.items():
                standing = self._standing(entry)
                if entry.page not in self._paged:
                    self._write_page(standing)
                lines.writelines(self._lines(standing))
                grades.append(outputs.grades_row(standing))
                overview.add(standing)
                _summarise(summary, standing)
                scores |= {(student, w.record.id): w.score for w in standing.works if w.score is not None}
                if entry.person:
                    marks[entry.student] = _mark(standing)
        self._manifest.pages = pages
        out.write(folder / "report.html", overview.page([*self.unloadable, *self.register.remarks]))
        self._write_sheet("grades.csv", sheet.encode(grades), summary)
        if self._book and self.unloadable:
            summary.remarks.append("The gradebook was not filled in, since part of the work has no grade.")
        elif self._book:
            filled = filling.fill(self.register, marks, self.titles)
            path = self._write_sheet("gradebook.csv", filled.content, summary)
            summary.remarks.append(" ".join([f"Upload {path}.", *filled.said]))
            summary.troubles += filled.troubles
        if feedback_zip.wanted(self.register):
            with out.replacing(folder / feedback_zip.NAME) as file:
                summary.remarks += feedback_zip.write(
                    file, self.register, lambda entry: (folder / "feedback" / entry.page).read_bytes()
                )
        else:
            (folder / feedback_zip.NAME).unlink(missing_ok=True)
        if not self._overrides.exists():
            out.write(self._overrides, sheet.encode([overrides.COLUMNS]))
        summary.troubles += self.register.remarks
        summary.moved = [
            (self.register.entries[student].who, id, before[student, id], score)
            for (student, id), score in scores.items()
            if before.get((student, id), score) != score
        ]
        self._manifest.scores = [(*work, score) for work, score in (before | scores).items()]
        self._manifest.save(folder)
        return summary

    def _write_sheet(self, name: str, content: bytes, summary: Summary) -> Path:
        wanted = self._request.out / name
        if self._book and wanted.resolve() == self._book.path.resolve():
            wanted = wanted.with_suffix(".new.csv")
        path = out.write_unless_edited(wanted, content, self._manifest)
        if path != wanted:
            known = any(name == wanted.name for name, _ in self._manifest.sheets)
            why = "was edited by hand, or is open" if known else "may hold changes of yours"
            summary.remarks.append(
                f"{wanted} {why}, so it was kept. The new scores are in {path}. "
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


def _mark(standing: Standing) -> dict[str, Mark]:
    def lacks(work: Work) -> bool:
        return bool(work.intake.trouble) and not work.overridden

    comment = standing.comments
    marks = {
        w.record.id: Mark(w.score, w.record.result.max_score, missing=lacks(w), comment=comment)
        for w in standing.works
    }
    missing = all(map(lacks, standing.works)) and not standing.override
    return marks | {"": Mark(standing.total, standing.most, missing=missing, comment=comment)}


def _summarise(summary: Summary, standing: Standing) -> None:
    who = standing.entry.who
    summary.totals.append((who, standing.total, standing.most, standing.passed))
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
