"""Logs every change of a mark. Its cause is found by comparing the mark's inputs with the last ones."""

import csv
from ast import literal_eval
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from grader.gradebook import sheet
from grader.gradebook.decisions import Decisions, Override, RubricMark
from grader.gradebook.marks import Total
from grader.gradebook.records import Records
from grader.gradebook.scheme import Unit
from grader.gradebook.score import Score
from grader.gradebook.work import Work, stamp
from grader.submissions.download import Student

_PENDING = "pending"


class Change(NamedTuple):
    """A row of history.csv."""

    time: str
    student: str
    name: str
    exercise: str
    before: str
    after: str
    out_of: str
    cause: str
    detail: str


class Basis(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A mark as it was last worked out, and what it was worked out from."""

    cell: str = ""
    most: float = 0
    work: str | None = None
    exercise: str = ""
    checks: float | None = None
    override: Override = Override()
    marking: str = ""
    lateness: str = ""
    comment: str = ""
    time: datetime | None = None
    """The time of the hand-in that times.csv gave."""
    rescaled: list[str] = []
    """The marks that were given when their item was worth other points."""
    looked: dict[str, str] = {}
    """By marker, the digest of the work at the time of their last row without a stamp."""
    marked: str | None = None
    """What release 0.3 stored in place of `looked`: one digest for all the markers."""

    def seen_by(self, given: Sequence[RubricMark]) -> dict[str, str | None]:
        """By marker, the digest of the work that their rows without a stamp are about.

        A new row was written before this run's work came. It does not show what another marker has seen.
        """
        typed = [each for each in given if not each.work]
        known = set(literal_eval(self.marking)) if typed and self.marking else set()
        seen = {each.marker: self.looked.get(each.marker, self.marked) or self.work for each in typed}
        return seen | {each.marker: self.work for each in typed if _row(each) not in known}

    def presumed(self, given: Sequence[RubricMark]) -> list[RubricMark]:
        stamps = {marker: stamp(digest) for marker, digest in self.seen_by(given).items() if digest}
        return [each if each.work else replace(each, presumed=stamps.get(each.marker, "")) for each in given]


class History:
    def __init__(self, records: Records, now: datetime) -> None:
        self._records = records
        self._time = f"{now:%Y-%m-%d %H:%M}"
        self._changes: list[tuple[Student, Change]] = []
        """The changes that this run has made."""
        self.touched: set[tuple[str, str]] = set()
        """Each student and id whose mark, or anything behind it, this run has changed."""

    def note(
        self, student: Student, unit: Unit, total: Total, works: Mapping[str, Work], decisions: Decisions
    ) -> None:
        """Log each change in one student's marks for one unit."""
        causes = []
        for mark in total.marks:
            old, work = self._basis(student, mark.id), works.get(mark.id)
            if old.work == "" and work and work.digest and work.replaced:
                old = replace(old, work=None)  # this is no regrade of what was taken over
            given = [each for each in decisions.marks if each.exercise == mark.id]
            new = Basis(
                work=work.digest if work else None,
                exercise=work.exercise if work else "",
                checks=work.record.result.score if work and not work.fault else None,
                override=_override_of(decisions, mark.id),
                marking=repr(sorted(map(_row, given))) if given else "",
                time=decisions.time,
                rescaled=sorted(f"{each.marker} {each.item} {each.out_of}" for each in given if each.out_of),
                looked={
                    marker: seen or (work.digest if work else "")
                    for marker, seen in old.seen_by(given).items()
                },
            )
            causes += self._log(student, mark, old, new, [], _why(work))
        if unit.is_assignment:
            late = f"{total.lateness.days} {unit.late}" if total.lateness.late else ""
            new = Basis(override=_override_of(decisions, unit.id), lateness=late)
            self._log(student, total, self._basis(student, unit.id), new, causes, total.lateness.said)

    def presume(self, student: str, decisions: Decisions) -> None:
        """Fill in `presumed` for each marker's row that does not say which work it is about."""
        for id in dict.fromkeys(each.exercise for each in decisions.marks if not each.work):
            given = [each for each in decisions.marks if each.exercise == id]
            others = [each for each in decisions.marks if each.exercise != id]
            decisions.marks = others + (self._records.basis(student, id, Basis) or Basis()).presumed(given)

    def note_total(self, student: Student, total: Score, override: Override) -> None:
        """Log a change of the running total, but only while the teacher overrides it."""
        old, override = self._basis(student, total.id), replace(override, comment="")
        if override.counts or old.override.counts:
            causes = [change.cause for who, change in self._changes if who == student]
            self._log(student, total, old, Basis(override=override), causes, "")

    def remove(self, student: Student, id: str, cause: str) -> None:
        self._log(student, Score(id=id, most=0), self._basis(student, id), Basis(), [cause], "")

    def take_over(self, student: Student, mark: Score, work: Work, override: Override) -> None:
        new = Basis(most=mark.most, work=work.digest, checks=work.record.result.score, override=override)
        self._log(student, mark, new, new, ["taken over"], "From the results that were in this folder.")
        self._changes.pop()  # it is where this run starts from

    def typed_time(self, student: Student, id: str) -> datetime | None:
        """What times.csv said when the mark was last worked out."""
        return self._basis(student, id).time

    def was_set(self, student: Student, id: str) -> bool:
        """Whether the teacher had set the score when the mark was last worked out."""
        return self._basis(student, id).override.score is not None

    def decided(self) -> set[tuple[str, str]]:
        """By student and id, the marks that the teacher's own scores have changed in this run."""
        own = {"override", "marking"}
        return {(who.id, c.exercise) for who, c in self._changes if own & set(c.cause.split(", "))}

    def join(self, student: Student, into: Student, ids: list[str]) -> None:
        """Move the history of `student` to `into`. Of the columns `ids`, `into` takes each that it lacks."""
        for id in ids:
            if (basis := self._basis(student, id)).cell and not self._basis(into, id).cell:
                self._records.keep_basis(into.id, id, basis)
        self._records.join(student.id, into.id)

    def of(self, student: Student, ids: list[str]) -> list[Change]:
        lines = self._records.history(student.id, ids)
        return [Change(*row) for row in csv.reader(line.decode(errors="replace") for line in lines)]

    def moved(self) -> list[tuple[str, Change]]:
        """The marks that this run has changed, each with the student's name. A first mark is no change."""
        net: dict[tuple[str, str], Change] = {}
        for student, change in self._changes:
            first = net.get((student.who, change.exercise), change)
            net[student.who, change.exercise] = change._replace(before=first.before)
        return [(who, c) for (who, _), c in net.items() if c.before not in ("", _PENDING, c.after)]

    def earlier(self) -> dict[tuple[str, str], list[tuple[float, float]]]:
        """By student and id, the marks that have since changed, each with what it was out of."""
        found = defaultdict(list)
        for student, id, before, most in self._records.replaced():
            found[student, id].append((before, most))
        return found

    def sheet(self) -> bytes:
        return sheet.encode([Change._fields]) + self._records.whole_history()

    def _basis(self, student: Student, id: str) -> Basis:
        return self._records.basis(student.id, id, Basis) or Basis()

    def _log(
        self, student: Student, score: Score, old: Basis, new: Basis, more: list[str], why: str
    ) -> list[str]:
        """Store the new basis. If the mark has changed, log that and return the causes."""
        new = replace(
            new, cell=_PENDING if score.pending else score.cell, most=score.most, comment=score.comment
        )
        if new != old:
            self._records.keep_basis(student.id, score.id, new)
            self.touched.add((student.id, score.id))
        if new.cell == old.cell and (new.most == old.most or not new.cell):
            return []
        causes = list(dict.fromkeys([*more, *_causes(old, new)])) or ["changed course"]
        detail = " ".join(filter(None, [why, score.explained if score.steps else "", score.comment]))
        who, name, id = map(sheet.text, (student.id, student.name, score.id))
        most = sheet.points(score.most)
        change = Change(
            self._time, who, name, id, old.cell, new.cell, most, ", ".join(causes), sheet.text(detail)
        )
        self._records.log(
            student.id, score.id, sheet.number(old.cell), old.most, sheet.encode([change], bom=False)
        )
        self._changes.append((student, change))
        return causes


def _causes(old: Basis, new: Basis) -> Iterator[str]:
    if new.work is not None and new.work != old.work:
        yield "new work" if old.work != "" else "regrade"
    elif new.work is not None and (new.checks, new.most) != (old.checks, old.most):
        yield "changed exercise" if new.exercise != old.exercise or new.most != old.most else "regrade"
    if new.marking != old.marking or (new.rescaled != old.rescaled and new.most == old.most):
        yield "marking"
    for cause in ("override", "lateness"):
        if getattr(new, cause) != getattr(old, cause):
            yield cause


def _row(mark: RubricMark) -> str:
    """A marker's row as the records store it. For a row of five columns, every release writes the same."""
    fields = ["marker", "exercise", "item", "points", "comment"]
    fields += [field for field in ("line", "work") if getattr(mark, field)]
    return f"RubricMark({', '.join(f'{field}={getattr(mark, field)!r}' for field in fields)})"


def _override_of(decisions: Decisions, id: str) -> Override:
    return replace(decisions.overrides.get(id, Override()), comment="")


def _why(work: Work | None) -> str:
    """What the checks found, so that the row makes sense once the work itself has been replaced."""
    if not work or work.intake.trouble or work.fault:
        return work.intake.trouble or work.fault if work else ""
    failed = [check.name for check in work.record.result.problems]
    return f"Not passed: {', '.join(failed[:5])}{', ...' if failed[5:] else '.'}" if failed else ""
