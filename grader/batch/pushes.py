"""Which of a repository's pushes counts for each exercise, and since when that work has been there."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache, partial

from msgspec.structs import replace

from grader.batch import fingerprint
from grader.batch.plan import Planned, Planner
from grader.batch.term import Term
from grader.course import dates
from grader.course.assignments import Assignment
from grader.gradebook import inputs, sheet, table
from grader.gradebook.scheme import Topic
from grader.gradebook.task_record import Intake
from grader.submissions.download import Arrival, Handin, Student
from grader.submissions.task import Submission, Task


class PushPlanner:
    """Plans the tasks for a repository. The last push counts, unless it is so late that it would score 0."""

    def __init__(
        self,
        term: Term,
        planner: Planner,
        topics: Mapping[str, Topic],
        lookup: Callable[[str], list[Student]],
    ) -> None:
        self._term, self._planner, self._topics = term, planner, topics
        self._assignments = {id: each for each in term.course.assignments.values() for id in each.work}
        self._extensions = _extensions(term, lookup)

    def plan(self, handed: Handin) -> Planned:
        student = handed.student.id

        @cache
        def at(push: int | None, only: str = "") -> Planned:
            attempts = () if push is None else (handed.attempts[push],)
            return self._planner.plan(replace(handed, attempts=attempts), only)

        def task_at(id: str, push: int) -> tuple[Task, Intake]:
            return at(push, id).tasks[0]

        tasks, arrivals, flags = [], {}, []
        for turn, id in enumerate(self._topics):
            push = self._counting(handed, id)
            task, intake = at(push).tasks[turn]
            if push is None and not handed.problem:
                intake = replace(intake, trouble="Missing: nothing was pushed in time.")
            elif push is not None and (not intake.refused or self._topics[id].by_hand):
                arrivals[id] = self._arrival(handed, id, push, partial(task_at, id))
            if push != 0 and not handed.problem and _work(task_at(id, 0)) != _work((task, intake)):
                note = f"A push after the last day for {id} has changed it. That change was not graded."
                flags.append(note)
                intake = replace(intake, notes=(*intake.notes, note))
            tasks.append(self._never_zero(student, task, intake, handed.problem))
        latest = at(0 if handed.attempts else None)
        return replace(latest, tasks=tasks, arrivals=arrivals, flags=[*latest.flags, *flags])

    def _due(self, student: str, id: str) -> tuple[Assignment, datetime] | None:
        assignment = self._assignments.get(id)
        if not assignment or not assignment.due:
            return None
        return assignment, self._extensions.get((student, assignment.id), assignment.due)

    def _counting(self, handed: Handin, id: str) -> int | None:
        """The newest push that may have come while the work could still earn something."""
        deadline = self._due(handed.student.id, id)
        for push, attempt in enumerate(handed.attempts):
            earliest = attempt.arrival.after or attempt.arrival.time
            if not deadline or not earliest or not deadline[0].late.is_closed(earliest, deadline[1]):
                return push
        return None

    def _arrival(
        self, handed: Handin, id: str, push: int, at: Callable[[int], tuple[Task, Intake]]
    ) -> Arrival:
        """When this work first came. A later push that changes only other files does not make it late."""
        deadline, arrival = self._due(handed.student.id, id), handed.attempts[push].arrival
        for earlier in range(push + 1, len(handed.attempts)):
            if not deadline or not arrival.time or arrival.time <= deadline[1]:
                break
            before = handed.attempts[earlier].arrival
            if _work(at(earlier)) == _work(at(push)):
                arrival = before
            elif at(earlier)[1].refused:  # it cannot be read, so it may have held the same work
                arrival = replace(arrival, after=before.after or before.time)
            else:
                break
        return arrival

    def _never_zero(self, student: str, task: Task, intake: Intake, problem: str) -> tuple[Task, Intake]:
        """Unreadable work keeps its mark, or is pending. Nobody would notice a 0 in a scheduled run."""
        records = self._term.records
        old = records.work(student, task.id)
        if old and old.intake.fault and not old.arrival.is_known:  # an earlier run left it pending
            records.drop(student, task.id)
            old = None
        is_for_markers = self._topics[task.id].by_hand  # they open what cannot be read
        reason = problem or (intake.trouble if intake.refused and not is_for_markers else "")
        if not reason:
            return task, intake
        if old and old.counts:
            unread = (Submission(exercise=each.exercise, problem=reason) for each in task.submissions)
            return replace(task, submissions=tuple(unread)), Intake(trouble=reason, refused=True)
        unread = (Submission(exercise=each.exercise, fault=reason) for each in task.submissions)
        return replace(task, submissions=tuple(unread)), Intake(fault=reason)


def _work(planned: tuple[Task, Intake]) -> tuple[str, str]:
    return fingerprint.of_work(planned[0]), planned[0].version


def _extensions(term: Term, lookup: Callable[[str], list[Student]]) -> dict[tuple[str, str], datetime]:
    """The deadlines in extensions.csv. Faulty rows are skipped here, and `Term.read` reports them later."""
    name, found = "extensions.csv", {}
    rows = table.read(term.folder / name, inputs.COLUMNS[name], ["due"], []).rows
    day_first = dates.day_comes_first(cells[2] for _, cells in rows)
    ids = {sheet.key(id): id for id in term.course.assignments}
    for _, (typed, named, text) in rows:
        with suppress(ValueError, KeyError):
            [student] = lookup(typed)
            found[student.id, ids[sheet.key(named)]] = dates.parse(
                text, term.zone or UTC, deadline=True, day_first=day_first
            )
    return found
