"""What each number in the markers' files is out of, where its row does not say.

A mark keeps its share when its item's points change. So the records note what the item was worth when each
such number was first read, for as long as the number stays the same.
"""

from collections.abc import Mapping

from grader.course.model import RubricItem
from grader.gradebook import sheet
from grader.gradebook.decisions import Amount
from grader.gradebook.scheme import Topic

Noted = dict[str, dict[str, tuple[float, float]]]
"""By marker, and then by exercise, item and student: a number, and what it is out of."""


class Scales:
    def __init__(self, noted: Noted, before: Mapping[str, Topic]) -> None:
        """`before` has the exercises as the last run left them."""
        self._noted = noted
        self._before = {(id, item.id): item.points for id, topic in before.items() for item in topic.rubric}
        self.read: Noted = {}
        """The numbers that this run has read, to be stored in place of the noted ones."""
        self.changed: dict[tuple[str, str], tuple[float, float]] = {}
        """By exercise and item, its points at the last run and now, if a marker's number depends on it."""

    def out_of(self, marker: str, student: str, id: str, item: RubricItem, number: float) -> float:
        """What a marker's number is out of. It raises ValueError if both the old and the new points fit."""
        key = f"{id} {item.id} {sheet.key(student)}"
        was, now = self._before.get((id, item.id), item.points), item.points
        noted, worth = self._noted.get(marker, {}).get(key, (None, now))
        if noted != number:
            fitting = [each for each in {was, now} if not Amount(number).exceeds(each)]
            if fitting[1:]:
                raise ValueError(
                    f"{item.id} was worth {was:g} and is now worth {now:g}, and this mark is new. "
                    "Write which of the two it is out of, in a column named item_points."
                )
            worth = fitting[0] if fitting else now
        self.read.setdefault(marker, {})[key] = number, worth
        if worth == was != now:
            self.changed[id, item.id] = was, now
        return worth
