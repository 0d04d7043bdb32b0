"""The solution with one of the teacher's known mistakes in it."""

import textwrap

from grader.analysis import syntax
from grader.course.decoding import text_of
from grader.course.model import Exercise, Files, Mistake
from grader.errors import GradeError


def apply(exercise: Exercise, mistake: Mistake) -> Files:
    """The solution with every `replace` turned into `with`, in the first file that has one."""
    for name in sorted(exercise.solution, key=lambda name: name != exercise.main):
        edited = _replace(text_of(exercise.solution[name]), mistake) if name.endswith(".py") else None
        if edited is not None:
            return {**exercise.solution, name: edited.encode()}
    raise GradeError(
        f"The solution of {exercise.id} does not contain {mistake.replace!r}, which a mistake replaces. "
        "Copy that text from the solution."
    )


def _replace(text: str, mistake: Mistake) -> str | None:
    old, new = mistake.replace, mistake.with_
    text += "" if text.endswith("\n") else "\n"
    if not old.strip():
        return None
    verbatim = [text.replace(old, new)] if old in text else []
    # A YAML block loses the indentation that its lines share, so it is tried at each depth of the file.
    indented = []
    for indent in sorted({line[: -len(line.lstrip())] for line in text.splitlines() if line.strip()}):
        before, after = ("\n" + textwrap.indent(part, indent) for part in (old, new))
        if before in "\n" + text:
            indented.append(("\n" + text).replace(before, after)[1:])
    results = indented + verbatim if old.endswith("\n") else verbatim + indented
    return next((result for result in results if syntax.compiles(result)), results[0] if results else None)
