"""A term's assignments: what belongs to each, when it is due, and what lateness costs."""

import re
import zoneinfo
from collections.abc import Collection, Iterator
from datetime import UTC, datetime, timedelta, tzinfo

from msgspec import Struct

from grader.course import dates, rules
from grader.course.model import Entry
from grader.course.outline import AssignmentSpec, CourseSpec, LateSpec, meanings, names_nothing
from grader.course.problems import Place, Problem, did_you_mean, quoted
from grader.course.yaml_read import Document


class LateRule(Struct, frozen=True):
    percent: float = 0
    """The share of the assignment's points that each started day costs."""
    days: int | None = None
    """Work that is later than this scores zero."""
    grace_minutes: int = 0

    @property
    def costs(self) -> bool:
        return bool(self.percent) or self.days is not None

    def days_late(self, time: datetime, due: datetime) -> int:
        """Count started days. Each ends at the deadline's local hour, so one may have 23 or 25 hours."""
        moment = time.timestamp() - 60 * self.grace_minutes
        days = max(0, int((moment - due.timestamp()) // 86_400) - 1)
        while moment > (due + timedelta(days=days) if days else due).timestamp():
            days += 1
        return days

    def is_closed(self, time: datetime, due: datetime) -> bool:
        """Whether work that comes at this time scores zero."""
        days = self.days_late(time, due)
        return (self.days is not None and days > self.days) or days * self.percent >= 100

    def __str__(self) -> str:
        grace = f" There are {self.grace_minutes} minutes of grace." if self.grace_minutes else ""
        each = f"Each started day late costs {self.percent:g}% of the points. " if self.percent else ""
        limit = f"Work more than {self.days} day{'s' * (self.days != 1)} late" if self.days else "Late work"
        return (each + ("" if self.days is None else f"{limit} scores 0.")).strip() + grace * self.costs


class Assignment(Struct, frozen=True, kw_only=True):
    id: str
    title: str
    entries: tuple[Entry, ...]
    """Its lessons, exercises and quizzes."""
    due: datetime | None = None
    late: LateRule = LateRule()
    problems: tuple[Problem, ...] = ()
    """Work that does not exist. It stops this assignment alone, since a later week may be unfinished."""

    @property
    def work(self) -> list[str]:
        """The ids that are graded."""
        return [entry.id for entry in self.entries if entry.kind != "lesson"]

    @property
    def deadline(self) -> str:
        return f"{dates.spoken(self.due)} ({self.due.tzinfo})" if self.due else ""


def read(document: Document, spec: CourseSpec, present: Collection[Entry]) -> dict[str, Assignment]:
    """The assignments by id. Raises `SpecError` with every fault in their dates and ids."""
    zone = _zone(document, spec)
    found = {id: _assignment(document, id, each, zone, present) for id, each in spec.assignments.items()}
    document.problems += [document.problem(place, message) for place, message in _clashes(found, present)]
    document.check()
    return found


def _zone(document: Document, spec: CourseSpec) -> tzinfo:
    message = "A deadline needs the course's time zone. Add a line such as `timezone: Europe/Sofia`."
    if spec.timezone:
        try:
            return zoneinfo.ZoneInfo(spec.timezone)
        except (LookupError, ValueError, OSError):
            near = did_you_mean(spec.timezone, zoneinfo.available_timezones())
            remedy = near or " Name a city's, such as `Europe/Sofia` or `America/New_York`."
            message = f"{quoted(spec.timezone)} is not a time zone.{remedy}"
    if spec.timezone or any(each.due for each in spec.assignments.values()):
        document.problems.append(document.problem(("timezone",), message))
    return UTC


def _assignment(
    document: Document, id: str, spec: AssignmentSpec, zone: tzinfo, present: Collection[Entry]
) -> Assignment:
    def fault(message: str, *place: str | int) -> Problem:
        return document.problem(("assignments", id, *place), message)

    due = None
    try:
        due = dates.parse(spec.due, zone, deadline=True) if spec.due else None
    except ValueError as error:
        document.problems.append(fault(str(error), "due"))
    if spec.late and not spec.due:
        document.problems.append(fault("`late` needs a deadline. Add `due: 2027-01-18 23:59`.", "late"))
    late = spec.late or LateSpec()
    share = re.fullmatch(r"(\d{1,3}(?:[.,]\d+)?) ?%", late.per_day.strip())
    percent = float(share[1].replace(",", ".")) if share else 0
    if not share or percent > 100:
        message = f"`per_day` must be a share from 0% to 100%, such as 10%, not {quoted(late.per_day)}."
        document.problems.append(fault(message, "late", "per_day"))

    entries = [Entry("lesson", id)] * (Entry("lesson", id) in present)
    problems = [] if spec.work else [fault("The assignment has no `work`. List its ids.", "work")]
    for n, step in enumerate(spec.work):
        entries += (named := [entry for entry in meanings(step) if entry in present])
        if not named:
            problems.append(fault(names_nothing(step, present), "work", n))
    return Assignment(
        id=id,
        title=spec.title or id,
        entries=tuple(dict.fromkeys(entries)),
        due=due,
        late=LateRule(percent, late.days, late.grace_minutes),
        problems=tuple(problems),
    )


def _clashes(assignments: dict[str, Assignment], present: Collection[Entry]) -> Iterator[tuple[Place, str]]:
    """Find ids that are used twice, and work that is in two assignments."""
    taken: dict[str, str] = {entry.id.casefold(): entry.kind for entry in present if entry.kind != "lesson"}
    owners: dict[str, str] = {}
    for id, assignment in assignments.items():
        place = ("assignments", id)
        if fault := rules.id_fault(id):
            yield place, fault
        if kind := taken.get(id.casefold()):
            yield place, f"{quoted(id)} is already the id of this course's {kind}. Rename the assignment."
        taken[id.casefold()] = "assignment"
        for work in assignment.work:
            if owners.setdefault(work, id) != id:
                yield (*place, "work"), f"{quoted(work)} is in {quoted(owners[work])} too. Keep it in one."
