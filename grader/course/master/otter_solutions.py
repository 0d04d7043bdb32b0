"""Takes the solution out of a cell that is marked in Otter's way."""

import ast
import re
from contextlib import suppress

from grader.course.master import markers, parsing
from grader.course.master.draft import Draft, MasterCell, Parted

_MARKER = re.compile(r"# ?(BEGIN|END) (SOLUTION|IGNORE|PROMPT)\b")
_SUFFIX = re.compile(r"(?<!#)# ?(SOLUTION NO PROMPT|SOLUTION|SEED\s*$|IGNORE\s*$)")
_TARGET = r"[\w.]+(?:\[[^\[\]]*(?:\[[^\[\]]*\][^\[\]]*)*\])*"
_ASSIGNED = re.compile(rf"\s*{_TARGET}(?:\s*,\s*{_TARGET})*\s*=(?!=)")


def parted(draft: Draft, cell: MasterCell) -> Parted:
    """Split a cell into starter and solution. Unlike in Otter, markers count outside a solution block too."""
    starter, solution, secret = [], [], set()
    by_line = set()
    for line in markers.lines(draft, cell, _MARKER):
        found = _SUFFIX.search(line.text)
        suffix = found[1].strip() if found and (cell.is_code or found[1].startswith("IGNORE")) else ""
        is_ignored = "IGNORE" in (suffix, *line.inside)
        solution.append("" if is_ignored else line.text)
        if is_ignored:
            continue
        if "SOLUTION" in line.inside:
            secret.add(line.number)
            if line.edge == "BEGIN" and line.inside == ("SOLUTION",) and "NO PROMPT" not in line.text:
                starter.append(f"{line.indent}...")
        elif suffix.startswith("SOLUTION"):
            by_line.add(line.number)
            if line.text.strip(" \t#") == "SOLUTION":
                draft.fault(cell, "`# SOLUTION` hides only its own line. Put it after the code.", line.number)
            secret.add(line.number)
            if suffix == "SOLUTION":
                assigned = _ASSIGNED.match(line.text)
                starter.append(f"{assigned[0]} ..." if assigned else f"{line.indent}...")
        elif not (suffix or line.edge):
            starter.append(line.text)
    text = Parted("\n".join(starter), "\n".join(solution), frozenset(secret))
    if half := by_line and _half_hidden(text, by_line):
        message = (
            "Only some lines of this statement end with `# SOLUTION`, so students would get the others. "
            "Put it between `# BEGIN SOLUTION` and `# END SOLUTION`."
        )
        draft.fault(cell, message, half)
    return text


def _half_hidden(text: Parted, marked: set[int]) -> int:
    """The number of a marked line that hides only a part of a statement, or 0."""
    lines = text.solution.split("\n")
    shown = {n for n, line in enumerate(lines, 1) if line.strip()[:1] not in ("", "#")} - text.secret
    with suppress(SyntaxError):
        for node in ast.walk(ast.Module(parsing.statements(text.solution)[0], [])):
            if isinstance(node, ast.expr | ast.Assign | ast.AugAssign | ast.Return):
                first, last = node.lineno, node.end_lineno or 0
                if (ends := {first, last} & marked) and not shown.isdisjoint(range(first, last + 1)):
                    return min(ends)
    return 0
