"""Grades a class: reads the hand-ins, grades what has changed, and writes the out folder."""

import os
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple, Protocol

import msgspec

from grader.api import lost
from grader.batch import fingerprint, out, pool, sheet_columns, upload, worksheet_times, wrong_download
from grader.batch.plan import Planner
from grader.batch.pushes import PushPlanner
from grader.batch.recording import WorkRecorder
from grader.batch.summary import Summary, class_troubles
from grader.batch.term import Term
from grader.batch.worker import Job
from grader.course import editions, needed
from grader.course.course import ELSEWHERE, Course
from grader.course.problems import SpecError
from grader.errors import GradeError
from grader.gradebook import groups, lms_sheet, marks, outputs, records, scheme
from grader.gradebook.class_report import confinement
from grader.gradebook.decisions import Decisions
from grader.gradebook.register import Register
from grader.gradebook.scheme import Topic
from grader.gradebook.task_record import Record
from grader.gradebook.work import Work
from grader.report.result import Result
from grader.report.text import plural
from grader.submissions.download import Arrival
from grader.submissions.names import is_untouched
from grader.submissions.task import Task


class Runner(Protocol):
    """Runs encoded tasks, here or on a cluster."""

    def libraries(self) -> set[str]:
        """The fingerprints of its machines' libraries."""

    def run(self, job: Job, files: list[Path], tasks: Iterator[bytes]) -> pool.Outcomes:
        """Each task's outcome as it comes, given the course's files. Closing the iterator stops the work."""


class Request(msgspec.Struct, frozen=True, kw_only=True):
    handins: Path | None
    """With no hand-ins, the marks are only worked out again."""
    out: Path
    ids: tuple[str, ...] = ()
    gradebook: Path | None = None
    column: str | None = None
    overrides: Path | None = None
    forget: tuple[str, ...] = ()
    join: tuple[tuple[str, str], ...] = ()
    regrade: bool = False
    diagnose: bool = False
    reveal: bool = False
    unconfined: bool = False


class _Found(NamedTuple):
    """What a hand-in holds for one id."""

    digest: str
    questions: dict[str, str]
    untouched: bool
    is_real: bool
    arrival: Arrival


def topics(course: Course, request: Request) -> tuple[dict[str, Topic], list[str]]:
    """The topics to grade, and an error for each that does not load. It writes nothing."""
    if course.released:
        raise GradeError(
            f"{course.root} is the students' copy, which has no hidden checks or keys. "
            "Name the teacher's course with --course."
        )
    if not request.handins:
        if not (request.out / "results.jsonl").exists() and not (request.out / records.NAME).exists():
            raise GradeError(f"{request.out} holds no marks yet. Name the hand-ins: grade batch HANDINS ID.")
        return {}, []
    if request.handins.resolve() == request.out.resolve():
        raise GradeError("--out is the hand-ins' own folder. Name another one for the results.")
    found, problems = {}, []
    for id in course.expand(request.ids) or course.graded_ids():
        try:
            found[id] = scheme.topic(course, id)
        except SpecError as error:
            problems.append(f"{id} was not graded.\n{error}")
    if not found:
        raise GradeError("\n".join(problems) or f"The course in {course.root} has nothing to grade.")
    return found, problems


