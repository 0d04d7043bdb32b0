"""Takes the solution out of a cell that is marked in Otter's way."""

import re

from grader.course.master import markers
from grader.course.master.draft import Cell, Draft, Parted

_MARKER = re.compile(r"# ?(BEGIN|END) (SOLUTION|IGNORE|PROMPT)(?: NO PROMPT)?\s*$")
_SUFFIX = re.compile(r"(?<!#)# ?(SOLUTION NO PROMPT|SOLUTION|SEED\s*$|IGNORE\s*$)")
_TARGET = r"[\w.]+(?:\[[^\[\]]*(?:\[[^\[\]]*\][^\[\]]*)*\])*"
_ASSIGNED = re.compile(rf"\s*{_TARGET}(?:\s*,\s*{_TARGET})*\s*=(?!=)")
_TEXT = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|#.*""")


def parted(draft: Draft, cell: Cell) -> Parted:
    """Markers count in any cell. Otter passes over those outside a solution's block, and hands them out."""
    starter, solution, secret = [], [], set()
    depth = 0  # of the brackets that the lines which are taken out have left open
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
            code = _TEXT.sub("", line.text).strip()
            if line.text.strip(" \t#") == "SOLUTION":
                draft.fault(cell, "`# SOLUTION` hides only its own line. Put it after the code.", line.number)
            secret.add(line.number)
            if suffix == "SOLUTION":
                assigned = _ASSIGNED.match(line.text)
                starter.append(f"{assigned[0]} ..." if assigned else f"{line.indent}...")
            depth += sum(map(code.count, "([{")) - sum(map(code.count, ")]}"))
        elif not (suffix or line.edge):
            starter.append(line.text)
        if depth < 0 or (depth and line.text.strip() and line.number not in secret):
            message = (
                "Only some lines of this statement end with `# SOLUTION`, so students would get the others. "
                "Put it between `# BEGIN SOLUTION` and `# END SOLUTION`."
            )
            draft.fault(cell, message, line.number)
            depth = 0
    return Parted("\n".join(starter), "\n".join(solution), frozenset(secret))
