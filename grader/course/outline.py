"""What a teacher writes in course.yaml: the order, and the assignments of a term."""

from collections.abc import Iterable
from typing import Annotated, Literal

from msgspec import Meta, Struct

from grader.course.model import Entry
from grader.course.problems import did_you_mean, quoted
from grader.course.spec import Released


class Step(Struct, frozen=True, kw_only=True):
    """One of the three keys, for an id that a lesson shares with an exercise or a quiz."""

    lesson: str | None = None
    exercise: str | None = None
    quiz: str | None = None


class LateSpec(Struct, frozen=True, kw_only=True, omit_defaults=True):
    per_day: str = "0%"
    days: Annotated[int, Meta(ge=0)] | None = None
    grace_minutes: Annotated[int, Meta(ge=0, le=7 * 24 * 60)] = 0


class AssignmentSpec(Struct, frozen=True, kw_only=True, omit_defaults=True):
    title: str = ""
    work: tuple[str | Step, ...]
    due: str = ""
    late: LateSpec | None = None


class CourseSpec(Struct, frozen=True, kw_only=True):
    title: str = ""
    order: tuple[str | Step, ...] = ()
    timezone: str = ""
    assignments: dict[str, AssignmentSpec] = {}
    lms_late_policy: Literal["off"] | None = None
    """The teacher's word that the LMS takes no points for lateness itself."""
    released: Released = False


def meanings(step: str | Step) -> list[Entry]:
    """All that a line of `order` or `work` can name."""
    kinds: tuple[Literal["lesson", "exercise", "quiz"], ...] = ("lesson", "exercise", "quiz")
    ids = {kind: step if isinstance(step, str) else getattr(step, kind) for kind in kinds}
    return [Entry(kind, id) for kind, id in ids.items() if id]


def names_nothing(step: str | Step, present: Iterable[Entry]) -> str:
    id = next((entry.id for entry in meanings(step)), "")
    remedy = did_you_mean(id, (entry.id for entry in present)) or " Add it, or remove this line."
    return f"There is no {quoted(id)}.{remedy}"
