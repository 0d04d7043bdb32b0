"""Reads a master in nbgrader's conventions: each cell's role is in its metadata, and regions are fenced."""

import re
from fractions import Fraction
from typing import Any

from grader.course.master import markers
from grader.course.master.draft import Check, Draft, Kept, MasterCell, Parted, Test
from grader.course.problems import quoted

_MARKER = re.compile(r"(BEGIN|END) (SOLUTION|HIDDEN TESTS|MARK SCHEME)")
_AUTOTEST = re.compile(r"\s*#+ *(HASHED +)?AUTOTEST\b")
_CODE_STUB = "# YOUR CODE HERE\nraise NotImplementedError()"
_TEXT_STUB = "YOUR ANSWER HERE"
_ONLY_HIDDEN = "# These tests run after you hand in."
_KEYS = ("grade", "grade_id", "locked", "points", "schema_version", "solution", "task")


def has_role(cell: MasterCell) -> bool:
    return any(_role(cell).get(key) for key in ("grade", "solution", "task"))


def id_of(cell: MasterCell) -> str:
    return str(_role(cell).get("grade_id") or "")


def read(draft: Draft) -> None:
    """Fill the draft. nbgrader has no questions, so a part is an answer's cell with the tests after it."""
    parts: list[str] = []
    ids, task = set(), ""
    for cell in draft.cells:
        role = _role(cell)
        if "nbgrader" in cell.metadata:
            cell.metadata["nbgrader"] = role
        id = id_of(cell)
        is_answer, is_graded, is_task = (bool(role.get(key)) for key in ("solution", "grade", "task"))
        is_test = is_graded and not is_answer and not is_task
        if (id in ids and id) or (not id and (is_graded or is_task)):
            draft.fault(
                cell, f"Another cell has the id {quoted(id)}." if id else "A graded cell needs an id."
            )
        ids.add(id)
        text = _parted(draft, cell, is_answer, is_test)
        is_answer |= bool(text.secret)
        if is_answer or is_task or (is_test and not parts):
            parts.append(id if _is_chosen(id) and not is_test else f"q{len(parts) + 1}")
        is_locked = not is_answer and (is_test or bool(role.get("locked")))
        draft.kept.append(Kept(cell, text, (), is_answer, is_test, is_locked))
        if cell.cell_type == "markdown" and not is_answer:
            task = text.starter
        points = draft.points(cell, role.get("points")) if is_graded or is_task else Fraction(0)
        if is_test and cell.is_code:
            _add_test(draft, Test(cell, cell.text, text.solution, points), id, parts[-1])
        elif is_graded or is_task:
            draft.by_hand.add(cell.number)
            draft.mark_by_hand(id, parts[-1], points, task)


def _role(cell: MasterCell) -> dict[str, Any]:
    found = cell.metadata.get("nbgrader")
    return {key: found[key] for key in _KEYS if key in found} if isinstance(found, dict) else {}


def _is_chosen(id: str) -> bool:
    """Whether a teacher named the cell. nbgrader's own names are random."""
    return bool(id) and not re.fullmatch(r"cell-[0-9a-f]{8,}", id)


def _parted(draft: Draft, cell: MasterCell, is_answer: bool, is_test: bool) -> Parted:
    stub = _CODE_STUB if cell.is_code else _TEXT_STUB
    starter, solution, secret = [], [], set()
    for line in markers.lines(draft, cell, _MARKER):
        region = line.inside[0] if line.inside else ""
        solution.append(line.text if line.inside in ((), ("SOLUTION",)) else "")
        if _AUTOTEST.match(line.text):
            draft.fault(cell, "AUTOTEST is not carried over. Write this test with `assert`.", line.number)
        if not region:
            starter.append(line.text)
        elif region == "SOLUTION":
            secret.add(line.number)
        if line.edge != "BEGIN":
            continue
        if line.inside[-1] == "MARK SCHEME":
            draft.leave_out(cell, "The mark scheme stays in the master. Markers read it there.")
        elif (line.inside[-1] == "HIDDEN TESTS") != (is_test and cell.is_code):
            remedy = 'Hidden tests go in a cell of the type "Autograded tests", and a solution in another.'
            draft.fault(cell, remedy, line.number)
        elif line.inside == ("SOLUTION",):
            starter += (line.indent + text for text in stub.split("\n"))
    if is_test and not "".join(starter).strip():
        starter = [_ONLY_HIDDEN]
    if is_answer and not secret:
        starter, secret = [stub], set(range(1, len(solution) + 1))
    return Parted("\n".join(starter), "\n".join(solution), frozenset(secret))


def _add_test(draft: Draft, test: Test, id: str, part: str) -> None:
    """Add a test cell's checks. If it hides tests, the hidden check has all of its points."""
    draft.tests.append(test)
    described = re.match(r"""\s*[rR]?("{3}|'{3})\s*(.*?)\s*(\1|\n\s*\n)""", test.visible, re.DOTALL)
    count = sum(check.part == part and not check.hidden for check in draft.checks) + 1
    title = (described and " ".join(described[2].split())) or (
        id.replace("_", " ") if _is_chosen(id) else f"test {count} of {part}"
    )
    hides = test.visible != test.code and "BEGIN HIDDEN TESTS" in test.code
    draft.add_check(Check(title, part, id, test.points * (not hides), False, (test,)))
    if hides:
        draft.add_check(
            Check(f"{title.removesuffix('.')} (with hidden tests)", part, id, test.points, True, (test,))
        )
