"""Short diffs in which every difference can be seen, however small or far to the right."""

import unicodedata
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Literal

from grader.diagnosis.texts import first_difference
from grader.report.result import DiffLine
from grader.report.text import escape

Remark = Callable[..., str]
"""Words a note under the rows, from the facts that `templates/diff_note.txt` takes."""

_CONTEXT = 2  # equal lines shown before the first difference
_CHANGES = 4  # differing lines shown
_WINDOW = 40  # lines that are aligned, which keeps the work the same for any length of output
_WIDTH = 60


def of_lines(expected: list[str], got: list[str], remark: Remark) -> tuple[DiffLine, ...]:
    start = first_difference(expected, got)
    rows = [_whole("same", index + 1, expected[index]) for index in range(max(0, start - _CONTEXT), start)]
    notes: list[DiffLine] = []
    changes = 0
    for left, right in _aligned(expected, got, start):
        if left is not None and right is not None and expected[left] == got[right]:
            if rows[-1:] and rows[-1].side != "same":
                rows.append(_whole("same", right + 1, got[right]))
            continue
        changes += 1
        if changes > _CHANGES:
            notes.append(DiffLine(side="note", before=remark(about="more")))
            break
        if left is not None and right is not None:
            rows += _pair(expected[left], got[right], left + 1, right + 1)
            notes = notes or _odd_characters(expected[left], got[right], remark)
        elif left is not None:
            rows.append(_lone("expected", left + 1, expected[left], remark))
        elif right is not None:
            rows.append(_lone("got", right + 1, got[right], remark))
    return (*rows, *notes)


def of_values(expected: str, got: str, remark: Remark) -> tuple[DiffLine, ...]:
    return (*_pair(expected, got, None, None), *_odd_characters(expected, got, remark))


def _aligned(expected: list[str], got: list[str], start: int) -> Iterator[tuple[int | None, int | None]]:
    """Pairs of indexes from `start` on, with None for a line that one side lacks."""
    left, right = expected[start : start + _WINDOW], got[start : start + _WINDOW]
    cut = max(len(expected), len(got)) > start + _WINDOW
    for _, a, b, c, d in SequenceMatcher(None, left, right, autojunk=False).get_opcodes():
        if cut and (a, c) != (0, 0) and max(b, d) == _WINDOW:
            return  # what differs at the window's edge may only have been pushed past it
        yield from zip_longest(range(start + a, start + b), range(start + c, start + d))


def _whole(side: Literal["same", "expected", "got"], number: int, line: str) -> DiffLine:
    return DiffLine(side=side, number=number, before=_head(line, _WIDTH))


def _lone(side: Literal["expected", "got"], number: int, line: str, remark: Remark) -> DiffLine:
    return DiffLine(side=side, number=number, marked=_head(line, _WIDTH) or remark(about="empty"))


def _common_ends(expected: str, got: str) -> tuple[int, int]:
    start = first_difference(expected, got)
    return start, first_difference(expected[start:][::-1], got[start:][::-1])


def _pair(expected: str, got: str, left: int | None, right: int | None) -> list[DiffLine]:
    start, end = _common_ends(expected, got)
    fits = max(len(expected), len(got)) <= _WIDTH
    before = _visible(expected[:start]) if fits else _tail(expected[:start], _WIDTH // 2)

    def row(side: Literal["expected", "got"], number: int | None, line: str) -> DiffLine:
        middle = line[start : len(line) - end]
        room = _WIDTH if fits else _WIDTH - len(before)
        marked = _head(middle, room)
        after = _head(line[len(line) - end :], max(room - len(middle), 10)) if len(middle) <= room else ""
        # Spaces at the edge of a highlight would not show.
        core = marked.strip(" ")
        lead = len(marked) - len(marked.lstrip(" "))
        marked = "·" * lead + core + "·" * (len(marked) - lead - len(core))
        return DiffLine(side=side, number=number, before=before, marked=marked, after=after)

    return [row("expected", left, expected), row("got", right, got)]


def _odd_characters(expected: str, got: str, remark: Remark) -> list[DiffLine]:
    """Names the first characters that differ, where the eye might not tell them apart."""
    start, end = _common_ends(expected, got)
    pair = [line[start : len(line) - end] for line in (expected, got)]
    if not any(not part[:1].isascii() or not part[:1].isprintable() for part in pair):
        spaces = any(part != part.strip(" ") for part in pair)
        return [DiffLine(side="note", before=remark(about="spaces"))] if spaces else []
    names = [_name(part[0]) if part else "" for part in pair]
    return [DiffLine(side="note", before=remark(about="character", expected=names[0], got=names[1]))]


def _name(character: str) -> str:
    name = {"\t": "tab"}.get(character) or unicodedata.name(character, "control character")
    return f"{name.lower()} (U+{ord(character):04X})"


def _visible(text: str) -> str:
    return "".join(c if c.isprintable() and not unicodedata.combining(c) else escape(c) for c in text)


def _head(text: str, width: int) -> str:
    return _visible(text[:width]) + "..." * (len(text) > width)


def _tail(text: str, width: int) -> str:
    return "..." * (len(text) > width) + _visible(text[-width:])
