"""Works out how late one student's assignment is. It uses no time that the student can set."""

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
    """The days late. It is None where the work is or may be late, and the days are not known."""
    wanted: str = ""
    """Why the days are not known, with the remedy."""
    said: str = ""
    """The times, in words for the student."""
    doubt: str = ""
    """What the teacher should look into."""
    untimed: bool = False
    """Nothing says when the work came, so it counts as on time."""


def of(unit: Unit, works: Sequence[Work], decisions: Decisions) -> Lateness:
    """An assignment is as late as the last of its work. An untouched starter makes no other work late."""
    works = [work for work in works if work.counts]
    works = [work for work in works if not work.untouched] or works
    flagged = [work for work in works if work.arrival.late]
    if not unit.due:
        return Lateness(late=bool(flagged), said="Handed in late." if flagged else "")
    due, zone = decisions.due or unit.due, unit.due.tzinfo
    deadline = f"{'Your own' if decisions.due else 'The'} deadline was {spoken(due)} ({zone})."
    doubt = ""
    if due < unit.due:
        doubt = f"The deadline in extensions.csv, {spoken(due)}, is before everybody else's."
    # A time is for the work that it was given for, and not for what has replaced that since.
    typed = [w for w in works if decisions.time and all(decisions.time != r.typed for r in w.replaced)]
    others = [work for work in works if work not in typed]
    told = [decisions.time if typed else None, *(work.arrival.time for work in others)]
    times = [time.astimezone(zone) if time.tzinfo else time.replace(tzinfo=zone) for time in told if time]
    time = max(times, key=datetime.timestamp, default=None)
    remedy = "Give the time in times.csv."
    if decisions.time:
        remedy = "The time in times.csv is that of the earlier work. Change it to that of the new work."
    # Work that was graded before an extension ran out came in before that, too.
    if any(
        w.arrival.late and not w.arrival.time and not (w.seen and unit.due < w.seen <= due) for w in others
    ):
        wanted = f"It is late, but the LMS does not say by how much. {remedy}"
        return Lateness(late=True, days=None, wanted=wanted, said=f"Handed in late. {deadline}", doubt=doubt)
    untimed = [work for work in others if not work.arrival.is_known and unit.late.costs]
    if any(work.arrival.for_later for work in untimed):
        wanted = f"This work was handed in to a later assignment, and may be late. {remedy}"
        return Lateness(days=None, wanted=wanted, said=deadline, doubt=doubt)
    if replaced := [each for w in untimed if not (w.seen and w.seen <= due) for each in w.replaced]:
        why = "New work has replaced earlier work after the deadline, and nothing says when it came."
        if any(each.arrival.is_known or each.typed for each in replaced):
            sheet = " A new worksheet from Moodle gives it too." * any(work.participant for work in untimed)
            return Lateness(days=None, wanted=f"{why} {remedy}{sheet}", said=deadline, doubt=doubt)
        if not all(each.seen and each.seen <= due for each in replaced):  # or that was only a trial run
            doubt = f"{why} Like the earlier work, it counts as on time. {remedy}"
    vouched = (each for w in others if w.arrival.upload and w.arrival.late is False for each in w.replaced)
    if unit.late.costs and any(each.seen and each.seen > due for each in vouched):
        doubt = (
            "Canvas says on time, so nothing was taken off, but this work has replaced what was graded after "
            "the deadline. If it is late, give the time in times.csv."
        )
    if not time:
        return Lateness(said=deadline if decisions.due else "", doubt=doubt, untimed=bool(untimed))
    days = unit.late.days_late(time, due)
    by = ""
    if any(work.arrival.after for work in others):
        earliest = [decisions.time if typed else None, *(w.arrival.after or w.arrival.time for w in others)]
        first = max(
            (each if each.tzinfo else each.replace(tzinfo=zone) for each in earliest if each),
            key=datetime.timestamp,
        )
        by = "by "
        if unit.late.days_late(first, due) != days:
            wanted = (
                f"It was first seen on {spoken(time)}, and nothing says on which day it was pushed. {remedy}"
            )
            return Lateness(days=None, wanted=wanted, said=deadline) if unit.late.costs else Lateness()
    if unit.late.costs and not decisions.due:
        doubt = _disagreement(works, time, due, days, bool(typed)) or doubt
    said = f"Handed in {by}{spoken(time)}, {plural(days, 'day') + ' late' if days else 'on time'}. {deadline}"
    return Lateness(late=bool(days), days=days, said=said, doubt=doubt, untimed=bool(untimed))


def _disagreement(works: Sequence[Work], time: datetime, due: datetime, days: int, typed: bool) -> str:
    """A warning where the LMS and course.yaml disagree on lateness, as with another deadline or time zone."""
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
