"""What a marker needs beside the work: the task, and which other work is the same."""

from collections.abc import Sequence

from grader.analysis import likeness
from grader.api import Graded
from grader.batch.fingerprint import digest
from grader.course.decoding import text_of
from grader.gradebook.task_record import ForMarkers
from grader.report.text import safe
from grader.report.work import Code


def describe(student: str, graded: Graded, pieces: Sequence[Code]) -> ForMarkers:
    """Work is grouped only where the task, the result, the figures, the outputs and the text all agree."""
    exercise, result = graded.exercise, graded.result
    checks = [(check.name, check.status, check.got, check.printed) for check in result.checks]
    outputs = [(piece.name, piece.outputs) for piece in pieces]
    shared = exercise.prompt, exercise.values, result.score, checks, result.figures, outputs
    same = alike = _digest(student)  # work that cannot be shown whole is like no other
    if pieces and not any(piece.cut for piece in pieces):
        same = _digest(shared, [piece.text for piece in pieces])
        prose = [piece.text.split() for piece in pieces if piece.form != "code"]
        cells = [piece.text for piece in pieces if piece.form == "code" and "." not in piece.name]
        modules = [piece.text for piece in pieces if piece.form == "code" and "." in piece.name]
        alike = _digest(shared, prose, likeness.form(cells, modules))
    is_prose = exercise.main.endswith(".md")
    model = text_of(exercise.solution.get(exercise.main, b"")) if is_prose else ""
    saved = _digest([each.outputs for each in pieces if each.outputs])[:4] * bool(graded.submission.notebook)
    return ForMarkers(saved=saved, task=safe(exercise.prompt), model=safe(model), same=same, alike=alike)


def _digest(*values: object) -> str:
    return digest(ascii(values).encode())[:20]
