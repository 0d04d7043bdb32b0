"""Telling a teacher why their own code did not pass, at the line that they will want to open."""

import re
from collections.abc import Iterator

from grader.course.course import Course
from grader.course.model import Exercise
from grader.course.problems import Problem, quoted, shown
from grader.course.source import Source
from grader.diagnosis.errors import needs_window
from grader.grading.verdict import Observation, Verdict
from grader.report.describe import describe

MOST_FAILURES = 10
NO_WINDOW = (
    "It needs `turtle` or `tkinter`, and the grader cannot open a window. "
    "Check what the drawing is made from, such as a list of points, and keep the drawing out of that code."
)


def explain(
    course: Course, source: Source, exercise: Exercise, verdict: Verdict, lead: str, part: str
) -> Iterator[Problem]:
    """A problem for each failure. `part` is `solution` or `starter`, and `lead` starts each message."""

    def at_check(n: int, message: str) -> Problem:
        seen = verdict.observations[n]
        checks = exercise.checks if seen.hidden else exercise.visible_checks
        if source.master and source.master.checks:
            return source.master.at_check(seen.name, seen.part, seen.hidden, message)
        if n < len(exercise.cases) or checks is None:
            return source.problem(("cases", n), message)
        return Problem(shown(checks), _line_of(seen.name, exercise.code_of(checks)), message)

    if verdict.broken:
        notes = {seen.note: n for n, seen in enumerate(verdict.observations) if seen.status == "broken"}
        for note, n in list(notes.items())[:MOST_FAILURES]:
            yield at_check(n, f"The checks cannot grade the {part}.").with_detail(*note.splitlines())
        return
    result = describe(course, exercise, verdict)
    if (found := verdict.finding) and found.kind == "forbidden" and result.diagnosis:
        problem = source.code_problem(part, found.file or exercise.main, found.line or 1, f"{lead}.")
        yield problem.with_detail(result.diagnosis.message)
        return
    if not verdict.counted:
        yield source.problem((), f"{lead}, because every check is skipped.")

    failed = [n for n, seen in enumerate(verdict.observations) if seen.is_unmet]
    for n in failed[:MOST_FAILURES]:
        seen, check = verdict.observations[n], result.checks[n]
        message = f"{lead} {quoted(check.name)}."
        rows = [
            f"{row.side}: {row.before}{row.marked}{row.after}" for row in check.diff if row.side != "same"
        ]
        detail = (*check.message.splitlines(), *rows[:6], *_about_input(source, n, seen))
        frame = seen.raised.frames[-1] if seen.raised and seen.raised.frames else None
        if seen.raised and needs_window(seen.raised):
            detail = (NO_WINDOW,)
        if seen.missing:
            before = f" before it stops on line {frame.line}" if frame else ""
            yield at_check(n, f"This uses {quoted(seen.missing)}, which the {part} does not define{before}.")
        elif frame:
            yield source.code_problem(part, frame.file, frame.line, message).with_detail(*detail)
        else:
            yield at_check(n, message).with_detail(*detail)


def _about_input(source: Source, n: int, seen: Observation) -> list[str]:
    """Advice for a dialogue that stops too soon, or for lines of `stdin` that YAML reads as one."""
    if seen.conversation and seen.cause == "input":
        return ["If it should ask there, end the dialogue with `asks: true`, or press Ctrl-D: `eof: true`."]
    _, node = source.document.find((*source.place, "cases", n, "stdin"))
    if node and (node.style == ">" or (node.style != "|" and "\\n" in node.text)):
        return ["This `stdin` is one line. For several, use a block: `stdin: |`, then the lines, indented."]
    return []


def _line_of(title: str, code: str) -> int:
    """The line of checks.py that holds a check's title: its docstring, or its name in words."""
    words = re.findall(r"[^\W_]+", re.split(r" ?[\[(]", title)[0].lower())
    pattern = re.compile(r"""(def test|"|')[\W_]*""" + r"[\W_]*".join(words) + r""" ?[(\["'.]""")
    return next(
        (n for n, text in enumerate(code.lower().split("\n"), 1) if words and pattern.search(text)), 1
    )
