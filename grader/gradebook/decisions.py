"""What the teacher has decided about one student's work, and how its numbers are written."""

import re
import unicodedata
from datetime import datetime
from functools import lru_cache

from msgspec import Struct

from grader.gradebook import sheet
from grader.report.text import plural

SETTLER = "final"
"""The marker whose marks settle a disagreement."""


class Amount(Struct, frozen=True):
    value: float
    percent: bool = False

    def of(self, points: float) -> float:
        return self.value * points / 100 if self.percent else self.value

    def exceeds(self, points: float) -> bool:
        return abs(self.value) > (100 if self.percent else points) + 1e-9


class Override(Struct, frozen=True, kw_only=True, omit_defaults=True):
    score: Amount | None = None
    adjust: Amount | None = None
    excused: bool = False
    comment: str = ""

    @property
    def sets(self) -> bool:
        """Whether it sets or excuses the score, so that the work itself no longer matters."""
        return self.excused or self.score is not None

    @property
    def counts(self) -> bool:
        return self.sets or self.adjust is not None


class RubricMark(Struct, frozen=True):
    marker: str
    exercise: str
    item: str
    """The id of the rubric's item. It is empty for a comment on the whole exercise."""
    points: Amount | None
    comment: str
    line: str = ""
    """Which line the comment is about, as in `Cell 3 line 2`."""
    work: str = ""
    """The `work.stamp` of the work that was marked, if the row has it."""
    presumed: str = ""
    """For a row without a stamp, the stamp of the work that was stored when the row was first read."""
    out_of: float = 0
    """What the item was worth when `points` were given, if it has been changed since."""

    def earns(self, worth: float) -> float:
        """The points that this mark gives, if its item is now worth `worth`."""
        assert self.points
        return self.points.of(self.out_of) * worth / self.out_of if self.out_of else self.points.of(worth)

    @property
    def settles(self) -> bool:
        """Whether this is the settler's mark. A copy of that file counts too, so that a clash is seen."""
        return bool(re.match(rf"(?i){SETTLER}(?![^\W_])", self.marker))


class Decisions(Struct, kw_only=True, omit_defaults=True):
    """All that the teacher's files say about one student and one unit."""

    overrides: dict[str, Override] = {}
    due: datetime | None = None
    time: datetime | None = None
    marks: list[RubricMark] = []


def override(score: str, adjust: str, comment: str, id: str, points: float | None) -> Override:
    """Read a row's cells, or raise ValueError. `points` is the maximum, or None if that is not known yet."""
    if score and adjust:
        raise ValueError("The row has both `score` and `adjust`. Keep one of the two.")
    if score.casefold() in ("ex", "excused"):
        return Override(excused=True, comment=comment)
    if _plain(score).startswith(("+", "-")) and amount(score):
        raise ValueError(
            f"{score!r} has a sign, and `score` sets the mark. "
            "To add or take away points, write it in a column named `adjust`, and leave `score` empty."
        )
    if score:
        bonus = " For a bonus, use the column `adjust`."
        return Override(score=within(score, id, points, bonus, " EX excuses the work."), comment=comment)
    change = amount(adjust)
    if adjust and not change:
        raise ValueError(f"{adjust!r} is not an adjustment. Write points (1, -0.5) or a share (-10%).")
    if change and points and change.exceeds(points):
        raise ValueError(_too_much(adjust, id, points))
    return Override(adjust=change, comment=comment)


def within(cell: str, id: str, points: float | None, bonus: str = "", other: str = "") -> Amount:
    """Read a score from 0 to `points`, or raise ValueError. `bonus` and `other` are added to its message."""
    found = amount(cell)
    if not found or found.value < 0:
        raise ValueError(f"{cell!r} is not a score. Write points from 0 up (1.5) or a share (80%).{other}")
    if points is not None and found.exceeds(points):
        raise ValueError(_too_much(cell, id, points) + bonus)
    return found


@lru_cache(maxsize=1024)
def amount(cell: str) -> Amount | None:
    plain = _plain(cell)
    number = sheet.number(plain.removesuffix("%"))
    return None if number is None else Amount(number, plain.endswith("%"))


def _plain(cell: str) -> str:
    """The cell with an ordinary minus sign, and without the quote that stops a spreadsheet's formula."""
    return unicodedata.normalize("NFKC", cell).removeprefix("'").replace("−", "-").replace("–", "-")


def _too_much(cell: str, id: str, points: float) -> str:
    share = "" if "%" in cell else f" For a share of them, write {cell}%."
    return f"{cell!r} is more than the {plural(points, 'point')} of {id}.{share}"
