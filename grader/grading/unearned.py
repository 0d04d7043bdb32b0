"""Failures that come of what the grading machine lacks, and so earn no zero."""

import re
import sys

from grader.course.model import Exercise
from grader.grading import plans
from grader.grading.observations import Report
from grader.grading.verdict import Observation
from grader.sandbox.session import top_modules

_NO_NETWORK = {"URLError", "gaierror", "ConnectionError"}


def reason(exercise: Exercise, report: Report) -> str:
    """Why the work can have no grade. Empty if it has passed, or if its failures are its own."""
    if not report.has_failure:
        return ""
    failures = [seen for seen in (*report.cells, *(row.seen for row in report.rows)) if seen]
    lacking = set(filter(None, map(_lacking, failures)))
    if lacking and lacking & set(names := plans.not_installed(exercise)):
        return f"This exercise imports {', '.join(names)}. Use pip to install that beside the grader."
    # A notebook is written where `!pip install` and downloads work, so one that needs them is not wrong.
    unknown = {seen.unknown_name for seen in failures}
    for seen in report.cells:
        if not (seen.cell and seen.raised and unknown & set(re.findall(r"\w+", seen.cell.source))):
            continue
        lead = f"Cell {seen.cell.number} stopped, and what it sets is needed later."
        if (name := _lacking(seen)) and not _is_misspelt(name, exercise):
            return f"{lead} It imports {name}. If that is a library, install it beside the grader."
        if _NO_NETWORK.intersection(seen.raised.bases):
            return f"{lead} It needs the network, which the sandbox does not allow."
    return ""


def _lacking(seen: Observation) -> str:
    raised = seen.raised
    return (raised.name or "").partition(".")[0] if raised and raised.type == "ModuleNotFoundError" else ""


def _is_misspelt(name: str, exercise: Exercise) -> bool:
    """Whether it is nearly a name that could be imported. If it is one, the slip lies after its first dot."""
    from difflib import get_close_matches

    known = {library.partition(".")[0] for library in plans.libraries(exercise.starter, exercise.solution)}
    known |= {*top_modules(exercise.starter), "numpy", "pandas", "matplotlib", *sys.stdlib_module_names}
    return bool(get_close_matches(name.lower(), known, n=1, cutoff=0.8))
