"""The gradebook's arithmetic. Every number on every output is worked out here, from plain values.

An exercise's mark is the checks' score, plus the rubric's, and then the teacher's override. A unit's total
is the sum of its marks, less lateness, and then its own override. The running total is the sum of those.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import TypeVar

from msgspec.structs import replace

from grader.gradebook import lateness, rubric
from grader.gradebook.decisions import Decisions, Override
from grader.gradebook.lateness import Lateness
from grader.gradebook.rubric import ItemMark
from grader.gradebook.scheme import Topic, Unit
from grader.gradebook.score import Score, exact_sum
from grader.gradebook.work import Work
from grader.report.text import number, plural, safe
from grader.report.work import LineComment

S = TypeVar("S", bound=Score)

_NO_OVERRIDE = Override()


class Mark(Score, frozen=True, kw_only=True, omit_defaults=True):
    """One student's score for an exercise or a quiz."""

    passed: bool = False
    changed: bool = False
    """The teacher has set, excused or adjusted it."""
    overridden: bool = False
    """The teacher has set or excused it, so the work no longer matters."""
    items: tuple[ItemMark, ...] = ()
    line_comments: tuple[LineComment, ...] = ()
    parts: tuple[Score, ...] = ()

    @property
    def outdated(self) -> bool:
        """Whether it counts a marker's points for work that has since been replaced."""
        return not self.overridden and any(item.outdated for item in self.items)


class Total(Score, frozen=True, kw_only=True, omit_defaults=True):
    """One student's score for a unit."""

    marks: tuple[Mark, ...]
    passed: bool = False
    changed: bool = False
    """The teacher has set, excused or adjusted it, or one of its marks."""
    own: Override = _NO_OVERRIDE
    """The teacher's override of the assignment as a whole."""
    missing: bool = False
    """There was a hand-in, and it held none of this work."""
    lateness: Lateness = Lateness()
    penalty: float = 0
    troubles: tuple[str, ...] = ()
    """What the teacher should look into."""
    notes: tuple[str, ...] = ()
    comments: str = ""
    """The comment on the unit, and then those on its marks."""

    @property
    def scores(self) -> tuple[Score, ...]:
        """A score for each of the unit's columns."""
        return self.marks if self.id == self.marks[0].id else (*self.marks, self)


def mark(topic: Topic, work: Work | None, decisions: Decisions) -> Mark:
    override = decisions.overrides.get(topic.id, _NO_OVERRIDE)
    given = [each for each in decisions.marks if each.exercise == topic.id]
    needed = bool(work and work.is_found) and not override.sets
    items, lines, general = rubric.items(topic, given, work, needed=needed)
    comment = safe("\n".join(filter(None, (override.comment, *general))))
    found = Mark(id=topic.id, most=topic.points, items=items, comment=comment, line_comments=lines)
    if not work and not override.counts and not any(item.points for item in items):
        return replace(found, absent=True)
    result = work.record.result if work else None
    checks = None if result and result.broken else result.score if result else 0
    by_hand = bool(items and result and not result.max_score and not result.broken)
    steps = []
    if result and not by_hand:
        steps.append(("The checks gave", "no score" if checks is None else number(checks, result.max_score)))
    steps += [(item.text, f"+{number(item.points, item.most)}") for item in items if item.points is not None]
    most = result.max_score + sum(item.most for item in items) if result else topic.points
    pending = (
        "Not graded" if checks is None else rubric.UNMARKED if any(item.pending for item in items) else ""
    )
    points = None if pending else exact_sum([checks, *(item.points for item in items)])
    found = replace(found, points=points, most=exact_sum([most]), pending=pending, steps=tuple(steps))
    if override.score:
        found = replace(found, most=topic.points)  # which the score was checked against
    found = overridden(found, override)
    passed = found.is_full if override.score or by_hand else bool(result and result.passed)
    parts = rubric.parts(result, items) if result else ()
    return replace(found, passed=passed, changed=override.counts, overridden=override.sets, parts=parts)


def total(unit: Unit, works: Mapping[str, Work], decisions: Decisions, several: bool) -> Total:
    """Add up a unit. `several` says that the gradebook has several topics, so notes must name theirs."""
    marks = [mark(topic, works.get(topic.id), decisions) for topic in unit.topics]
    override = decisions.overrides.get(unit.id, _NO_OVERRIDE) if unit.is_assignment else _NO_OVERRIDE
    absent = all(each.absent for each in marks) and not override.counts
    if not absent:
        marks = [
            replace(each, absent=False, pending="Not graded")
            if each.absent and each.id in unit.ungraded
            else each
            for each in marks
        ]
    counting = {topic.id: topic.title for topic in unit.counted}
    counted = [each for each in marks if each.id in counting and not each.excused]
    came = lateness.of(unit, [works[each.id] for each in counted if each.id in works], decisions)
    summed = add_up(unit.id, counted)
    found = Total(
        id=unit.id,
        most=summed.most if counted else unit.points,
        points=None if absent or not counted else summed.points,
        pending=summed.pending,
        excused=not counted,
        absent=absent,
        comment=safe(override.comment),
        marks=tuple(marks),
        comments=" ".join(filter(None, [safe(override.comment), *(each.comment for each in marks)])),
        changed=override.counts or any(each.changed for each in marks),
        missing=bool(works) and not any(work.is_real for work in works.values()) and not summed.points,
        own=override,
        lateness=came,
    )
    if unit.is_assignment and not absent:
        steps = tuple((counting[each.id], each.shown) for each in marks if each.id in counting)
        # A score is checked against all of the points, also those that this student is excused from.
        most = unit.points if override.score and override.score.exceeds(found.most) else found.most
        found = replace(found, steps=steps, most=most)
        found = overridden(found if override.sets else _penalised(found, unit), override)
    passed = found.is_full if override.score else all(each.passed for each in counted)
    troubles, notes = _remarks(unit, found, works, several, settled=override.sets)
    return replace(found, passed=passed, troubles=troubles, notes=notes)


