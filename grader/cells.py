"""A notebook's code as one text, so that it can be held, compared and edited like any Python file.

Each code cell stands unchanged under a marker line, which has its number and its labels. The text is called
a script of cells. It is never run as a whole: the sandbox splits it again, and gives each cell to IPython.
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import count
from typing import NamedTuple

TEXT = "text:"
"""Starts a label of the first cell: a digest of the text cells, so that a new written answer is new work."""
TEST = "test-cell"
"""The label of a cell that is a teacher's test. A check says how it went, so it is no failed cell."""
BEFORE, AFTER = "before:", "after:"
"""These start a label that names the place beside a cell, and not the cell."""

WRITEFILE = r"""%%(?:write)?file +(?:(?:-a|--append) +)?["']?(?:\./)?"""
"""A pattern for IPython's `%%writefile`, up to the name of the file."""

_START = "# ---- notebook cell "
_MARKER = re.compile(rf"^{_START}(\d{{1,9}}) ----((?: \S+)*)$\n?", re.MULTILINE)


class Cell(NamedTuple):
    number: int
    """The number that "Restart and run all" gives it. Empty cells and text cells have none."""
    line: int
    """The line of the script on which its text starts."""
    source: str
    labels: tuple[str, ...] = ()

    def holds(self, line: int) -> bool:
        return 0 <= line - self.line <= self.source.count("\n")

    @property
    def written_module(self) -> str | None:
        """The path of the Python file that this cell writes with `%%writefile`."""
        found = re.match(rf"""\s*{WRITEFILE}([\w/-]+\.py)["'\s]""", self.source)
        return found[1] if found else None


def script(cells: Iterable[tuple[str, Iterable[str]]], numbers: Iterable[int] = ()) -> str:
    """Join each code cell's text and labels into a script. Without `numbers`, cells count from 1."""
    written = list(cells)
    written = [(source, labels) for source, labels in written if source.strip()] or written[:1] or [("", ())]
    lines = []
    for number, (source, labels) in zip(numbers or count(1), written, strict=False):
        lines.append(" ".join([f"{_START}{number} ----", *filter(None, map(label, labels))]))
        # A line of the cell's own that looks like a marker gets a space at its end.
        lines += (line + " " * bool(_MARKER.match(line)) for line in re.split(r"\r\n|\r|\n", source))
    return "\n".join(lines) + "\n"


def label(text: str) -> str:
    """Turn a text into a label, which is one word."""
    return "_".join(text.split())[:200]


def split(code: str | bytes) -> tuple[Cell, ...]:
    """The cells of a script of cells. Any other code has none."""
    return _split(code) if (_START in code if isinstance(code, str) else _START.encode() in code) else ()


@lru_cache(maxsize=16)
def _split(code: str | bytes) -> tuple[Cell, ...]:
    text = code if isinstance(code, str) else code.decode(errors="replace")
    top, *pieces = _MARKER.split(text)
    line, found = top.count("\n") + 1, []
    if pieces and top.strip():  # an edit has put something above the first cell
        found.append(Cell(0, 1, top))
    for number, labels, source in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
        found.append(Cell(int(number), line + 1, source.removesuffix("\n"), tuple(labels.split())))
        line += source.count("\n") + 1
    return tuple(found)


def without_markers(code: bytes) -> bytes:
    return "\n".join(cell.source for cell in found).encode() if (found := split(code)) else code


def at(cells: Iterable[Cell], line: int) -> Cell | None:
    """The cell that holds a line of the script."""
    return next((cell for cell in cells if cell.holds(line)), None)


def position(cells: Sequence[Cell], label: str | None) -> int | None:
    """The index of the last cell that has exactly this label."""
    return max((n for n, cell in enumerate(cells) if label in cell.labels), default=None)


def labelled(cells: Sequence[Cell], label: str | None) -> int:
    """Count the cells before the last place with this label, or all cells if there is no such place."""
    steps = {label: 0, f"{BEFORE}{label}": 0, f"{AFTER}{label}": 1}
    places = (n + steps[each] for n, cell in enumerate(cells) for each in cell.labels if each in steps)
    return max(places, default=len(cells))


def with_places_of(starter: Sequence[Cell], cells: Sequence[Cell]) -> list[Cell]:
    """Repair the labels of a student's cells, so that checks run where they would in the starter.

    A `grader.check` of the student's own moves no place that a cell marks. A label that was wiped still marks
    its cell, and the place of a cell that was deleted is before the next one that was kept.
    """
    given, present = ({label for cell in each for label in cell.labels} for each in (starter, cells))
    added = {AFTER + label for label in given & present} - given
    found = [cell._replace(labels=tuple(each for each in cell.labels if each not in added)) for cell in cells]
    kept = {label.removeprefix(AFTER): n for n, cell in enumerate(found) for label in cell.labels}
    lost: list[str] = []
    for cell in starter:
        own = [label for label in cell.labels if label != TEST and not label.startswith(TEXT)]
        lost += (BEFORE + label for label in own if label not in kept and not label.startswith(AFTER))
        if lost and (n := next((kept[label] for label in own if label in kept), None)) is not None:
            found[n], lost = found[n]._replace(labels=(*found[n].labels, *lost)), []
        checked = (label.removeprefix(AFTER) for label in own if label.startswith(AFTER))
        lost += (BEFORE + name for name in checked if name not in kept)
    return found
