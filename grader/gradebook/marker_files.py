"""The format of a marker's file, marks/NAME.csv."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from grader.course.problems import quoted, shown
from grader.errors import GradeError
from grader.gradebook import decisions, sheet, table
from grader.gradebook.decisions import Amount, RubricMark
from grader.gradebook.scheme import Topic

FOLDER = "marks"
COLUMNS = ("student", "exercise", "item", "points", "comment")
OPTIONAL = ("line", "item points", "work id")
_CONFLICT = re.compile(r"(<{7}|>{7}) ")
_COPY = re.compile(r"(?i)conflict|\bcopy\b|\(\d+\)$")


def paths(out: Path) -> list[Path]:
    """Without the files that an open spreadsheet leaves beside them."""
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
    """None for an empty file. Raises `GradeError`."""
    found = table.layout(path, COLUMNS, COLUMNS[3:], OPTIONAL)
    for line, row in zip(found.sheet.lines, found.sheet.rows, strict=True) if found else ():
        if _CONFLICT.match(row[0]):
            raise GradeError(
                f"{shown(path)}:{line}: Git has left a conflict here. Keep the rows that you want, "
                "and remove the lines that start with <<<<<<<, ======= and >>>>>>>."
            )
    return found


def mark(marker: str, topic: Topic, cells: Sequence[str]) -> RubricMark:
    """From the cells of a row, from `item` on. Raises ValueError with the remedy."""
    named, cell, comment, line, most, work = cells
    item = next((item for item in topic.rubric if item.id == named), None)
    item = item or next((item for item in topic.rubric if sheet.key(item.id) == sheet.key(named)), None)
    if not topic.rubric:
        raise ValueError(f"{topic.id} has no rubric. Give it one, or put the score in overrides.csv.")
    if not item and (named or cell):
        items = ", ".join(item.id for item in topic.rubric)
        raise ValueError(f"The rubric of {topic.id} has no item {quoted(named)}. Its items are {items}.")
    points = _points(cell, most, item.id, item.points) if item and cell else None
    comment, line = sheet.as_typed(comment), sheet.as_typed(line)
    return RubricMark(marker, topic.id, item.id if item else "", points, comment, line, work)


def _points(cell: str, most: str, item: str, worth: float) -> Amount:
    """Points that were given when the item was worth `most` keep their share of it."""
    then = sheet.number(most) if most else worth
    if not then or then < 0:
        raise ValueError(f"{most!r} is not what {item} was worth. Write a number in item_points, or nothing.")
    if then == worth:
        return decisions.within(cell, item, worth)
    found = decisions.within(cell, item, then, f" It is worth {worth:g} now: write that in item_points.")
    return found if found.percent else Amount(100 * found.value / then, percent=True)
