"""Shows, reads and marks a question of any kind."""

from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING, cast

from grader.course.model import Exercise, Files
from grader.grading.questions import question
from grader.grading.questions.question import Answer, Marker, Question, Unreadable
from grader.grading.verdict import Observation, Verdict

if TYPE_CHECKING:
    from grader.grading.judge import Judge

LONGEST = 100_000
MOST_PARTS = 500


def present(exercise: Exercise) -> Question:
    return _marker(exercise).present(exercise)


def read(exercise: Exercise, typed: Sequence[str]) -> Answer:
    """What was typed or stored, in its plainest form: options become their labels. Raises Unreadable."""
    if sum(map(len, typed)) > LONGEST or len(typed) > MOST_PARTS:
        raise Unreadable(f"An answer can have at most {LONGEST:,} characters and {MOST_PARTS} parts.")
    # A console that is set to the wrong encoding yields lone surrogates, which no file can hold.
    texts = [text.encode(errors="replace").decode() for text in typed]
    if not any(text.strip() for text in texts) and exercise.kind != "predict_output":
        raise Unreadable("The answer is empty.")
    return _marker(exercise).read(exercise, texts)


def from_file(exercise: Exercise, content: bytes) -> Sequence[str]:
    """The answer that a file stands for: the finished program, or else the text as it would be typed."""
    text = question.source(content)
    if text.rstrip() == question.code(exercise):
        raise Unreadable("The file is the starter, unchanged.")
    derive = getattr(_marker(exercise), "from_code", None)
    return derive(exercise, text) if derive else [text.strip("\n")]


def stored(exercise: Exercise, answer: Answer) -> Answer:
    """The form to keep. An option is kept with its text, which `read` prefers to its label."""
    texts = {option.label: option.text for option in present(exercise).options}
    return tuple(f"{label}) {texts[label]}" for label in answer) if texts else answer


def mark(exercise: Exercise, typed: Sequence[str] | None, judge: "Judge") -> Verdict:
    if not typed:
        seen = Observation(name=exercise.title, hidden=True, status="failed", cause="unanswered")
        return question.verdict(exercise, seen)
    try:
        answer = read(exercise, typed)
    except Unreadable:
        return question.marked(exercise, tuple(typed), False, note="unreadable")
    if exercise.released and not exercise.cases:
        # Code that is forbidden, or cannot even load, should not come to light only after the hand-in.
        tried = judge.run(exercise, files) if (files := program(exercise, answer)) else None
        return tried if tried and not tried.passed else question.recorded(exercise)
    return _marker(exercise).mark(exercise, answer, judge)


def program(exercise: Exercise, answer: Answer) -> Files:
    """The code that an answer makes, to which a diagnosis's line refers. Most kinds make none."""
    make = getattr(_marker(exercise), "program", None)
    return make(exercise, answer) if make else {}


def reason(exercise: Exercise, verdict: Verdict, explain: bool) -> str:
    """The reasons of the picked choices; then the question's own, if it is solved or `explain` is set."""
    seen = verdict.observations[0]
    if seen.cause == "unanswered" or seen.note == "unreadable" or verdict.broken:
        return ""
    reasons = []
    if exercise.choices and seen.actual:
        whys = dict(zip((o.label for o in present(exercise).options), exercise.choices, strict=True))
        picked = seen.actual.text.split(", ")
        reasons = [f"{label}) " * (len(picked) > 1) + whys[label].why for label in picked if whys[label].why]
    if verdict.passed or explain:
        reasons.append(exercise.why)
    return "\n".join(text.strip() for text in reasons if text.strip())


def _marker(exercise: Exercise) -> Marker:
    return cast(Marker, import_module(f"grader.grading.questions.{exercise.kind}"))
