"""Looks for a text or a pattern in what a program has shown, as a person who reads the screen would."""

import re
from contextlib import suppress

from grader.grading import showing
from grader.grading.compare import normal_output, without_colour
from grader.grading.observations import MAX_PRINTED
from grader.grading.verdict import Observation, Value
from grader.sandbox.trouble import Trouble

PATTERN_SECONDS = 10

_NUMBER = r"-?\d+(?:\.\d+)?"
_MINUS = r"(?<![\w-])[-\u2212]"  # after a letter or a digit it joins two things, and several draw a line
_CURRENCY = "[$€£¥₹]"
_EXPONENT = r"e[-+]0*[1-9]"
_LONGEST_NEAR = 300


def lacks(screen: str, text: str) -> Observation | None:
    """Fail if the screen lacks the text. Blank lines do not count, and 5 is not found in 50, -5 or 5.5."""
    wanted, shown = (_without_blank_lines(_as_read(each, text)) for each in (text, screen))
    if wanted in shown and re.search(_before(wanted) + re.escape(wanted) + _after(wanted), shown):
        return None
    near = _near(wanted, shown[-MAX_PRINTED:])
    return Observation(
        cause="absent",
        expected_output=wanted,
        actual=Value(near, "str") if near else None,
        behaviour=showing.behaviour(wanted, near or shown),
    )


def unmatched(screen: str, pattern: str) -> Observation | None:
    import regex  # unlike `re`, it can be held to a time

    shown = _as_read(screen, pattern.replace(r"\x1b", "\x1b"))
    with suppress(TimeoutError, MemoryError):
        if regex.search(pattern, shown, regex.MULTILINE, timeout=PATTERN_SECONDS):
            return None
        return Observation(
            cause="unmatched", expected_output=pattern, behaviour=showing.behaviour(pattern, shown)
        )
    raise Trouble("broken", f"The pattern `{pattern}` takes too long on this output. Make it simpler.")


def _as_read(text: str, wanted: str) -> str:
    return normal_output(text if "\x1b" in wanted else without_colour(text))


def _without_blank_lines(text: str) -> str:
    return "\n".join(filter(None, text.split("\n")))


def _before(wanted: str) -> str:
    if wanted[:1].isdecimal():
        return rf"(?<!\d)(?<!\d\.)(?<!\de[-+])(?<!{_MINUS})(?<!{_MINUS}{_CURRENCY})"
    return rf"(?<!{_MINUS})" if re.match(rf"{_CURRENCY}\d", wanted) else ""


def _after(wanted: str) -> str:
    if re.search(r"\d\.\d+\Z", wanted):
        return rf"(?!0*[1-9]|0*{_EXPONENT})"
    return rf"(?!\d|\.0*[1-9]|(?:\.0*)?{_EXPONENT})" if wanted[-1:].isdecimal() else ""


def _near(wanted: str, shown: str) -> str:
    """Find text with the same words, whatever its numbers, capital letters, spaces and punctuation."""
    pieces = re.findall(rf"({_NUMBER})|([^\W\d]+)", wanted[:_LONGEST_NEAR])
    if len(wanted) > _LONGEST_NEAR or not any(word for _, word in pieces):
        return ""
    words = r"\W{0,4}?".join(re.escape(word) or rf"(?<!\d)(?>{_NUMBER})" for _, word in pieces)
    start, end = ("" if edge.isalnum() else r"[^\w\s]{0,3}" for edge in (wanted[0], wanted[-1]))
    found = re.search(start + words + end, shown, re.IGNORECASE)
    return found[0][: 2 * _LONGEST_NEAR] if found else ""
