"""What an exercise must satisfy beyond having keys of the right types."""

import re
from collections.abc import Iterator

from grader.course import literals
from grader.course.model import BLANK, Case, Exercise, Kind
from grader.course.problems import Place, did_you_mean, quoted
from grader.course.spec import CommonSpec
from grader.course.yaml_read import as_number

Faults = Iterator[tuple[Place, str]]

COMMANDS = ("batch", "completion", "hint", "new", "release", "serve", "show", "verify")
CHECKED: tuple[Kind, ...] = ("code", "fill_in", "find_bug", "order_lines")
"""The kinds that have a solution, and cases or checks to prove it."""

_KINDS_OF_KEY: dict[str, tuple[Kind, ...]] = {
    "solution": CHECKED,
    "cases": CHECKED,
    "forbid": CHECKED,
    "equivalent": CHECKED,
    "mistakes": ("code", "fill_in", "order_lines"),
    "tolerance": (*CHECKED, "number"),
    "spare": ("order_lines",),
    "choices": ("choice",),
    "several": ("choice",),
    "shuffle": ("choice",),
    "answer": ("choice", "number"),
}
_NAME = r"[^\W\d]\w*(\.[^\W\d]\w*)*"


def id_fault(id: str) -> str | None:
    if not re.fullmatch(r"\w[\w-]*", id):
        return f"{quoted(id)} cannot be an id. Use letters, digits and `_`, as in `mean_of_list`."
    if id.lower() in COMMANDS:
        return f"{quoted(id)} cannot be an id, because `grade {id.lower()}` is a command. Choose another."
    return None


def faults(task: CommonSpec, exercise: Exercise) -> Faults:
    """Those of one version of an exercise."""
    for key, kinds in _KINDS_OF_KEY.items():
        if task.kind not in kinds and getattr(task, key) not in (None, (), False):
            yield (key,), f"`{key}` is not for the kind `{task.kind}`. Remove it, or set `kind: {kinds[0]}`."
    for n, case in enumerate(task.cases):
        for key, message in _case_faults(case) if case else ():
            yield ("cases", n, key), message
    for n, name in enumerate(task.forbid):
        if name is not None and not re.fullmatch(rf"\.?{_NAME}", name):
            yield ("forbid", n), f"{quoted(name)} is not a name. Write `statistics`, `sum` or `.sort`."
    for n, mistake in enumerate(task.mistakes):
        if mistake and not mistake.replace and not task.released:
            yield ("mistakes", n), "A mistake needs `replace`, a piece of the solution, and `with`."
    yield from _code_faults(exercise)
    if task.kind == "choice":
        yield from _choice_faults(task)
    if task.kind == "number" and not task.released and not _is_number(exercise.answer or ""):
        yield ("answer",), "A `number` question needs one `answer`, such as 42, 0.5, 1e-3 or 1/3."


def _case_faults(case: Case) -> Iterator[tuple[str, str]]:
    if case.returns is None and case.raises is None and case.prints is None:
        yield "", "The case checks nothing. Add `returns`, `raises` or `prints`."
    if case.returns is not None and case.raises is not None:
        yield "raises", "A call cannot both return and raise. Keep `returns` or `raises`."
    if case.returns is not None and case.call is None:
        yield "returns", "`returns` needs a `call`. For what the program shows, use `prints`."
    if case.raises is not None and not re.fullmatch(_NAME, case.raises):
        yield "raises", "`raises` takes only the name of the exception's class, such as `ValueError`."
    if case.call is not None:
        try:
            literals.syntax(case.call.strip() or "(")
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            remedy = "Check its brackets and quotes. One with a `#` in it goes in a block (`call: |`)."
            yield "call", f"{quoted(case.call)} is not valid Python. {remedy}"
    if case.returns is not None:
        try:
            literals.parse(case.returns)
        except ValueError:
            yield (
                "returns",
                f"{quoted(case.returns)} is not a Python literal. {_literal_remedy(case.returns)}",
            )


def _literal_remedy(text: str) -> str:
    spelt = {"true": "True", "false": "False", "null": "None", "none": "None", "~": "None", "": "None"}
    if text.lower() in spelt:
        return f"Write `{spelt[text.lower()]}`."
    if re.fullmatch(r"[\w ,.!?:-]+", text):
        return f"If it is text, put it in quotes: {quoted(repr(text))}."
    return (
        "Write the value out, with quotes around text. One with a `#` in it goes in a block (`returns: |`)."
    )


def _code_faults(exercise: Exercise) -> Faults:
    starter = exercise.starter.get(exercise.main, b"")
    # Lines to order may go without: then they must print what the solution prints.
    needs_checks = exercise.kind in CHECKED and exercise.kind != "order_lines" and not exercise.released
    if needs_checks and not (exercise.cases or exercise.checks):
        yield ("cases",), "Nothing checks this exercise. Add `cases`, or a checks.py beside exercise.yaml."
    if exercise.kind in ("predict_output", "fill_in", "find_bug") and not starter.strip():
        yield ("starter",), f"The question has no code. Write starter/{exercise.main}, or add `starter`."
    elif exercise.kind == "fill_in" and BLANK.encode() not in starter:
        yield ("starter",), f"The starter has no blank. Write {BLANK} where the answer belongs."
    if exercise.kind == "find_bug" and not exercise.released and exercise.main not in exercise.solution:
        yield (
            ("solution",),
            f"The key is the mended code. Write solutions/{exercise.main}, or add `solution`.",
        )
    if exercise.kind == "order_lines" and starter.count(b"\n") < 2:
        yield (
            ("solution",),
            f"There are no lines to order. Write solutions/{exercise.main}, or add `solution`.",
        )


def _choice_faults(task: CommonSpec) -> Faults:
    texts = [(choice.text or "").strip() if choice else "" for choice in task.choice_specs]
    if not 2 <= len(texts) <= 26:
        yield ("choices",), "A `choice` question needs from 2 to 26 `choices`."
    if not task.answers and not task.released:
        yield ("answer",), "No choice is right. Add `answer`, with the text or the letter of the right one."
    for answer in task.answers:
        if answer is not None and right_choice(answer, texts) is None:
            remedy = did_you_mean(answer, texts) or " Write a choice's text, or its letter: a, b, c..."
            yield ("answer",), f"The answer {quoted(answer)} is not one of the choices.{remedy}"


def right_choice(answer: str, texts: list[str]) -> int | None:
    """The position of the choice that `answer` names: by its text, or else by its letter."""
    answer = answer.strip()
    if answer in texts:
        return texts.index(answer)
    position = ord(answer.lower()) - ord("a") if re.fullmatch("[A-Za-z]", answer) else len(texts)
    return position if position < len(texts) else None


def _is_number(text: str) -> bool:
    top, slash, bottom = text.partition("/")
    return as_number(top.strip()) is not None and (not slash or bool(as_number(bottom.strip())))
