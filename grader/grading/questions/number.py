"""Type a number, in any of the ways that people write one."""

import re
from collections.abc import Sequence
from fractions import Fraction
from typing import TYPE_CHECKING

from grader.course.model import Exercise
from grader.course.problems import quoted
from grader.grading.questions.question import Answer, Question, Unreadable, broken, code, marked, only
from grader.grading.verdict import Verdict

if TYPE_CHECKING:
    from grader.grading.judge import Judge

_DECIMAL = r"(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d{1,3})?"
_GROUPED = r"[1-9]\d{0,2}([ ,.'’_])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?"


def present(exercise: Exercise) -> Question:
    return Question(code=code(exercise))


def read(exercise: Exercise, typed: Sequence[str]) -> Answer:
    text = only(typed, "a number")
    parse(text)
    return (text,)


def mark(exercise: Exercise, answer: Answer, judge: "Judge") -> Verdict:
    try:
        key = parse(exercise.answer or "")
    except Unreadable as error:
        return broken(exercise, f"The question's `answer` must be a number. {error}")
    allowed = max(Fraction(str(exercise.tolerance or 0)), abs(key) / 10**9)
    off = abs(parse(answer[0]) - key)
    close = off <= abs(key) / 100 and key.denominator != 1
    return marked(exercise, answer, off <= allowed, note="close" if close else "")


def parse(typed: str) -> Fraction:
    """The exact value of `0.5`, `0,5`, `1/2`, `1 1/2`, `1e-3` or `12 000`."""
    text = " ".join(typed.lower().replace("−", "-").replace("–", "-").split())
    sign = -1 if text.startswith("-") else 1
    text = re.sub(r"^[+-] ?", "", text)
    try:
        if len(text) < 400:
            if mixed := re.fullmatch(r"(\d+) (\d+) ?/ ?(\d+)", text):
                return sign * (int(mixed[1]) + Fraction(int(mixed[2]), int(mixed[3])))
            top, slash, bottom = text.partition("/")
            return sign * _decimal(top.strip()) / (_decimal(bottom.strip()) if slash else 1)
    except (ValueError, ZeroDivisionError):
        pass
    raise Unreadable(f"{quoted(typed)} is not a number. Type one such as 12, 0.5, 1/2 or 1e-3, with no unit.")


def _decimal(text: str) -> Fraction:
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        readings = f"{text.replace(',', '.')} or {text.replace(',', '')}"
        raise Unreadable(f"{text} could mean {readings}. Type the one that you mean.")
    if not re.fullmatch(_DECIMAL, text):
        grouped = re.fullmatch(_GROUPED, text)
        if not grouped:
            raise ValueError(text)
        text = text.replace(grouped[1], "")
    return Fraction(text.replace(",", "."))
