"""Pick the faulty line of the starter. The key is the line where the solution differs."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from grader.course.model import Exercise
from grader.grading.questions.question import Answer, Question, Unreadable, broken, code, marked, only, source
from grader.grading.verdict import Verdict

if TYPE_CHECKING:
    from grader.grading.judge import Judge


def present(exercise: Exercise) -> Question:
    return Question(code=code(exercise))


def read(exercise: Exercise, typed: Sequence[str]) -> Answer:
    last = code(exercise).count("\n") + 1
    found = re.fullmatch(r"(?:line|l|#)?\s*(\d{1,9})[.:)]?", only(typed, "the number of a line").lower())
    if not found or not 1 <= int(found[1]) <= last:
        raise Unreadable(f"Type the number of a line, from 1 to {last}.")
    return (str(int(found[1])),)


def from_code(exercise: Exercise, text: str) -> Sequence[str]:
    lines = _changed(code(exercise), text)
    if len(lines) != 1:
        raise Unreadable(
            f"The file must change one line of the starter, the faulty one, and not {len(lines)}."
        )
    return [str(lines[0])]


def mark(exercise: Exercise, answer: Answer, judge: "Judge") -> Verdict:
    lines = faulty_lines(exercise)
    if len(lines) != 1:
        return broken(exercise, f"The starter and the solution must differ in one line, not in {len(lines)}.")
    return marked(exercise, answer, int(answer[0]) == lines[0])


def faulty_lines(exercise: Exercise) -> list[int]:
    """The starter's lines that the solution changes, drops or adds to. Comments and spacing do not count."""
    return _changed(code(exercise), source(exercise.solution.get(exercise.main, b"")))


def _changed(before: str, after: str) -> list[int]:
    starter, solution = _statements(before), _statements(after)
    numbers, left, right = list(starter), list(starter.values()), list(solution.values())
    if len(left) == len(right):
        return [number for number, a, b in zip(numbers, left, right, strict=True) if a != b]
    from difflib import SequenceMatcher

    changes = SequenceMatcher(None, left, right, autojunk=False).get_opcodes()
    spans = [numbers[a:b] or numbers[max(a - 1, 0) :][:1] for tag, a, b, _, _ in changes if tag != "equal"]
    return [number for span in spans for number in span]


def _statements(text: str) -> dict[int, str]:
    """Each line that holds code, by its number, without its comment."""
    uncommented = re.sub(r"""("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|#.*""", r"\1", text)
    return {number: line.rstrip() for number, line in enumerate(uncommented.split("\n"), 1) if line.strip()}