def running_total(
    totals: Sequence[Total], counted: Collection[str], own: tuple[frozenset[str], Override] | None
) -> Score:
    """The sum of the `counted` units. `own` is the teacher's override of the sum of some of them."""
    scores: list[Score] = [each for each in totals if each.id in counted]
    if not own or not own[0] <= {each.id for each in totals}:
        return add_up("", scores)
    ids, override = own
    inner = add_up("", [each for each in scores if each.id in ids])
    label = " + ".join(each.id for each in scores if each.id in ids)
    label = "All the work" if all(each.id in ids for each in scores) else label
    inner = overridden(replace(inner, steps=((label, inner.shown),)), override)
    whole = add_up("", [inner, *(each for each in scores if each.id not in ids)])
    return replace(whole, steps=inner.steps if override.counts else (), comment=safe(override.comment))


def add_up(id: str, scores: Sequence[Score]) -> Score:
    """The sum, without what is excused. One pending score makes the sum pending."""
    pending = next((each.pending for each in scores if each.pending), "")
    excused = bool(scores) and all(each.excused for each in scores)
    points = None if pending or excused else exact_sum([each.points for each in scores])
    most = exact_sum([each.most for each in scores if not each.excused])
    return Score(id=id, points=points, most=most, pending=pending, excused=excused)


def overridden(score: S, override: Override) -> S:
    if override.excused:
        return replace(score, points=None, pending="", excused=True, steps=(*score.steps, ("Excused", "")))
    if override.score:
        points = exact_sum([override.score.of(score.most)])
        steps = (*score.steps, ("The teacher set this score", number(points, score.most)))
        return replace(
            score, points=points, most=max(points, score.most), pending="", excused=False, steps=steps
        )
    if override.adjust and score.points is not None:
        change = max(override.adjust.of(score.most), -score.points)
        share = f" ({override.adjust.value:+g}%)" if override.adjust.percent else ""
        steps = (*score.steps, (f"The teacher's adjustment{share}", _signed(change)))
        return replace(score, points=exact_sum([score.points, change]), steps=steps)
    return score


def _penalised(found: Total, unit: Unit) -> Total:
    days, rule = found.lateness.days, unit.late
    if days == 0 or not rule.costs or not found.points:
        return found
    if days is None:
        return replace(found, points=None, pending="The time of the hand-in is not known yet")
    label = f"{plural(days, 'day')} late, at {rule.percent:g}% of {plural(found.most, 'point')} a day"
    penalty = exact_sum([days * rule.percent * found.most / 100])
    if penalty > found.points:
        label, penalty = f"{label}, down to 0", found.points
    if rule.days is not None and days > rule.days:
        label, penalty = f"{plural(days, 'day')} late, and the limit is {rule.days}", found.points
    steps = (*found.steps, (label, _signed(-penalty)))
    return replace(found, points=exact_sum([found.points, -penalty]), penalty=penalty, steps=steps)


def _remarks(
    unit: Unit, found: Total, works: Mapping[str, Work], several: bool, settled: bool
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The troubles and the other notes for a unit. One exercise left undone among several is no trouble."""
    own = f"{unit.id}: " if unit.is_assignment else ""
    troubles = [own + flag for work in works.values() for flag in work.flags]
    notes = [f"{each.id}: no hand-in." for each in ([found] if found.absent else found.marks) if each.absent]
    for each in found.marks:
        work, named = works.get(each.id), f"{each.id}: " if several else ""
        troubles += [f"{each.id}: {i.dispute}" for i in each.items if i.dispute and not each.overridden]
        if work and not each.overridden and not settled:
            if outdated := [item.id for item in each.items if item.outdated]:
                troubles.append(
                    f"{each.id}: The work has changed since it was marked ({', '.join(outdated)}). "
                    "Look again with `grade mark`."
                )
            if work.fault:
                troubles.append(f"{each.id} was not graded: {work.fault}")
            elif work.intake.refused or work.empty:
                troubles.append(own + work.intake.trouble)
        if work and work.intake.trouble and own + work.intake.trouble not in troubles:
            notes.append(f"{named}missing." if several else work.intake.trouble)
        notes += [named + note for note in (work.intake.notes if work else ()) if own + note not in troubles]
        if each.pending and not (work and work.fault):
            notes.append(f"{named}{each.pending}.")
        if each.changed:
            notes.append(named + each.explained)
    if found.lateness.days is None and found.pending and unit.late.costs:
        troubles.append(own + found.lateness.wanted)
    if not settled and any(work.arrival.draft and work.counts for work in works.values()):
        troubles.append(
            f"{own}Moodle has it only as a draft. If that earns nothing, give 0 in overrides.csv."
        )
    if found.lateness.doubt and not settled:
        troubles.append(own + found.lateness.doubt)
    if unit.is_assignment and (steps := found.steps[len(unit.counted) :]):
        notes.append(own + replace(found, steps=steps).explained)
    elif unit.is_assignment and found.lateness.late and not found.pending:
        notes.append(f"{own}late.")
    return tuple(dict.fromkeys(troubles)), tuple(notes)


def _signed(change: float) -> str:
    return f"{'-' if change < 0 else '+'}{number(abs(change))}"
