"""The markers inside a cell: the regions that they fence, and lines that nearly are one."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from grader.course.master.draft import Draft, Kept, MasterCell
from grader.course.problems import quoted

_EDGES = {"BEGIN": "BEGIN", "START": "BEGIN", "END": "END", "STOP": "END"}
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


def lines(draft: Draft, cell: MasterCell, marker: re.Pattern[str]) -> Iterator[Line]:
    """A cell's lines, each with its regions. `marker` finds BEGIN or END, and a region's name."""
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


def refuse_near_misses(draft: Draft, kept: Kept) -> None:
    """Report misspelt markers. They hide nothing, so students would get the solution.

    In small letters it may be an ordinary comment, so then it takes a second sign, such as a partner.
    """
    cell, own = kept.cell, kept.cell.text.split("\n")
    remarks = [each for line in kept.text.starter.split("\n") for each in _remarks(line, cell.is_code)]
    hides = kept.text.starter != cell.text
    is_boundary = cell.cell_type == "raw" or re.fullmatch(r"# *\w+ +\w+", cell.text.strip())
    fences = [remark.words[1:] for remark in remarks if remark.is_loud]
    ends = [remark.words[1:] for remark in remarks if remark.edge == "END"]
    for remark in remarks:
        (first, *rest), meant = remark.words, ""
        region = next((name for name in _REGIONS if rest and _starts(rest[0], name)), "")
        is_paired = remark.edge == "BEGIN" and any(
            end[:1] and is_near(end[0], rest[0].upper()) for end in ends if rest
        )
        is_fence = rest and fences.count(rest) > 1 and "###" in remark.line  # in any language
        if remark.edge and region and (remark.is_loud or is_paired or is_boundary):
            meant = f"`{remark.edge} {region}`"
        elif (is_paired and remark.is_loud and not kept.text.secret) or (
            kept.is_test and not hides and (is_paired or is_fence)
        ):
            meant = "one of your own"
        elif (
            remark.follows_code
            and is_near(first, "SOLUTION")
            and (remark.is_loud or (kept.is_answer and not rest))
        ):
            meant = "`# SOLUTION`"
        elif cell.is_code and is_near(first, "HIDDEN") and all(is_near(word, "TESTS") for word in rest):
            meant = "`BEGIN HIDDEN TESTS`" * (not hides and (remark.is_loud or kept.is_test))
        elif remark.is_loud and is_near(first, "ASSIGNMENT") and is_near(remark.words[-1], "CONFIG"):
            meant = "`# ASSIGNMENT CONFIG`"
        if meant:
            draft.fault(
                cell,
                f"{quoted(remark.line.strip())} looks like a marker, {meant}, but is not read as one, so "
                "students would get what it is to hide. Correct it, or reword it if it is no marker.",
                own.index(remark.line) + 1 if remark.line in own else 0,
            )


class _Remark(NamedTuple):
    """A comment, or a line of text, that is short enough to be a marker."""

    line: str
    words: list[str]
    follows_code: bool

    @property
    def is_loud(self) -> bool:
        return "".join(self.words[:2]).isupper()

    @property
    def edge(self) -> str:
        return next((edge for word, edge in _EDGES.items() if is_near(self.words[0], word)), "")


def _remarks(line: str, is_code: bool) -> Iterator[_Remark]:
    code, *comments = line.split("#") if is_code and "#" in line else ("", line.replace("#", " "))
    for comment in comments if not is_code or "#" in line or (line.isupper() and "=" not in line) else ():
        spaced = re.sub("(?i)(begin|end|hidden|mark)(?=[a-z]{4})", r"\1 ", comment[:200])
        if 0 < len(words := re.findall("[A-Za-z]+", spaced)) <= 8:
            yield _Remark(line, words, bool(code.strip()))


def _starts(word: str, region: str) -> bool:
    return is_near(word.upper().removesuffix("ING"), region.split()[0])


def is_near(word: str, known: str) -> bool:
    """Whether a word is `known` in any letter case, with at most a typing mistake or two."""
    word = word.upper()
    is_alike = word[:1] == known[0] and abs(len(word) - len(known)) < 2
    return is_alike and SequenceMatcher(None, word, known).ratio() >= 0.75
