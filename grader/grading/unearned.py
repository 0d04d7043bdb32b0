"""Failures that come of what the grading machine lacks, and so earn no zero."""

import re
from collections.abc import Sequence

from grader.cells import Cell
from grader.course.model import Exercise
from grader.grading import plans
from grader.grading.observations import Report
from grader.grading.verdict import Observation
from grader.sandbox.session import top_modules
from grader.sandbox.trouble import Raised

_NO_NETWORK = {"URLError", "gaierror", "ConnectionError"}
_ONLY_IMPORTS = re.compile(
    r"(?:[ \t]*+(?:(?:import|from) [\w., ]++)?(?:[#!].*+|%(?:pip|matplotlib).*+)?\n)*+"
)
# A shell line that is not known to leave the files alone.
_SHELL = re.compile(
    r"^[ \t]*(?:!(?! *(?:pip|conda|python3? -m pip|ls|pwd|head|tail)\b)|%%(?:ba)?sh|%(?:mkdir|cp|mv) )",
    re.MULTILINE,
)


def reason(exercise: Exercise, notebook: Sequence[Cell], report: Report) -> str:
    """Why work that has failed can have no grade. Empty if its failures are its own."""
    failures = [seen for seen in (*report.cells, *(row.seen for row in report.rows)) if seen]
    lacking = {_lacking(seen.raised) for seen in failures if seen.raised} - {""}
    if lacking and lacking & set(names := plans.not_installed(exercise)):
        return f"This exercise imports {', '.join(names)}. Use pip to install that beside the grader."
    # A notebook is written where shell lines, downloads and Drive work, so one that needs them is not wrong.
    unknown = {seen.unknown_name for seen in failures}
    for seen in failures if notebook else ():
        if seen.raised and _may_matter(seen, unknown) and (need := _need(seen.raised, exercise, notebook)):
            return f"{f'Cell {seen.cell.number}' if seen.cell else 'The notebook'} {need}"
    return ""


def _may_matter(seen: Observation, unknown: set[str | None]) -> bool:
    """All that a cell of imports can cost is their names, and nothing may have missed one."""
    if seen.cell is None or not _ONLY_IMPORTS.fullmatch(seen.cell.source + "\n"):
        return True
    return not unknown.isdisjoint(re.findall(r"\w+", seen.cell.source))


def _need(raised: Raised, exercise: Exercise, notebook: Sequence[Cell]) -> str:
    if (name := _lacking(raised)) and not _is_misspelt(name, exercise):
        return f"imports {name}, which is not here. If that is a library, install it beside the grader."
    if raised.type == "ImportError" and raised.name is None and raised.module != "__main__":
        return f"uses a library that needs another. Install that beside the grader: {raised.message[:200]}"
    if _NO_NETWORK.intersection(raised.bases):
        return "needs the network, which the sandbox does not allow."
    if "OSError" in raised.bases and "/content" in raised.message:
        return "needs a file of Colab's or on Drive, which is not here."
    if "OSError" in raised.bases and any(_SHELL.search(cell.source) for cell in notebook):
        return "misses a file, which one of its shell lines may have been meant to make."
    return ""


def _lacking(raised: Raised) -> str:
    """With a dot in its name, the library is here and the student has named a part that it does not have."""
    name = raised.name or ""
    return name if raised.type == "ModuleNotFoundError" and name.isidentifier() else ""


def _is_misspelt(name: str, exercise: Exercise) -> bool:
    """Whether it is within a slip of the keys of a name that could be imported."""
    from difflib import get_close_matches

    known = {library.partition(".")[0] for library in plans.libraries(exercise.starter, exercise.solution)}
    known |= {*top_modules(exercise.starter), "numpy", "pandas", "matplotlib", "math", "random"}
    close = get_close_matches(name.lower(), known, n=1, cutoff=0.75)
    return bool(close) and abs(len(close[0]) - len(name)) <= 1
