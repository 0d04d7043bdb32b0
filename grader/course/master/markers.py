"""The markers inside a cell: the regions that they fence, and lines that nearly are one."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from grader.course.master.draft import Cell, Draft
from grader.course.problems import quoted

_EDGES = ("BEGIN", "END")
_REGIONS = ("SOLUTION", "HIDDEN TESTS", "MARK SCHEME", "PROMPT", "QUESTION", "TESTS", "IGNORE")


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
    """Whether it is that word in any letter case, with at most a slip or two."""
    word = word.upper()
    is_alike = word[:1] == known[0] and abs(len(word) - len(known)) < 2
    return is_alike and SequenceMatcher(None, word, known).ratio() >= 0.75


def _meant(line: str, is_code: bool) -> str:
    code, *comments = line.split("#") if is_code and "#" in line else ("", line.replace("#", " "))
    if is_code and "#" not in line and not line.isupper():
        return ""
    for comment in comments:
        words = re.findall(
            "[A-Za-z]+", re.sub("(?i)(begin|end|hidden|mark)(?=[a-z]{4})", r"\1 ", comment[:80])
        )
        if not 0 < len(words) <= 4:
            continue
        is_loud = comment.isupper()
        if code.strip() and is_near(words[0], "SOLUTION") and (len(words) == 1 or is_loud):
            return "# SOLUTION"
        if (
            is_code
            and is_near(words[0], "HIDDEN")
            and (is_near(words[-1], "TESTS") or (is_loud and len(words) == 1))
        ):
            return "BEGIN HIDDEN TESTS"
        if is_loud and is_near(words[0], "ASSIGNMENT") and is_near(words[-1], "CONFIG"):
            return "# ASSIGNMENT CONFIG"
        edge = (
            "BEGIN" if words[0].upper() == "START" else next((e for e in _EDGES if is_near(words[0], e)), "")
        )
        for name in _REGIONS if edge and len(words) > 1 else ():
            first = name.split()[0]
            # Otherwise it is a sentence, such as "Start solution here".
            is_bare = is_loud or len(words) <= len(name.split()) + 1
            if is_bare and (is_near(words[1], first) or words[1].upper() == f"{first}ING"):
                return f"{edge} {name}"
    return ""
