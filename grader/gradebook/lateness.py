"""How late one student's assignment is, by the course's rule. Nothing that a student controls has a say."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct

from grader.course.dates import spoken
from grader.gradebook.decisions import Decisions
from grader.gradebook.scheme import Unit
from grader.gradebook.work import Work
from grader.report.text import plural


class Lateness(Struct, frozen=True, kw_only=True):
    late: bool = False
    days: int | None = 0
    """None where the work is known to be late, but not by how much."""
    said: str = ""
    """The times, in words for the student."""
    doubt: str = ""
    """What the teacher should look into."""
    untimed: bool = False
    """Nothing says when it came, so it counts as on time."""


def of(unit: Unit, works: Sequence[Work], decisions: Decisions) -> Lateness:
    """An assignment is as late as the last of its work."""
    works = [work for work in works if work.counts]
    flagged = [work for work in works if work.arrival.late]
    if not unit.due:
        return Lateness(late=bool(flagged), said="Handed in late." if flagged else "")
    due, zone = decisions.due or unit.due, unit.due.tzinfo
    deadline = f"{'Your own' if decisions.due else 'The'} deadline was {spoken(due)} ({zone})."
    doubt = ""
    if due < unit.due:
        doubt = f"The deadline in extensions.csv, {spoken(due)}, is before everybody else's."
    told = (work.arrival.time for work in works)
    times = [time.astimezone(zone) if time.tzinfo else time.replace(tzinfo=zone) for time in told if time]
    time = decisions.time or max(times, key=datetime.timestamp, default=None)
    if not decisions.time:
        # Work that was graded before an extension ran out came in before that, too.
        unknown = [w for w in flagged if not w.arrival.time and not (w.seen and unit.due < w.seen <= due)]
        if unknown:
            return Lateness(late=True, days=None, said=f"Handed in late. {deadline}", doubt=doubt)
    if not time:
        untimed = any(work.arrival.late is None for work in works) and unit.late.costs
        return Lateness(said=deadline if decisions.due else "", doubt=doubt, untimed=untimed)
    days = unit.late.days_late(time, due)
    if unit.late.costs and not decisions.due:
        doubt = _disagreement(works, time, due, days, bool(decisions.time))
    said = f"Handed in {spoken(time)}, {plural(days, 'day') + ' late' if days else 'on time'}. {deadline}"
    return Lateness(late=bool(days), days=days, said=said, doubt=doubt)


def _disagreement(works: Sequence[Work], time: datetime, due: datetime, days: int, typed: bool) -> str:
    """The LMS may have another deadline, another clock, or an extension of its own."""
    verdicts = {work.arrival.late for work in works}
    if True in verdicts and time <= due:
        check = "times.csv" if typed else "that the LMS has the course's deadline and time zone"
        return f"The LMS says late, but {spoken(time)} is on time, so nothing was taken off. Check {check}."
    if verdicts == {False} and days and not typed:
        return (
            f"The LMS says on time, but {spoken(time)} is late by course.yaml, which counts. "
            "If the LMS holds an extension, add it to extensions.csv."
        )
    return ""
