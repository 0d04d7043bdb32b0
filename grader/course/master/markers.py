"""The markers inside a cell: the regions that they fence, and lines that nearly are one."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from typing import NamedTuple

from grader.course.master.draft import Cell, Draft
from grader.course.problems import quoted

_EDGES = ("BEGIN", "END")
_SUBJECTS = ("SOLUTION", "HIDDEN", "MARK", "PROMPT", "QUESTION", "TESTS", "IGNORE")
_WHOLE = {"HIDDEN": "HIDDEN TESTS", "MARK": "MARK SCHEME"}


class Line(NamedTuple):
    number: int
    text: str
    inside: tuple[str, ...]
    """The regions that it lies in or fences, the outermost first."""
    edge: str = ""
    """BEGIN or END, if it is a marker."""

    @property
    def indent(self) -> str:
        return self.text[: len(self.text) - len(self.text.lstrip())]


def lines(draft: Draft, cell: Cell, marker: re.Pattern[str]) -> Iterator[Line]:
    """`marker` finds BEGIN or END, and a region's name. Markers that do not pair up are faults."""
    opened: dict[str, int] = {}
    for number, text in enumerate(cell.text.split("\n"), 1):
        found = marker.search(text)
        edge, name = (found[1], found[2]) if found else ("", "")
        if edge == "BEGIN":
            if name in opened:
                draft.fault(cell, f"`END {name}` is missing before this second `BEGIN {name}`.", number)
            opened[name] = number
        yield Line(number, text, tuple(opened), edge)
        if edge == "END" and opened.pop(name, None) is None:
            draft.fault(cell, f"`END {name}` has no `BEGIN {name}` before it. Check its spelling.", number)
    for name, number in opened.items():
        draft.fault(cell, f"`BEGIN {name}` has no `END {name}` in this cell. Check its spelling.", number)


def refuse_near_misses(draft: Draft, cell: Cell, text: str) -> None:
    """`text` is what students would get of a cell. A marker that is still in it has hidden nothing."""
    own = cell.text.split("\n")
    for line in text.split("\n"):
        if meant := _meant(line, cell.is_code):
            draft.fault(
                cell,
                f"{quoted(line.strip())} looks like the marker `{meant}`, but is not read as one, so "
                "students would get what it is to hide. Correct it, or reword it if it is no marker.",
                own.index(line) + 1 if line in own else 0,
            )


def is_near(word: str, known: str) -> bool:
    return bool(get_close_matches(word.upper(), [known], cutoff=0.78))


def _meant(line: str, is_code: bool) -> str:
    code, _, comment = line.rpartition("#")
    if is_code and not comment.isupper() and "#" not in line:
        return ""
    words = re.findall(r"[A-Z]+", comment.upper()) if len(comment) < 80 else []
    if not 0 < len(words) <= 4:
        return ""
    if is_code and code.strip(" \t#") and is_near(words[0], "SOLUTION"):
        is_marker = len(words) == 1 or comment.isupper()
        return "# SOLUTION" if is_marker else ""
    joined = re.fullmatch(r"(BEGIN|END)(\w+)", words[0])
    first, second, *_ = [*joined.groups(), ""] if joined else [*words, ""]
    first = "BEGIN" if first == "START" else first
    edge = get_close_matches(first, _EDGES, 1, 0.75)
    subject = edge and get_close_matches(re.sub("(?<=HIDDEN|..MARK).*", "", second), _SUBJECTS, 1, 0.78)
    if not subject or (len(words) > 2 and subject[0] not in _WHOLE and not comment.isupper()):
        return ""  # a sentence, such as "Start solution here"
    return f"{edge[0]} {_WHOLE.get(subject[0], subject[0])}"
