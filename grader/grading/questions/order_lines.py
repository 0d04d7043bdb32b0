"""Put shuffled lines in order, leaving out any spare ones. The result is run, so any working order passes."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from grader.course.model import Case, Exercise, Files
from grader.grading.questions.question import Answer, Option, Question, Unreadable, code, no_key, pick
from grader.grading.verdict import Verdict

if TYPE_CHECKING:
    from grader.grading.judge import Judge


def present(exercise: Exercise) -> Question:
    lines = [line.rstrip() for line in code(exercise).split("\n") if line.strip()]
    return Question(options=tuple(Option(str(n), line) for n, line in enumerate(lines, 1)), several=True)


def read(exercise: Exercise, typed: Sequence[str]) -> Answer:
    options = present(exercise).options
    if len(typed) == 1 and len(options) < 10 and re.fullmatch("[1-9]+", typed[0].strip()):
        typed = list(typed[0].strip())
    answer = pick(options, typed, "lines")
    if len(set(answer)) < len(answer):
        raise Unreadable("Use each line once at most.")
    return answer


def program(exercise: Exercise, answer: Answer) -> Files:
    lines = {option.label: option.text for option in present(exercise).options}
    return {exercise.main: "".join(lines[label] + "\n" for label in answer).encode()}


def from_code(exercise: Exercise, text: str) -> Sequence[str]:
    return [f"?) {line}" for line in text.split("\n") if line.strip()]


def mark(exercise: Exercise, answer: Answer, judge: "Judge") -> Verdict:
    if exercise.cases or exercise.checks:
        return judge.run(exercise, program(exercise, answer))
    key = judge.output(exercise, exercise.solution)
    if key.status != "passed":
        return no_key(exercise, "solution", key)
    case = Case(name=exercise.title, prints=key.printed)
    verdict = judge.run(replace(exercise, cases=(case,)), program(exercise, answer))
    # The case was made from the solution, so it is as secret as a hidden check.
    return replace(
        verdict,
        observations=tuple(replace(seen, hidden=True) for seen in verdict.observations),
        finding=verdict.finding and replace(verdict.finding, secret=True),
    )
