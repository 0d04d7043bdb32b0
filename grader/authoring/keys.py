"""Faults in a question's key that show without running anything."""

from collections.abc import Iterator
from fractions import Fraction

from grader.authoring.outcome import Remark
from grader.course.model import Exercise
from grader.course.problems import quoted
from grader.course.source import Source
from grader.errors import GradeError
from grader.grading.questions import number


def remarks(source: Source, exercise: Exercise) -> Iterator[Remark]:
    if exercise.released:
        yield Remark(source.problem(("released",), "`released` is only for the students' copy. Remove it."))
    elif exercise.kind == "choice":
        yield from _choices(source, exercise)
    elif exercise.kind == "number":
        yield from _number(source, exercise)


def _choices(source: Source, exercise: Exercise) -> Iterator[Remark]:
    texts = [" ".join(choice.text.split()) for choice in exercise.choices]
    folded = [text.casefold() for text in texts]
    for n, choice in enumerate(exercise.choices):
        if texts[n] in texts[:n]:
            yield Remark(
                source.problem(("choices", n), f"The choice {quoted(texts[n])} is there twice. Change one.")
            )
        elif folded[n] in folded[:n] and not _is_code(texts[n]):
            message = f"{quoted(texts[n])} has a twin in another letter case. Put code in backticks."
            yield Remark(source.problem(("choices", n), message))
        if not choice.why.strip() and not exercise.why.strip():
            message = f"The choice {quoted(texts[n])} gives no reason. Add `why`."
            yield Remark(source.problem(("choices", n), message), warning=True)
    if all(choice.right for choice in exercise.choices):
        yield Remark(source.problem(("answer",), "Every choice is right, so guessing wins. Add a wrong one."))


def _is_code(text: str) -> bool:
    return any(mark in text for mark in "`'\"")


def _number(source: Source, exercise: Exercise) -> Iterator[Remark]:
    try:
        key = number.parse(exercise.answer or "")
    except GradeError as error:
        yield Remark(source.problem(("answer",), str(error)))
        return
    if key and Fraction(str(exercise.tolerance or 0)) >= abs(key):
        message = (
            f"The tolerance is so wide that 0 passes for {exercise.answer}. It is absolute, so lower it."
        )
        yield Remark(source.problem(("tolerance",), message), warning=True)
    elif not exercise.tolerance and key.denominator > 10**8 and abs(key) > Fraction(1, 10**4):
        message = f"Students would have to type every digit of {exercise.answer}. Add a `tolerance`."
        yield Remark(source.problem(("answer",), message), warning=True)
