"""What the kinds of question share."""

import re
from collections.abc import Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Protocol

from msgspec import Struct

from grader.course.model import Exercise
from grader.course.problems import quoted
from grader.errors import GradeError
from grader.grading.verdict import Observation, Value, Verdict

if TYPE_CHECKING:
    from grader.grading.judge import Judge

Answer = tuple[str, ...]


class Unreadable(GradeError):
    """What was typed is no answer at all, right or wrong. The message says what to type."""


class Option(Struct, frozen=True):
    """A choice or a line to pick. Its label is what the student types."""

    label: str
    text: str


class Question(Struct, frozen=True, kw_only=True):
    """What the terminal and the browser show. It holds nothing of the key."""

    code: str = ""
    pieces: tuple[str, ...] = ()
    """The code around the blanks: one piece more than there are blanks."""
    options: tuple[Option, ...] = ()
    several: bool = False
    """More than one option may be picked."""
    multiline: bool = False
    """The answer may have more than one line."""


class Marker(Protocol):
    """The module of a kind."""

    def present(self, exercise: Exercise) -> Question: ...

    def read(self, exercise: Exercise, typed: Sequence[str]) -> Answer:
        """The answer in its plainest form. Raises Unreadable."""

    def mark(self, exercise: Exercise, answer: Answer, judge: "Judge") -> Verdict: ...


def source(content: bytes) -> str:
    return re.sub(r"\r\n?", "\n", content.decode("utf-8-sig", "replace"))


def code(exercise: Exercise) -> str:
    return source(exercise.starter.get(exercise.main, b"")).rstrip()


def only(typed: Sequence[str], what: str) -> str:
    if len(typed) != 1:
        raise Unreadable(f"This question takes one answer: {what}.")
    return typed[0].strip()


def pick(options: Sequence[Option], typed: Sequence[str], what: str) -> Answer:
    """The labels meant by `b`, `B)`, `a, c`, `ac`, an option's own text, or the stored form `b) its text`."""
    labels = {option.label for option in options}
    picked: list[str] = []
    for text in typed:
        words = re.findall(r"[^\s,;().]+", text.lower())
        label, stored, rest = text.partition(") ")
        named = _with_text(options, text, picked)
        if stored and (found := _with_text(options, rest, picked)):
            # The text wins over the label, so an answer outlives a change of the options' order.
            picked.append(label if label in found else found[0])
        elif len(words) == 1 and words[0] in labels:
            if text.isupper() and any(o.text == text and o.label != words[0] for o in options):
                raise Unreadable(f"{text} could mean {words[0]}) or {named[0]}). Type the small letter.")
            picked += words
        elif named:
            picked.append(named[0])
        elif words and labels.issuperset(words):
            picked += words
        elif stored and label in labels:
            picked.append(label)
        elif len(words) == 1 and words[0].isalpha() and list(words[0]) == sorted(labels & set(words[0])):
            picked += words[0]
        else:
            span = f"{options[0].label} to {options[-1].label}"
            raise Unreadable(f"{quoted(text)} is not one of the {what}, which go from {span}.")
    return tuple(picked)


def _with_text(options: Sequence[Option], text: str, picked: Sequence[str]) -> list[str]:
    """The labels of the options that match best. Of twins, those not yet picked."""
    for plain in (str.rstrip, str.strip, lambda words: " ".join(words.replace("`", "").casefold().split())):
        wanted = plain(text)
        if found := [option.label for option in options if plain(option.text) == wanted]:
            return [label for label in found if label not in picked] or found
    return []


def verdict(exercise: Exercise, seen: Observation) -> Verdict:
    return Verdict(student="", exercise=exercise.id, points=exercise.points, observations=(seen,))


def marked(
    exercise: Exercise, answer: Answer, right: bool, *, note: str = "", credit: Fraction | None = None
) -> Verdict:
    """`note` names a near miss, for `templates/cause/answer.txt`. The key is never part of a verdict."""
    seen = Observation(
        name=exercise.title,
        hidden=True,
        status="passed" if right else "failed",
        cause="" if right else "answer",
        actual=Value(", ".join(answer), "answer"),
        note="" if right else note,
        credit=None if right else credit,
    )
    return verdict(exercise, seen)


def recorded(exercise: Exercise) -> Verdict:
    """The students' copy has no key, so the marking is left to the teacher."""
    return verdict(exercise, Observation(name=exercise.title, hidden=True, status="skipped", cause="teacher"))


def broken(exercise: Exercise, note: str) -> Verdict:
    seen = Observation(name=exercise.title, hidden=True, status="broken", cause="broken", note=note)
    return verdict(exercise, seen)


def no_key(exercise: Exercise, whose: str, seen: Observation) -> Verdict:
    cause = f"{seen.raised.type}: {seen.raised.message}" if seen.raised else seen.cause
    return broken(exercise, f"The {whose} must run to its end, since its output is the key ({cause}).")
