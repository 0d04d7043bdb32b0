"""How two lines of text differ, where they nearly agree."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

_LONGEST = 20_000
_NUMBER = re.compile(r"(-?\d{1,30}(?:\.\d{1,30})?)")


def compare(wanted: str, got: str) -> tuple[str, dict[str, Any]] | None:
    """The one way in which `got` is off, with the column at which it first is."""
    at = first_difference(wanted, got)
    place = {"column": at + 1, "before": got[max(0, at - 20) : at]}
    if wanted == got:
        return None
    if max(len(wanted), len(got)) > _LONGEST:  # only the stretch around the difference is looked at
        start = max(0, at - _LONGEST // 4)
        end = min(first_difference(wanted[::-1], got[::-1]), min(len(wanted), len(got)) - at)
        end = max(0, end - _LONGEST // 4)
        wanted, got, at = wanted[start : len(wanted) - end], got[start : len(got) - end], at - start
        if max(len(wanted), len(got)) > _LONGEST:
            return None
    if wanted.lower() == got.lower():
        return "case", {**place, "typed": got[at], "needed": wanted[at]}
    if "".join(wanted.split()) == "".join(got.split()):
        typed, needed = got[at : at + 1], wanted[at : at + 1]
        if not (typed.isspace() and needed.isspace()):
            return "spacing", {**place, "extra": typed.isspace()}
    ours, theirs = _NUMBER.split(got), _NUMBER.split(wanted)
    if ours[::2] == theirs[::2]:
        numbers = [(a, b) for a, b in zip(theirs[1::2], ours[1::2], strict=True) if a != b]
        if all(_same_but_for_places(a, b) for a, b in numbers):
            needed, typed = numbers[0]
            return "decimals", {"typed": typed, "places": _places(needed), "shown": _places(typed)}
        return None  # another digit is another result, and no slip of the pen
    for skip_wanted, skip_got in ((1, 1), (1, 0), (0, 1)):
        if wanted[at + skip_wanted :] == got[at + skip_got :] and min(len(wanted), len(got)) > 2:
            needed, typed = wanted[at : at + skip_wanted], got[at : at + skip_got]
            return "character", {**place, "typed": _spelt(typed), "needed": _spelt(needed)}
    if re.sub(r"[()\[\]',]", "", got).split() == wanted.replace(",", "").split() and got.lstrip()[:1] in "([":
        return "brackets", {}
    if re.findall(r"\w+", wanted) == re.findall(r"\w+", got) and _NUMBER.findall(wanted) == _NUMBER.findall(
        got
    ):
        return "punctuation", place
    return None


def first_difference(one: Sequence[object], other: Sequence[object]) -> int:
    """The length of what two texts or lists have in common at the start."""
    at, end = 0, min(len(one), len(other))
    for stride in (1024, 1):
        while at + stride <= end and one[at : at + stride] == other[at : at + stride]:
            at += stride
    return at


def same_but_for_numbers(wanted: str, got: str) -> bool:
    short = max(len(wanted), len(got)) <= _LONGEST
    return short and _NUMBER.split(wanted)[::2] == _NUMBER.split(got)[::2]


def _places(number: str) -> int:
    return len(number.partition(".")[2])


def _same_but_for_places(one: str, other: str) -> bool:
    places = min(_places(one), _places(other))
    if _places(one) == _places(other) or abs(float(one) - float(other)) > 0.5000001 * 10.0**-places:
        return False
    # A result of 0 is near to any small number, and more likely comes from a sum that never ran.
    return bool(float(one)) == bool(float(other)) or places > 1


def _spelt(character: str) -> str:
    """A character as it is quoted, with its name if it could be taken for another."""
    if not character:
        return ""
    if character == " ":
        return "a space"
    if character.isascii() and character.isprintable():
        return f"`{character}`"
    name = unicodedata.name(character, repr(character)).lower()
    return f"`{character}` ({name})" if character.isprintable() else f"an invisible character ({name})"
