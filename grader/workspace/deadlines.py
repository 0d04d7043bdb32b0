"""What is due and when, as a student sees it in the terminal and in the browser."""

from datetime import datetime, timedelta

from msgspec import Struct

from grader.course.course import Course
from grader.report.text import plural
from grader.workspace.progress import Progress


class Deadline(Struct, frozen=True, kw_only=True):
    title: str
    work: list[str]
    done: int
    due: str
    past: bool
    left: str
    """The time that is left, such as `in 3 days`. It is empty where there is no deadline ahead."""
    rule: str
    """What lateness costs, for as long as that matters."""


def deadlines(course: Course, progress: Progress, now: datetime) -> list[Deadline]:
    found = []
    for assignment in course.assignments.values():
        due, late = assignment.due, assignment.late
        days = late.days_late(now, due) if due else 0
        done = sum(progress.of(id).done for id in assignment.work)
        closed = days and (done == len(assignment.work) or (late.days is not None and days > late.days))
        found.append(
            Deadline(
                title=assignment.title,
                work=assignment.work,
                done=done,
                due=assignment.deadline,
                past=bool(due and due < now),
                left=_left(due - now) if due and due >= now else "",
                rule="" if closed else str(late),
            )
        )
    return found


def _left(time: timedelta) -> str:
    """The time in words. It is rounded down, so that nobody is told that they have more than they do."""
    hours = time // timedelta(hours=1)
    if hours >= 48:
        return f"in {plural(time.days, 'day')}"
    return f"in {plural(hours, 'hour') if hours >= 2 else plural(time // timedelta(minutes=1), 'minute')}"
