"""What the markers' files come to for one piece of work, and the score of each of its parts."""

from collections.abc import Sequence

from msgspec import Struct

from grader.gradebook.decisions import SETTLER, RubricMark
from grader.gradebook.scheme import Topic
from grader.gradebook.score import Score, exact_sum
from grader.report.result import Result
from grader.report.text import number, safe

UNMARKED = "Not marked yet"


class ItemMark(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    id: str
    text: str
    most: float
    part: str = ""
    points: float | None = None
    pending: bool = False
    comments: tuple[str, ...] = ()
    dispute: str = ""
    """Which markers disagree. It is for the teacher alone."""

    @property
    def is_shown(self) -> bool:
        return self.pending or self.points is not None or bool(self.comments)


def items(topic: Topic, given: Sequence[RubricMark], *, needed: bool) -> tuple[ItemMark, ...]:
    """`needed` is false for work that waits for no marker, such as work that is missing."""
    found = []
    for item in topic.rubric:
        rows = [each for each in given if each.item == item.id]
        marks = {each.marker: exact_sum([each.points.of(item.points)]) for each in rows if each.points}
        if settler := next((marker for marker in marks if marker.casefold() == SETTLER), None):
            marks = {marker: points for marker, points in marks.items() if points == marks[settler]}
            rows = [each for each in rows if each.marker in marks or not each.points]
        agreed, dispute = set(marks.values()), ""
        if len(agreed) > 1:
            gave = ", ".join(f"{marker} gave {number(points)}" for marker, points in marks.items())
            dispute = f"The markers disagree on {item.id}: {gave}. Settle it in marks/{SETTLER}.csv."
        found.append(
            ItemMark(
                id=item.id,
                text=safe(item.text),
                most=item.points,
                part=safe(item.part),
                points=next(iter(agreed)) if len(agreed) == 1 else None,
                pending=bool(dispute) or (needed and not agreed),
                comments=() if dispute else tuple(dict.fromkeys(safe(r.comment) for r in rows if r.comment)),
                dispute=dispute,
            )
        )
    return tuple(found)


def parts(result: Result, marked: Sequence[ItemMark]) -> tuple[Score, ...]:
    """They add up to the mark before any override. What names no part makes one without a name."""
    if not result.parts and not any(item.part for item in marked):
        return ()
    pieces = [(part.name, None if result.broken else part.score, part.max_score) for part in result.parts]
    if not pieces and result.max_score:
        pieces = [("", None if result.broken else result.score, result.max_score)]
    pieces += [(item.part, None if item.pending else item.points or 0, item.most) for item in marked]
    found = []
    for name in sorted(dict.fromkeys(name for name, _, _ in pieces), key=lambda name: not name):
        scores = [score for part, score, _ in pieces if part == name]
        points = None if None in scores else exact_sum(scores)
        most = exact_sum(most for part, _, most in pieces if part == name)
        pending = "" if points is not None else "Not graded" if result.broken else UNMARKED
        found.append(Score(id=name, points=points, most=most, pending=pending))
    return tuple(found)
