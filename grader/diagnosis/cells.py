"""Leads from a name that a notebook lacks to the cell that failed to define it, and on to why it failed."""

import re
from collections.abc import Callable

from msgspec.structs import replace

from grader.diagnosis.attempt import Attempt, function_called
from grader.grading.verdict import Finding, Observation

_DRAWS = re.compile(r"[^#]*(\b(plt|sns|ax\w*)\.\w|\.(plot|hist|scatter)\b)")


def explain(attempt: Attempt, explain_error: Callable[[Attempt], Finding | None]) -> Finding | None:
    if not attempt.verdict.failed_cells:
        return None
    seen, teachers = attempt.seen, attempt.teachers
    names = [seen.unknown_name or function_called(seen)] if seen.cause else teachers.bindings[teachers.tree]
    name, failed = next(((n, cell) for n in names if n and (cell := _lost_in(attempt, n))), (None, None))
    if (failed := failed or _undrawn(attempt)) is None:
        return None
    first, through = failed, None
    while (unknown := first.unknown_name) and (earlier := _lost_in(attempt, unknown, before=first)):
        first, through = earlier, unknown
    is_unread = first.raised and "SyntaxError" in first.raised.bases
    why = explain_error(attempt.about(replace(first, cause="load") if is_unread else first))
    line, file = (why.line, why.file) if why and why.line else (_stop(attempt, first), attempt.exercise.main)
    facts = {"name": name, "failed": failed, "first": first, "through": through, "why": why}
    return attempt.finding("cell", "", line, file=file, **facts)


def _undrawn(attempt: Attempt) -> Observation | None:
    """If a check has failed on a plot: the last cell that stopped with some drawing still to do."""
    for failed in reversed(attempt.verdict.failed_cells if attempt.seen.plots is not None else ()):
        assert failed.cell is not None
        rest = failed.cell.source.split("\n")[_stop(attempt, failed) - failed.cell.line :]
        if any(map(_DRAWS.match, rest)):
            return failed
    return None


def _lost_in(attempt: Attempt, name: str, before: Observation | None = None) -> Observation | None:
    """The failed cell that would have been the last to set a name."""
    program = attempt.program()
    binders = [program.statement(binder) for binder in program.bindings[program.tree].get(name, [])]
    failures = {seen.cell: seen for seen in attempt.verdict.failed_cells}
    escaped = re.escape(name)
    defines = rf"(?:def|class|import|from .* import.*|import .* as) +{escaped}\b"
    sets = re.compile(rf"^[ \t]*(?:{defines}|(?:\w+, *)*{escaped}(?:, *\w+)* *=)", re.M)
    for cell in reversed(attempt.verdict.notebook):
        if before and before.cell and cell.line >= before.cell.line:
            continue
        ends = [each.end_lineno or 0 for each in binders if cell.holds(each.lineno)]
        failed = failures.get(cell)
        if failed and failed.raised and "SyntaxError" in failed.raised.bases and sets.search(cell.source):
            return failed
        if ends and failed and max(ends) >= _stop(attempt, failed):
            return failed
        # A cell that sets the very name that is missing comes after the check, and has not run.
        if ends and name != attempt.seen.unknown_name:
            return None
    return None


def _stop(attempt: Attempt, failed: Observation) -> int:
    """The line of the cell itself on which it stopped."""
    assert failed.cell is not None
    frames = failed.raised.frames if failed.raised else ()
    lines = [frame.line for frame in frames[:1] if frame.file == attempt.exercise.main]
    statements = [each.lineno for each in attempt.program().tree.body if failed.cell.holds(each.lineno)]
    ended = max(failed.statements - failed.cell.source.lstrip().startswith("%%"), 0)  # a magic counts as one
    return next(filter(failed.cell.holds, lines + statements[ended:]), failed.cell.line)
