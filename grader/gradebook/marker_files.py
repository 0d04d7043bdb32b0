"""The format of a marker's file, marks/NAME.csv."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from grader.course.problems import quoted, shown
from grader.errors import GradeError
from grader.gradebook import decisions, sheet, table
from grader.gradebook.decisions import RubricMark
from grader.gradebook.scales import Scales
from grader.gradebook.scheme import Topic

FOLDER = "marks"
COLUMNS = ("student", "exercise", "item", "points", "comment")
OPTIONAL = ("line", "item points", "work id")
_CONFLICT = re.compile(r"(<{7}|>{7}) ")
_COPY = re.compile(r"(?i)conflict|\bcopy\b|\(\d+\)$")


def paths(out: Path) -> list[Path]:
    """The markers' files, without the lock files that an open spreadsheet leaves beside them."""
    found = (out / FOLDER).glob("*.[cC][sS][vV]")
    return sorted(path for path in found if not path.name.startswith((".", "~$")))


def copies(files: Sequence[Path]) -> Iterator[str]:
    """A remark on each second version of a file that a shared drive has made."""
    for path in (path for path in files if _COPY.search(path.stem)):
        if first := next((each for each in files if each != path and path.stem.startswith(each.stem)), None):
            yield (
                f"{shown(path)} seems to be a copy of {first.name}, and counts as another marker's file. "
                f"Move the rows that you want to {first.name}, and delete the copy."
            )


def layout(path: Path) -> table.Layout | None:
    """The file's rows and columns, or None if it is empty. A faulty file raises `GradeError`."""
    if found := table.layout(path, COLUMNS, COLUMNS[3:], OPTIONAL):
        refuse_conflict(found)
    return found


def refuse_conflict(found: table.Layout) -> None:
    for line, row in zip(found.sheet.lines, found.sheet.rows, strict=True):
        if row and _CONFLICT.match(row[0]):
            raise GradeError(
                f"{found.file}:{line}: Git has left a conflict here. Keep the rows that you want, "
                "and remove the lines that start with <<<<<<<, ======= and >>>>>>>."
            )


def mark(marker: str, student: str, topic: Topic, cells: Sequence[str], scales: Scales) -> RubricMark:
    """Read a row, given its student and its cells from `item` on. A faulty row raises ValueError."""
    named, cell, comment, line, most, work = cells
    item = next((item for item in topic.rubric if item.id == named), None)
    item = item or next((item for item in topic.rubric if sheet.key(item.id) == sheet.key(named)), None)
    if not topic.rubric:
        raise ValueError(f"{topic.id} has no rubric. Give it one, or put the score in overrides.csv.")
    if not item and (named or cell):
        items = ", ".join(item.id for item in topic.rubric)
        raise ValueError(f"The rubric of {topic.id} has no item {quoted(named)}. Its items are {items}.")
    comment, line = sheet.as_typed(comment), sheet.as_typed(line)
    if not item or not cell:
        return RubricMark(marker, topic.id, item.id if item else "", None, comment, line, work)
    given, then = decisions.within(cell, item.id, None), sheet.number(most) if most else item.points
    if not then or then < 0:
        raise ValueError(
            f"{most!r} is not what {item.id} was worth. Write a number in item_points, or nothing."
        )
    if not most and given.value and not given.percent:
        then = scales.out_of(marker, student, topic.id, item, given.value)
    is_changed = then != item.points
    remedy = f" It is worth {item.points:g} now: write that in item_points." * is_changed
    points = decisions.within(cell, item.id, then, remedy)
    return RubricMark(marker, topic.id, item.id, points, comment, line, work, out_of=then * is_changed)
