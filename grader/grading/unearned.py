"""Decides when failures come from what the student could not supply. Such work is broken, and not a zero."""

import re
import sys
from collections.abc import Sequence

from grader import cells
from grader.cells import Cell
from grader.course.model import Exercise
from grader.grading import plans
from grader.grading.observations import Report, is_failure
from grader.grading.verdict import Observation
from grader.sandbox.session import top_modules
from grader.sandbox.trouble import Raised

_NO_NETWORK = {"URLError", "gaierror", "ConnectionError"}
_ONLY_IMPORTS = re.compile(
    r"(?:[ \t]*+(?:(?:import|from) [\w., ]++)?(?:[#!].*+|%(?:pip|matplotlib).*+)?\n)*+"
)
_SHELL_LINE = re.compile(r"^[ \t]*+(?:\w++ *+= *+)?!++(?!=)(.*)", re.MULTILINE)
# Commands that make no file for a later cell, unless their output is sent to one.
_ONLY_LOOKS = re.compile(
    r"\s*(?:(?:\S+ -m )?pip3?|conda|python3? (?:-V|--version)|nvidia-smi"
    r"|ls|dir|pwd|head|tail|cat|wc|grep|echo|which|whoami|date|du|df)(?!\S)(?!.*>(?![=&]| */dev/null))"
)
_ACTS_AS_SHELL = re.compile(
    r"^[ \t]*+(?:%%(?:bash|sh|script|cmd)|%(?:mkdir|cp|mv) |%cd .*(?:/content|[dD]rive))"
    r"|^[^#\n]*\b(?:os\.system|subprocess\.\w+)\(",
    re.MULTILINE,
)
_SETS = re.compile(r"(?:(?<=^def )|(?<=^class ))\w+|(?<=import ).*|^[\w, ]++(?=(?::.*)?=[^=])", re.MULTILINE)
_UPLOAD = re.compile(r"\b(\w++) *+= *+files\.upload\(")
_OFTEN_IMPORTED = ("numpy", "pandas", "matplotlib", "math", "random", "statistics", "collections", "datetime")
_NICKNAMES = ("np", "pd", "plt", "pyplot", "sns")


def reason(exercise: Exercise, notebook: Sequence[Cell], report: Report) -> str:
    """Why work that has failed can have no grade. Empty if its failures are its own."""
    failures = [seen for seen in (*report.cells, *(row.seen for row in report.rows)) if seen]
    lacking = {_lacking(seen.raised) for seen in failures if seen.raised} - {""}
    if lacking and lacking & set(names := plans.not_installed(exercise)):
        return f"This exercise imports {', '.join(names)}. Use pip to install that beside the grader."
    unknown = {seen.unknown_name for seen in failures}
    if cell := _lacking_cell(exercise, notebook, unknown):
        return f"The work needs the read-only cell {cell}, which it lacks, and has no marked place for it."
    # A notebook is written where shell lines, downloads and Drive work, so one that needs them is not wrong.
    code = "\n".join(cell.source for cell in notebook)
    installed = {
        word for line in code.split("\n") if " install " in line for word in re.findall(r"\w+", line)
    }
    maker = next((cell for cell in notebook if _may_make_files(cell.source)), None)
    for seen in failures if notebook else ():
        is_after_shell = maker is not None and (seen.cell is None or maker.line <= seen.cell.line)
        need = seen.raised and _need(seen.raised, exercise, installed, is_after_shell)
        if need and _may_matter(seen, unknown):
            return f"{f'Cell {seen.cell.number}' if seen.cell else 'The notebook'} {need}"
    has_choice = sum(not name.endswith(".py") for name in exercise.starter) > 1
    solution = exercise.solution.get(exercise.main, b"").decode(errors="replace")
    if has_choice and _takes_unnamed_upload(code) and not _takes_unnamed_upload(solution):
        return "The notebook takes an uploaded file without naming it, and the exercise has several files."
    return ""


def after_cells(failed: Sequence[Observation], report: Report) -> Report:
    """If the sandbox has stopped one of these cells, each failure in the report takes that cause."""
    if (stopped := next((seen for seen in failed if seen.cause == "broken"), None)) is None:
        return report
    rows = [row._replace(seen=stopped) if is_failure(row.seen) else row for row in report.rows]
    return report._replace(rows=rows)


def _lacking_cell(exercise: Exercise, notebook: Sequence[Cell], unknown: set[str | None]) -> str:
    """The label of a read-only cell that has not run, and that sets one of the names that were missed."""
    starter, texts = cells.split(exercise.starter.get(exercise.main, b"")), plans.read_only(exercise)
    for _, label in cells.lacking(starter, texts, notebook):
        if not unknown.isdisjoint(re.findall(r"\w+", " ".join(_SETS.findall(texts[label])))):
            return label
    return ""


def _takes_unnamed_upload(code: str) -> bool:
    return any(re.search(rf"\b(?:iter|list)\({name}\b", code) for name in _UPLOAD.findall(code)[:20])


def _may_matter(seen: Observation, unknown: set[str | None]) -> bool:
    """Whether a failure can affect the grade. A cell of imports does only if one of its names was missed."""
    if seen.cell is None or not _ONLY_IMPORTS.fullmatch(seen.cell.source + "\n"):
        return True
    return not unknown.isdisjoint(re.findall(r"\w+", seen.cell.source))


def _need(raised: Raised, exercise: Exercise, installed: set[str], is_after_shell: bool) -> str:
    if (name := _lacking(raised)) and (name in installed or not _is_misspelt(name, exercise)):
        return f"imports {name}, which is not here. If that is a library, install it beside the grader."
    if raised.type == "ImportError" and raised.name is None and raised.module != "__main__":
        return f"uses a library that needs another. Install that beside the grader: {raised.message[:200]}"
    is_staged = raised.module == "__main__" and raised.errno is None  # by a `raise` in the notebook
    if _NO_NETWORK.intersection(raised.bases) and not is_staged:
        return "needs the network, which the sandbox does not allow."
    if "OSError" in raised.bases and "/content" in raised.message:
        return "needs a file of Colab's or on Drive, which is not here."
    if "OSError" in raised.bases and is_after_shell:
        return "misses a file, which one of its shell lines may have been meant to make."
    return ""


def _may_make_files(code: str) -> bool:
    commands = (each for line in _SHELL_LINE.findall(code) for each in re.split(r"&&|[;|]", line))
    return not all(map(_ONLY_LOOKS.match, commands)) or bool(_ACTS_AS_SHELL.search(code))


def _lacking(raised: Raised) -> str:
    """The library that is not installed, if any. A dotted name is a wrong part of one that is."""
    name = raised.name or ""
    return name if raised.type == "ModuleNotFoundError" and name.isidentifier() else ""


def _is_misspelt(name: str, exercise: Exercise) -> bool:
    """Whether the name is a small typing mistake for one that could be imported."""
    from difflib import get_close_matches

    known = {library.partition(".")[0] for library in plans.libraries(exercise.starter, exercise.solution)}
    known |= {*top_modules(exercise.starter), *_OFTEN_IMPORTED}
    if name in _NICKNAMES or (name.lower() in sys.stdlib_module_names and not name.islower()):
        return True
    close = get_close_matches(name.lower(), known, n=1, cutoff=0.75)
    return bool(close) and abs(len(close[0]) - len(name)) <= 1
