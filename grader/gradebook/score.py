"""A number in the gradebook, or the reason why there is none."""

from collections.abc import Iterable

from msgspec import Struct

from grader.report import text


class Score(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    id: str
    most: float
    points: float | None = None
    """The points are None if the score is pending, excused or absent."""
    pending: str = ""
    """What it is waiting for, in a few words."""
    excused: bool = False
    absent: bool = False
    """No hand-in was given for it. It counts as 0 in a sum, but is no mark to upload."""
    steps: tuple[tuple[str, str], ...] = ()
    """The sum that leads to it, as labels and amounts."""
    comment: str = ""

    @property
    def cell(self) -> str:
        if self.points is not None:
            return text.number(self.points, self.most, places=4)
        return "EX" if self.excused else ""

    @property
    def shown(self) -> str:
        if self.points is not None:
            return text.score(self.points, self.most)
        return "Excused" if self.excused else self.pending or "No hand-in"

    @property
    def explained(self) -> str:
        """The sum on one line."""
        return "; ".join(f"{label}: {amount}" if amount else label for label, amount in self.steps) + "."

    @property
    def is_full(self) -> bool:
        return self.points is not None and self.points >= self.most


def exact_sum(points: Iterable[float | None]) -> float:
    """Add without rounding errors: 0.1 and 0.2 make 0.3, and three thirds make 1. None counts as 0."""
    total = sum(filter(None, points), 0.0)
    return rounded if abs((rounded := round(total, 8)) - total) < 1e-11 else total
