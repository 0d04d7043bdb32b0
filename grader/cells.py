"""A notebook's code as one text, so that it can be held, compared and edited like any Python file.

Each code cell stands unchanged under a marker line, which has its number and its labels. The text is called
a script of cells. It is never run as a whole: the sandbox splits it again, and gives each cell to IPython.
"""

import re
from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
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


def with_read_only(
    starter: Sequence[Cell], read_only: Mapping[str, str], cells: Sequence[Cell]
) -> list[Cell]:
    """A student's cells, with the starter's read-only cells as the teacher wrote them.

    `read_only` has their texts by label. Of a cell that was copied, the last copy gets the text. One that is
    missing is put in its place, since it may have been added after the release. It is numbered after the
    student's last cell. Where no cell of the starter can be told by its labels, none is put in.
    """
    found = list(cells)
    for name, source in read_only.items():
        if (n := position(found, name)) is not None:
            found[n] = found[n]._replace(source=source)
    uses = Counter(label for cell in starter for label in cell.labels)
    names = {name for name in uses if uses[name] == 1 and name != TEST and not name.startswith(TEXT)}
    kept = {label: n for n, cell in enumerate(found) for label in cell.labels if label in names}
    if not kept:
        return found
    number = max(cell.number for cell in found)
    line = max(cell.line + cell.source.count("\n") for cell in (*cells, *found)) + 2
    added, earliest = [], 0
    for n, name in lacking(starter, read_only, found):
        at = earliest = max(earliest, _place(starter[n:], read_only, kept, len(found)))
        number += 1
        added.append((at, Cell(number, line, read_only[name], (name,))))
        line += read_only[name].count("\n") + 2
    for at, cell in reversed(added):
        found.insert(at, cell)
    return found


def lacking(
    starter: Sequence[Cell], read_only: Container[str], cells: Sequence[Cell]
) -> list[tuple[int, str]]:
    """The index and label of each read-only cell that is no test, and that `cells` lack by label and text."""
    labels = {label for cell in cells for label in cell.labels}
    texts = {cell.source.strip() for cell in cells if not any(label in read_only for label in cell.labels)}
    return [
        (n, name)
        for n, cell in enumerate(starter)
        for name in cell.labels
        if name in read_only and name not in labels
        if TEST not in cell.labels and cell.source.strip() not in texts
    ]


def _place(following: Sequence[Cell], read_only: Container[str], kept: Mapping[str, int], end: int) -> int:
    """The index before all that the student has of these cells, as far as the first read-only one."""
    places = [end]
    for cell in following:
        places += (kept[label] for label in cell.labels if label in kept)
        if any(label in read_only and label in kept for label in cell.labels):
            break
    return min(places)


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
