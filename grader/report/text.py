"""Makes any text fit to show."""

import re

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


def number(value: float) -> str:
    """A score as people write it: 1, 0.5, 0.33."""
    return f"{value:.2f}".rstrip("0").rstrip(".")


def plural(count: float, noun: str) -> str:
    return f"{number(count)} {noun}{'' if count == 1 else 's'}"


def score(earned: float, most: float) -> str:
    """Rounding never turns a score that falls short into full marks."""
    short = earned < most and number(earned) == number(most)
    return f"{f'{earned:g}' if short else number(earned)} of {number(most)}"
