"""What a case must satisfy beyond having keys of the right types."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from grader.course import literals
from grader.course.files import stays_inside
from grader.course.model import NONZERO, Case, DialogueStep
from grader.course.problems import Place, quoted

NAME = r"[^\W\d]\w*(\.[^\W\d]\w*)*"
MOST_STEPS = 10_000
MOST_FILES = 1000

Faults = Iterator[tuple[Place, str]]


def faults(case: Case, main: str) -> Faults:
    if case.returns is None and case.raises is None and case.prints is None and not case.has_program_keys:
        keys = "`returns`, `raises`, `prints`, `contains`, `matches`, `writes`, `exits` or `dialogue`"
        yield (), f"The case checks nothing. Add {keys}."
    yield from _of_call(case)
    yield from of_program(case, main)


def _of_call(case: Case) -> Faults:
    if case.returns is not None and case.raises is not None:
        yield ("raises",), "A call cannot both return and raise. Keep `returns` or `raises`."
    if case.returns is not None and case.call is None:
        yield ("returns",), "`returns` needs a `call`. For what the program shows, use `prints`."
    if case.raises is not None and not re.fullmatch(NAME, case.raises):
        yield ("raises",), "`raises` takes only the name of the exception's class, such as `ValueError`."
    if case.call is not None:
        try:
            literals.syntax(case.call.strip() or "(")
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            remedy = "Check its brackets and quotes. One with a `#` in it goes in a block (`call: |`)."
            yield ("call",), f"{quoted(case.call)} is not valid Python. {remedy}"
        if case.args:
            yield ("args",), "`args` is a program's command line. Put a function's arguments in its `call`."
        if case.exits is not None:
            yield ("exits",), "`exits` is for a program. For a call, write `raises: SystemExit`."
    if case.returns is not None:
        try:
            literals.parse(case.returns)
        except ValueError:
            remedy = _literal_remedy(case.returns)
            yield ("returns",), f"{quoted(case.returns)} is not a Python literal. {remedy}"


def _literal_remedy(text: str) -> str:
    spelt = {"true": "True", "false": "False", "null": "None", "none": "None", "~": "None", "": "None"}
    if text.lower() in spelt:
        return f"Write `{spelt[text.lower()]}`."
    if re.fullmatch(r"[\w ,.!?:-]+", text):
        return f"If it is text, put it in quotes: {quoted(repr(text))}."
    return (
        "Write the value out, with quotes around text. One with a `#` in it goes in a block (`returns: |`)."
    )


def of_program(case: Case, main: str) -> Faults:
    """The faults in those keys of a case that `student.run()` takes too."""
    if case.exits is not None and not re.fullmatch(rf"-?[0-9]{{1,3}}|{NONZERO}", case.exits):
        yield ("exits",), f"`exits` must be a whole number, such as 0, or `{NONZERO}`."
    if any(text is not None and not text.strip() for text in case.texts):
        yield ("contains",), "`contains` is empty. Write its text; one with a `#` needs quotes."
    for pattern in case.patterns:
        yield from _of_pattern(pattern, ("matches",))
    for key, names in (("files", case.files), ("writes", case.writes)):
        if len(names) > MOST_FILES:
            yield (key,), f"`{key}` can name at most {MOST_FILES:,} files."
        for name in (name for name in names if name is not None):  # the reader has named the others
            if not stays_inside(name) or not name.isprintable() or len(name.encode()) > 200:
                yield (key, name), f"{quoted(name)} is not a file's name. Write `a.txt` or `data/a.txt`."
            elif name.casefold() == main.casefold():
                yield (key, name), f"{quoted(name)} is the student's own file. Choose another name."
            elif any(str(folder) in case.files for folder in PurePosixPath(name).parents):
                yield (key, name), f"{quoted(name)} lies in a folder that has the name of a file."
    yield from _of_dialogue(case)


def _of_pattern(pattern: str | None, place: Place) -> Faults:
    import regex

    if pattern is None:
        return
    try:
        regex.compile(pattern)
    except (regex.error, RecursionError, OverflowError) as error:
        yield place, f"{quoted(pattern)} is not a regular expression: {error}."
    if not pattern:
        yield place, "`matches` is empty. Write its pattern, in single quotes."


def _of_dialogue(case: Case) -> Faults:
    if len(case.dialogue) > MOST_STEPS:
        yield (
            ("dialogue",),
            f"A `dialogue` can have at most {MOST_STEPS:,} steps. For long input, use `stdin`.",
        )
    if case.dialogue and case.stdin:
        yield ("stdin",), "A `dialogue` does the typing. Move `stdin` into its `type` steps."
    for n, step in enumerate(case.dialogue):
        if step is None:  # the reader has said what is wrong with it
            continue
        place = ("dialogue", n)
        if sum(getattr(step, key) is not None for key in DialogueStep.__struct_fields__) != 1:
            yield place, "A step has one of `see`, `matches`, `type`, `eof` and `asks`. Start each with `- `."
        if step.see is not None and not step.see.strip():
            yield place, "`see` is empty. Write its text; one with a `#` needs quotes."
        if step.matches is not None:
            yield from _of_pattern(step.matches, place)
        if step.asks is not None and n < len(case.dialogue) - 1:
            yield place, "`asks` ends the case, so it must be the last step. `type` waits for a question too."
        elif step.asks:
            for key in ("returns", "raises", "exits", "writes"):
                if getattr(case, key) not in (None, {}, ()):
                    yield (key,), f"With `asks`, the code has not ended, so `{key}` cannot be checked."
