"""Pick one choice, or several."""

from collections.abc import Sequence
from fractions import Fraction
from string import ascii_lowercase
from typing import TYPE_CHECKING

from grader.course.model import Exercise
from grader.grading.questions.question import Answer, Option, Question, Unreadable, code, marked, pick
from grader.grading.verdict import Verdict

if TYPE_CHECKING:
    from grader.grading.judge import Judge


def present(exercise: Exercise) -> Question:
    options = tuple(map(Option, ascii_lowercase, (choice.text for choice in exercise.choices)))
    return Question(code=code(exercise), options=options, several=exercise.several)


def read(exercise: Exercise, typed: Sequence[str]) -> Answer:
    question = present(exercise)
    picked = set(pick(question.options, typed, "choices"))
    if len(picked) > 1 and not question.several:
        raise Unreadable("Pick just one choice.")
    return tuple(sorted(picked))


def mark(exercise: Exercise, answer: Answer, judge: "Judge") -> Verdict:
    right = {ascii_lowercase[index] for index, choice in enumerate(exercise.choices) if choice.right}
    hits, misses = len(right.intersection(answer)), len(set(answer) - right)
    # The wrong choices together cost what the right ones earn, so picking them all earns nothing.
    credit = Fraction(hits, len(right) or 1) - Fraction(misses, len(exercise.choices) - len(right) or 1)
    note = "" if not hits else "mixed" if misses else "some"
    return marked(exercise, answer, set(answer) == right, note=note, credit=max(credit, Fraction(0)))
