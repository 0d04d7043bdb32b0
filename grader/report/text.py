"""Makes any text fit to show."""

import re
import shlex
from collections.abc import Sequence

# Controls, line and direction overrides, lone surrogates, and the two code points that XML refuses.
_UNSAFE = "[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"


def escape(character: str) -> str:
    return character.encode("unicode_escape").decode()


def safe(text: str) -> str:
    """Spell out what could drive a terminal or spoil a file."""
    if text.replace("\n", "").isprintable():
        return text
    return re.sub(_UNSAFE, lambda found: escape(found[0]), text.replace("\r\n", "\n")).expandtabs(4)


def shorten(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."


def excerpt(text: str, *, lines: int = 12, width: int = 200) -> str:
    """The start of a long text, safe to show."""
    rows = text.rstrip().split("\n", lines)
    shown = [shorten(row.removesuffix("\r"), width) for row in rows[:lines]]
    return safe("\n".join(shown + ["..."] * (len(rows) > lines)))


def number(value: float, most: float | None = None, places: int = 2) -> str:
    """A score as people write it: 1, 0.5, 0.33.

    It gets more places where rounding would make it 0 or `most`, which by default is any whole number.
    """
    return f"{value:.{_places(value, most, places)}f}".rstrip("0").rstrip(".")


def _places(value: float, most: float | None, least: int) -> int:
    ends = [end for end in (0, round(value) if most is None else most) if abs(value - end) > 1e-9]
    return next((n for n in range(least, 10) if all(round(value, n) != round(end, n) for end in ends)), 10)


def command_line(arguments: Sequence[str], file: str) -> str:
    return shorten(safe(shlex.join(["python", file, *arguments])), 300)


def plural(count: float, noun: str) -> str:
    return f"{number(count)} {noun}{'' if count == 1 else 's'}"


def score(earned: float, most: float) -> str:
    return f"{number(earned, most)} of {number(most, places=_places(earned, most, 2))}"
