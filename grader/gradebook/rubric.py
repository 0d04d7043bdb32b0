"""Decides which of the markers' marks count for one piece of work, and adds up the score of each part."""

import re
from collections.abc import Collection, Sequence

from msgspec import Struct

from grader.course.model import RubricItem
from grader.gradebook.decisions import SETTLER, RubricMark
from grader.gradebook.scheme import Topic
from grader.gradebook.score import Score, exact_sum
from grader.gradebook.work import Work
from grader.report.result import Result
from grader.report.text import number, safe
from grader.report.work import Code, LineComment

_LINE = re.compile(r"(?i)(?:(.*[^\s,:])(?:,? line |: ?)|line )?(\d{1,9})")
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
    outdated: bool = False
    """The work has changed since it was marked."""

    @property
    def is_shown(self) -> bool:
        return self.pending or self.points is not None or bool(self.comments)


class Given(Struct, frozen=True, gc=False):
    """The marks that count for one item of one student's work."""

    marks: tuple[tuple[str, float], ...] = ()
    """Pairs of a marker and their points."""
    outdated: bool = False
    overruled: frozenset[str] = frozenset()
    """The markers whose marks gave way to another."""

    @property
    def disputed(self) -> bool:
        return len({points for _, points in self.marks}) > 1

    @property
    def points(self) -> float | None:
        return None if self.disputed or not self.marks else self.marks[0][1]


def given(item: RubricItem, rows: Sequence[RubricMark], stamps: Collection[str] | None) -> Given:
    """The marks that count. Those of the present work (`stamps`) win over older ones, then the settler's win.

    The settler's mark of older work is not dropped: where it differs from a new mark, they are asked again.
    """
    every = [(r, exact_sum([r.earns(item.points)])) for r in rows if r.item == item.id and r.points]
    fresh = [(row, points) for row, points in every if is_fresh(row, stamps)]
    settled = {points for row, points in fresh or every if row.settles}
    pool = (fresh or every) + [(row, points) for row, points in every if row.settles]
    marks = {(row.marker, points): None for row, points in pool if not settled or points in settled}
    counted = {points for _, points in marks}
    overruled = frozenset(row.marker for row, points in every if points not in counted)
    return Given(tuple(marks), bool(every) and not fresh, overruled)


def is_fresh(row: RubricMark, stamps: Collection[str] | None) -> bool:
    return stamps is None or (row.work or row.presumed) in stamps


def items(
    topic: Topic, rows: Sequence[RubricMark], work: Work | None, *, needed: bool
) -> tuple[tuple[ItemMark, ...], tuple[LineComment, ...], tuple[str, ...]]:
    """The mark of each item, the comments on lines, and the comments on the whole exercise.

    `needed` is false for work that waits for no marker, such as work that is missing.
    """
    found, lines = [], list[LineComment]()

    def comments(rows: Sequence[RubricMark]) -> tuple[str, ...]:
        said = [comment(row, work) for row in rows if row.comment]
        lines.extend(each for each in said if isinstance(each, LineComment))
        return tuple(dict.fromkeys(each for each in said if isinstance(each, str)))

    for item in topic.rubric:
        own = given(item, rows, work.stamps if work else None)
        gave = ", ".join(f"{marker} gave {number(points)}" for marker, points in own.marks)
        dispute = (
            f"The markers disagree on {item.id}: {gave}. "
            f"Settle it with `grade mark`, or in marks/{SETTLER}.csv."
        )
        # The reasons for a mark that does not count would mislead the student.
        kept = [row for row in rows if row.item == item.id and row.marker not in own.overruled]
        found.append(
            ItemMark(
                id=item.id,
                text=safe(item.text),
                most=item.points,
                part=safe(item.part),
                points=own.points,
                pending=own.disputed or (needed and not own.marks),
                comments=() if own.disputed else comments(kept),
                dispute=dispute if own.disputed else "",
                outdated=own.outdated,
            )
        )
    general = comments([row for row in rows if not row.item])
    return tuple(found), tuple(dict.fromkeys(lines)), general


def comment(row: RubricMark, work: Work | None) -> LineComment | str:
    """The comment, placed at its line if that is still there. Otherwise a text that names the line."""
    text, line = safe(row.comment), safe(row.line)
    if work and not is_fresh(row, work.stamps):
        return f"About an earlier hand-in{f' ({line})' if line else ''}: {text}"
    if work and (found := place(line, work.record.code)):
        return LineComment(*found, text)
    return f"{line}: {text}" if line else text


def place(line: str, pieces: Sequence[Code]) -> tuple[str, int] | None:
    """Read a `line` cell as a file or cell and a line in it. A number alone is a line of the graded file."""
    if not (found := _LINE.fullmatch(line)):
        return None
    named = [each for each in pieces if each.name.casefold() == (found[1] or "").casefold()]
    for piece in named if found[1] else [each for each in pieces[:1] if "." in each.name]:
        if 0 < int(found[2]) <= piece.text.count("\n") + 1:
            return piece.name, int(found[2])
    return None


def parts(result: Result, marked: Sequence[ItemMark]) -> tuple[Score, ...]:
    """The score of each part, before any override. What names no part makes one part without a name."""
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