class Batch:
    """One run. Call `plan`, `grade` and `finish` in turn. Until `finish`, no mark changes."""

    def __init__(self, term: Term, request: Request, runner: Runner) -> None:
        self._term, self._course, self._journal = term, term.course, term.journal
        self._request, self._runner = request, runner
        self.topics, self._unloadable = topics(term.course, request)
        self._private = tuple(p.resolve() for p in (request.out, request.gradebook, request.overrides) if p)
        book = lms_sheet.read(request.gradebook, column=request.column) if request.gradebook else None
        term.joiner.join(request.join, book)
        known, listed, ids = term.roster.students, request.out / groups.NAME, list(self.topics)
        others = [entry.id for entry in term.course.contents() if entry.kind == "exercise"]
        prose = any(topic.by_hand for topic in self.topics.values())
        self.register = (
            Register.read(request.handins, ids, self._private, book, known, listed, others, prose)
            if request.handins
            else Register([], book, known)
        )
        sheet_columns.choose(term, self.register, self.topics)
        self._exercises = {id: fingerprint.of_exercise(term.course, id) for id in self.topics}
        self._found: dict[tuple[str, str], _Found] = {}
        self._queued: dict[tuple[str, str], str] = {}
        self._keys: dict[tuple[str, str], str] = {}
        """For each result that this run has found or made, its key in the journal."""

    def plan(self) -> int:
        """Queue what has to be graded, an exercise at a time, and say how many tasks that is."""
        request, term, register = self._request, self._term, self.register
        planner = Planner(self._course, list(self.topics))
        self._personal = planner.personal
        libraries = () if request.regrade or not self.topics else self._runner.libraries()
        pushed = any(handed.pushed for handed in register.handins)
        plan = PushPlanner(term, planner, self.topics, register.lookup).plan if pushed else planner.plan
        for handed in register.handins:
            entry = register.entries[handed.student.id]
            planned = plan(handed)
            entry.claimed, entry.arrival = planned.claimed, planned.arrival
            entry.flags += planned.flags
            entry.other_work = planned.other_work
            for turn, (task, intake) in enumerate(planned.tasks):
                entry.intakes[task.id], which = intake, (task.student, task.id)
                untouched = _is_untouched(self._course, task)
                is_real = not intake.trouble and not untouched and (not pushed or task.id in planned.arrivals)
                arrival = planned.arrivals.get(task.id, Arrival()) if pushed else planned.arrival
                self._found[which] = _Found(
                    fingerprint.of_work(task), fingerprint.of_questions(task), untouched, is_real, arrival
                )
                encoded = msgspec.msgpack.encode(task)
                key = fingerprint.digest(
                    (fingerprint.of_grader() + self._exercises[task.id]).encode(), encoded
                )
                found = self._journal.find(*which, [key + each for each in libraries])
                if found and self._is_reusable(found[1]):
                    self._keys[which] = found[0]
                else:
                    self._queued[which] = key
                    self._journal.queue(turn, encoded)
        register.remarks += planner.remarks()
        real = {which for which, found in self._found.items() if found.is_real}
        if self.topics and not request.ids:
            self._leave_out_other_weeks(real)
        elif self.topics and not pushed:
            wrong_download.refuse(self._course, self.topics, register.entries, real)
        register.handins.clear()  # and with them the open zip
        register.flag_doubts(bool(planner.personal))
        for name in request.forget:
            term.forget(name, register.lookup)
        for entry in register.entries.values():
            term.roster.enrol(entry.student)
        units = scheme.Scheme(self._course, self.topics).units
        self._recorder = WorkRecorder(term, units.values(), bool(request.ids) or pushed)
        for id in (id for id, unit in units.items() if unit.due and id not in self._recorder.past):
            register.note_groups(term.records.notes.groups.setdefault(id, {}))
        term.read(self.topics.values(), list(request.ids or units), register.lookup, request.overrides)
        return len(self._queued)

    def _leave_out_other_weeks(self, real: set[tuple[str, str]]) -> None:
        """A run of the whole course gives no zeros for the weeks to come, or for the wrong course."""
        begun = {id for _, id in real}
        ahead = wrong_download.worked_ahead(self._course, real, self._term.now)
        self.register.remarks += [
            f"{id} was left out, since it is not due yet and few have begun it. To grade it, give its id."
            for id in ahead
        ]
        weeks = self._course.assignments.values()
        later = {id for week in weeks if week.id in ahead or begun.isdisjoint(week.work) for id in week.work}
        if later >= self.topics.keys() or (self._course.bundled and not begun):
            elsewhere = f"\n{ELSEWHERE}" if self._course.bundled else ""
            raise GradeError(
                f"No hand-in holds work for `{self._course.title}`, so nothing was graded.{elsewhere}"
            )
        self._journal.unqueue([turn for turn, id in enumerate(self.topics) if id in later])
        self.topics = {id: topic for id, topic in self.topics.items() if id not in later}
        self._queued = {which: key for which, key in self._queued.items() if which[1] not in later}

    def _is_reusable(self, record: Record) -> bool:
        confined = record.guards is None or record.guards.complete
        diagnosed = record.result.passed or record.diagnosed == self._request.diagnose
        return not record.result.broken and diagnosed and (confined or self._request.unconfined)

    def grade(self) -> Iterator[None]:
        """Grade the queued tasks, and yield after each. Its result is then safe in the journal."""
        request, term = self._request, self._term
        job = Job(
            course=self._course.root,
            secrets=tuple(path.resolve() for path in (request.handins, *self._private) if path),
            diagnose=request.diagnose,
            unconfined=request.unconfined,
        )
        files = [*needed.files(self._course, self.topics), *editions.files(self._course, self.topics)]
        with closing(self._runner.run(job, files, self._journal.waiting())) as outcomes:
            for outcome in outcomes:
                record = self._keep(outcome)
                if record.student not in term.records.seals[record.id]:
                    new, topic = self._work(record), self.topics[record.id]
                    decisions = term.inputs.decisions.get((record.student, term.scheme.owner(record.id)))
                    mark = marks.mark(topic, new, decisions or Decisions())
                    line = outputs.result_line(self.register.entries[record.student].student, new, mark)
                    out.append(request.out / "results.jsonl", line)
                yield

    def _keep(self, outcome: pool.Success | pool.Failure) -> Record:
        if isinstance(outcome, pool.Failure):
            task = msgspec.msgpack.decode(outcome.task, type=Task)
            record = Record(student=task.student, id=task.id, result=lost(self._course, task, outcome.reason))
            outcome = pool.Success(msgspec.msgpack.encode(record), "")  # the next run tries it again
        record = msgspec.msgpack.decode(outcome.record, type=Record)
        work = record.student, record.id
        self._keys[work] = self._queued[work] + outcome.libraries
        self._journal.keep(record, outcome.record, self._keys[work])
        return record

    def _work(self, record: Record) -> Work:
        entry, found = self.register.entries[record.student], self._found[record.student, record.id]
        # The solution may differ from a starter only in its spaces, or be what an earlier release gave out.
        is_solved = record.result.passed and not self.topics[record.id].rubric
        return Work(
            record=record,
            intake=entry.intakes[record.id],
            arrival=found.arrival,
            participant=entry.participant,
            seen=self._term.now,
            digest=found.digest,
            questions=found.questions,
            exercise=self._exercises[record.id],
            flags=(*entry.flags, *(entry.version_flags if record.id in self._personal else ())),
            untouched=found.untouched and not is_solved,
            empty=all(intake.trouble and not intake.refused for intake in entry.intakes.values()),
            reveal=self._request.reveal,
        )

    def finish(self) -> Summary:
        """Put this run's work in the records, and write the out folder from them."""
        term, summary = self._term, Summary(faults=list(self._unloadable), remarks=list(self._term.remarks))
        rezoned = worksheet_times.may_be_rezoned(term, self.register)
        self._enter(summary, rezoned)
        troubles = [
            *self.register.remarks,
            *self._recorder.troubles,
            *worksheet_times.take(term, self.register, rezoned),
        ]
        publisher = term.work_out()
        self._standings = publisher.standings
        summary.add_students(term, self._standings, self.register.entries, self.topics)
        exercises = {id: self._exercises[id] for id in self.topics}
        troubles += class_troubles(term, self._standings.values(), exercises)
        units = term.scheme.owners(self.topics) or list(term.scheme.units)
        if self.register.book and self._unloadable:
            summary.remarks.append("The gradebook was not filled in, since part of the work has no grade.")
        elif book := self.register.book:
            filled = upload.fill(term, publisher, self.register, self._recorder.given)
            path = term.folder / upload.SHEET
            if path.resolve() == book.path.resolve():
                path = path.with_suffix(".new.csv")
            troubles += filled.troubles
            path = publisher.write_sheet(path, filled.content)
            summary.remarks.append(" ".join([f"Upload {path}.", *filled.said]))
        publisher.write([*self._unloadable, *troubles])
        summary.remarks += upload.write_feedback(term, publisher, self.register, units)
        if publisher.pages_changed:
            summary.remarks += upload.outdated(term, self.register)
        summary.troubles += troubles
        summary.remarks += publisher.remarks
        return summary

    def _enter(self, summary: Summary, rezoned: bool) -> None:
        guards = set()
        for student, entry in self.register.entries.items():
            for id in self.topics:
                new = self._work(self._journal.record(student, id, self._keys[student, id]))
                if not self._recorder.enter(entry, new, rezoned):
                    continue
                guards.add(new.record.guards)
                problem = new.record.shown(True).first_problem if new.fault else None
                if problem and not self._is_overridden(student, id):
                    summary.faults.append(f"{id}: {problem.message}")
        summary.remarks += [confinement(each) for each in guards if each and not each.complete]
        if stayed := self._recorder.stayed:
            stays = plural(stayed, "earlier mark")
            summary.remarks.append(f"{stays} stayed, since these hand-ins do not hold that work.")

    def _is_overridden(self, student: str, id: str) -> bool:
        """Whether the teacher has set or excused this score, so that the work needs no grade."""
        unit = self._term.scheme.owner(id)
        overrides = self._term.inputs.decisions.get((student, unit), Decisions()).overrides
        return any(overrides[each].sets for each in (id, unit) if each in overrides)

    def paths(self) -> dict[tuple[str, str], Path]:
        """Where the graded files are on disk, for hand-ins that are plain folders or loose files."""
        found = {}
        for student, entry in self.register.entries.items():
            for id, intake in entry.intakes.items():
                places = (f"{student}/{intake.source}", f"{student}{Path(intake.source or '').suffix}")
                for path in (Path(self._request.handins or "", place) for place in places):
                    if intake.source and os.path.isfile(path):
                        found[student, id] = path
        return found

    def __iter__(self) -> Iterator[Result]:
        """This run's results as they are handed back, read from the records each time."""
        for student in self.register.entries:
            for id in self.topics:
                if found := self._term.records.work(student, id):
                    yield outputs.result(found, self._standings[student].mark(id), self._request.reveal)


def _is_untouched(course: Course, task: Task) -> bool:
    """Whether there is code, and none of it is the student's own."""
    with_files = [each for each in task.submissions if each.files]
    if not with_files or any(each.answer for each in task.submissions):
        return False
    return all(is_untouched(course.exercise(each.exercise, task.version), each.files) for each in with_files)
