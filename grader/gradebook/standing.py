"""A student's graded work, with the teacher's word on it."""

from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from grader.gradebook.overrides import Override
from grader.gradebook.record import Intake, Record
from grader.gradebook.register import Entry
from grader.report.result import Result
from grader.report.text import number, safe


class Work(Struct, frozen=True, dict=True):
    """A graded task, with the teacher's word on it."""

    record: Record
    intake: Intake
    override: Override | None

    @property
    def overridden(self) -> bool:
        return self.override is not None and self.override.score is not None

    @cached_property
    def score(self) -> float | None:
        """None where the grader failed, since that must not pass for a zero."""
        return None if self.record.result.broken and not self.overridden else self.result(False).score

    @property
    def doubt(self) -> str:
        """Why it cannot be shown that the work keeps to `forbid`, if that is why it has no score."""
        said = self.record.result.diagnosis
        return (
            f"{said.message} Read it, and give a score in overrides.csv."
            if said and said.kind == "forbidden"
            else ""
        )

    @property
    def comment(self) -> str:
        return safe(self.override.comment) if self.override else ""

    @cached_property
    def notes(self) -> list[str]:
        notes = [self.intake.trouble] * bool(self.intake.trouble) + list(self.intake.notes)
        if self.overridden:
            notes.append(f"The teacher set this score; the checks gave {number(self.record.result.score)}.")
        return notes

    def result(self, reveal: bool) -> Result:
        result = self.record.shown(reveal)
        if self.override is None or self.override.score is None:
            return result
        return replace(result, score=self.override.score, passed=self.override.score >= result.max_score)


class Standing(Struct, frozen=True, dict=True):
    """All of one student's work."""

    entry: Entry
    works: tuple[Work, ...]
    uncounted: frozenset[str]
    """Exercises that are left out of the total, since a quiz counts them."""
    override: Override | None
    """Of the total."""

    @property
    def counted(self) -> list[Work]:
        return [work for work in self.works if work.record.id not in self.uncounted]

    @cached_property
    def total(self) -> float | None:
        own = self.override
        if own and own.score is not None:
            return own.score
        scores = [work.score for work in self.counted]
        return None if None in scores else round(sum(filter(None, scores)), 9)

    @cached_property
    def most(self) -> float:
        return round(sum(work.record.result.max_score for work in self.counted), 9)

    @property
    def passed(self) -> bool:
        return all(work.result(False).passed for work in self.counted)

    @property
    def comment(self) -> str:
        own = self.override
        return safe(own.comment) if own else ""

    @property
    def comments(self) -> str:
        return " ".join(filter(None, [self.comment, *(work.comment for work in self.works)]))

    @cached_property
    def troubles(self) -> list[str]:
        """What the teacher should look into. One exercise left undone among several is just a zero."""
        found = list(self.entry.flags)
        nothing = all(work.intake.trouble and not work.intake.refused for work in self.works)
        for work in self.works:
            if work.score is None:
                why = work.intake.fault or work.doubt or "the exercise or the grader is at fault."
                found.append(f"{work.record.id} was not graded: {why}")
            elif (work.intake.refused or nothing) and not work.overridden:
                found.append(work.intake.trouble)
        return list(dict.fromkeys(found))

    @cached_property
    def notes(self) -> list[str]:
        troubles = self.troubles
        several = len(self.works) > 1
        return troubles + [
            f"{work.record.id}: {'missing.' if note == work.intake.trouble else note}" if several else note
            for work in self.works
            for note in work.notes
            if note not in troubles
        ]
