"""One student's line in the gradebook, from which every output is made."""

from collections.abc import Collection
from functools import cached_property

from msgspec import Struct

from grader.gradebook import marks
from grader.gradebook.decisions import Override
from grader.gradebook.marks import Mark, Total
from grader.gradebook.records import Person
from grader.gradebook.score import Score


class Standing(Struct, frozen=True, kw_only=True, dict=True):
    person: Person
    number: int
    """Their place in the order of enrolment, which a new student does not change."""
    totals: dict[str, Total]
    """Their total for each unit, in the scheme's order."""
    counted: frozenset[str]
    own: tuple[frozenset[str], Override] | None
    """The teacher's override of the sum of some units."""

    @cached_property
    def total(self) -> Score:
        return self.sum_of(self.totals, self.counted)

    def sum_of(self, ids: Collection[str], counted: Collection[str]) -> Score:
        return marks.running_total([each for id, each in self.totals.items() if id in ids], counted, self.own)

    def mark(self, id: str) -> Mark:
        return next(mark for total in self.totals.values() for mark in total.marks if mark.id == id)

    @property
    def passed(self) -> bool:
        return all(total.passed or total.excused for id, total in self.totals.items() if id in self.counted)

    @cached_property
    def late(self) -> bool:
        return any(total.lateness.late for total in self.totals.values())

    @cached_property
    def troubles(self) -> list[str]:
        return list(dict.fromkeys(trouble for total in self.totals.values() for trouble in total.troubles))

    @cached_property
    def notes(self) -> str:
        notes = [*self.troubles, *(note for total in self.totals.values() for note in total.notes)]
        return " ".join(notes + [self.total.explained] * bool(self.total.steps))

    @property
    def comments(self) -> str:
        comments = [self.total.comment, *[total.comments for total in self.totals.values()]]
        return " ".join(filter(None, comments))
