"""Type a number, in any of the ways that people write one."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from fractions import Fraction

from msgspec.structs import replace

from grader.course.kind import Answer, Fault, Kind, Mark, NoKey, Unreadable
from grader.course.model import Exercise, Mistake
from grader.course.picking import only
from grader.course.problems import quoted
from grader.course.spec import CommonSpec
from grader.course.yaml_read import as_number

_DECIMAL = r"(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d{1,3})?"
_GROUPED = r"[1-9]\d{0,2}([ ,.'’_])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?"


class Number(Kind):
    keys = ("answer", "tolerance", "mistakes")
    mistakes_are_answers = True
    needs_module = False

    def faults(self, task: CommonSpec) -> Iterable[Fault]:
        top, slash, bottom = (self.with_key(task).answer or "").partition("/")
        is_number = as_number(top.strip()) is not None and (not slash or as_number(bottom.strip()))
        if not is_number and not task.released:
            yield Fault(("answer",), "A `number` question needs one `answer`, such as 42, 0.5, 1e-3 or 1/3.")

    def with_key(self, task: CommonSpec) -> Exercise:
        return replace(self.exercise, answer=task.answer.strip() if isinstance(task.answer, str) else None)

    def _parse(self, typed: Sequence[str]) -> Answer:
        text = only(typed, "a number")
        parse(text)
        return (text,)

    def mark(self, answer: Answer, printed: str) -> Mark:
        try:
            key = parse(self.exercise.answer or "")
        except Unreadable as error:
            raise NoKey(f"The question's `answer` must be a number. {error}") from None
        off = abs(parse(answer[0]) - key)
        close = off <= abs(key) / 100 and key.denominator != 1
        return Mark(off <= self._allowed(key), "close" if close else "")

    def _allowed(self, value: Fraction) -> Fraction:
        return max(Fraction(str(self.exercise.tolerance or 0)), abs(value) / 10**9)

    def mistake(self, answer: Answer) -> Mistake | None:
        """The nearest known wrong answer that is within the tolerance."""
        near = {}
        for mistake in reversed(self.exercise.mistakes):
            with suppress(Unreadable):
                value = parse(mistake.answer or "")
                if (off := abs(parse(answer[0]) - value)) <= self._allowed(value):
                    near[off] = mistake
        return near[min(near)] if near else None

    def has_key_of(self, earlier: Kind) -> bool:
        then, now = earlier.exercise, self.exercise
        return (then.answer, then.tolerance) == (now.answer, now.tolerance)

    def meaning(self, answer: Answer) -> object:
        return super().meaning((str(parse(answer[0])),))

    def lint(self) -> Iterable[Fault]:
        written, tolerance = self.exercise.answer or "", self.exercise.tolerance or 0
        try:
            key = parse(written)
        except Unreadable as error:
            yield Fault(("answer",), str(error))
            return
        if key and Fraction(str(tolerance)) >= abs(key):
            message = f"The tolerance is so wide that 0 passes for {written}. It is absolute, so lower it."
            yield Fault(("tolerance",), message, warning=True)
        wrong = {("mistakes", n, "answer"): each.answer for n, each in enumerate(self.exercise.mistakes)}
        for place, text in () if tolerance else [(("answer",), written), *wrong.items()]:
            with suppress(Unreadable):
                if (value := parse(text or "")).denominator > 10**8 and abs(value) > Fraction(1, 10**4):
                    message = f"Students would have to type every digit of {text}. Add a `tolerance`."
                    yield Fault(place, message, warning=True)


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
