"""Reads a master in Otter's conventions: raw cells fence the questions, their solutions and their tests."""

import re
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from msgspec.structs import replace

from grader.course.master import markers, otter_settings, otter_solutions
from grader.course.master.draft import Check, Draft, Kept, MasterCell, Test
from grader.course.problems import quoted

_FENCE = re.compile(r"(?ms)^[ \t]*```otter[ \t]*\n(.*?)^[ \t]*```[ \t]*$")
_BOUNDARY = re.compile(r"(?i)\s*#\s+(?:(begin|end)\s+(question|prompt|solution|tests)|assignment\s+config)\b")
_IGNORED = re.compile(r"(?i)(##\s*ignore\s*##|#\s*ignore)(.*)")
_TEST_CONFIG = re.compile(
    r"""(?is)\s*(?:.\s*=\s*)?"{1,3}\s*#\s*BEGIN\s*TEST\s*CONFIG[^\n]*(.*?)\n"{1,3};?\s*#\s*END\s*TEST\s*CONFIG[^\n]*"""
)
_ANSWER = re.compile(r"(?m)^[*_ ]*(<\w+>)?SOLUTION[*_]*(</\w+>)?:")
_PROMPT = "_Type your answer here, replacing this text._"


def is_used(cells: list[MasterCell]) -> bool:
    return any(_boundary(piece) for cell in cells for piece in _unfenced(cell))


def is_of_first_format(cell: MasterCell) -> bool:
    return cell.cell_type == "markdown" and bool(re.search(r"```\s*BEGIN QUESTION\b", cell.text))


def _unfenced(cell: MasterCell) -> Iterator[MasterCell]:
    """In Markdown, a code block in the language `otter` stands for a raw cell."""
    pieces = _FENCE.split(cell.text) if cell.cell_type == "markdown" else [cell.text]
    if len(pieces) == 1:
        yield cell
        return
    for n, piece in enumerate(pieces):
        if piece.strip():
            yield replace(cell, cell_type="raw" if n % 2 else "markdown", source=piece.strip("\n"))


class _Question:
    def __init__(self, draft: Draft, cell: MasterCell) -> None:
        self.cell = cell
        self.settings = otter_settings.of_question(draft, cell)
        self.name = str(self.settings.get("name") or "")
        self.start = len(draft.kept)
        self.has_prompt = False
        self.tests: list[tuple[Test, dict[str, Any]]] = []


class Reader:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._cells = [piece for cell in draft.cells for piece in _unfenced(cell)]
        self._settings = otter_settings.AssignmentConfig(
            draft, [cell for cell in self._cells if _boundary(cell) == ("", "")]
        )
        self._open: list[tuple[str, MasterCell, int]] = []
        """The blocks that have begun, each with its first cell and how many cells were kept by then."""
        self._question: _Question | None = None
        self._names: set[str] = set()
        self._tags: list[str] = []
        """Questions whose tests run before the next code cell."""

    def read(self) -> None:
        draft = self._draft
        for cell in self._cells:
            if found := _IGNORED.match(cell.text):
                if found[2].strip():
                    draft.doubt(
                        cell, "A cell that starts with `# ignore` is left out. Reword it, to keep it."
                    )
                continue
            if boundary := _boundary(cell):
                edge, block = boundary
                if edge and not (self._begin if edge == "BEGIN" else self._end)(block, cell):
                    return  # what follows would be read in the wrong block
            elif self._block == "TESTS":
                self._test(cell)
            else:
                self._keep(cell)
        for block, cell, _ in self._open[-1:]:
            draft.fault(cell, f"This block has no raw cell `# END {block}`.")
        if any(kept.text.starter.startswith("grader.check(") for kept in draft.kept if not kept.cell.number):
            draft.add("code", "import grader\n%load_ext grader")
            draft.kept.insert(0, draft.kept.pop())

    @property
    def _block(self) -> str:
        return self._open[-1][0] if self._open else ""

    def _begin(self, block: str, cell: MasterCell) -> bool:
        if self._block != ("" if block == "QUESTION" else "QUESTION"):
            missing = f"END {self._block}" if self._block else "BEGIN QUESTION"
            self._draft.fault(cell, f"A raw cell `# {missing}` is missing before this one.")
            return False
        self._open.append((block, cell, len(self._draft.kept)))
        if block == "QUESTION":
            self._question = _Question(self._draft, cell)
            name = self._question.name
            if not re.fullmatch(r"\w[\w.-]*", name) or name in self._names:
                self._draft.fault(cell, "Give the question a `name` of its own, in one word, such as `q1`.")
                self._question.name = "unnamed"  # a test without a question would be read as nbgrader's
            self._names.add(name)
        return True

    def _end(self, block: str, cell: MasterCell) -> bool:
        if block != self._block or self._question is None:
            is_open = any(name == block for name, _, _ in self._open)
            missing = f"END {self._block}" if is_open else f"BEGIN {block}"
            self._draft.fault(cell, f"A raw cell `# {missing}` is missing before this one.")
            return False
        _, first, start = self._open.pop()
        self._question.has_prompt |= block == "PROMPT"
        kept = self._draft.kept[start:]
        unmarked = [each.cell for each in kept if each.cell.is_code and not each.text.secret]
        for given in unmarked if block == "SOLUTION" else ():
            self._draft.leave_out(
                given, "Nothing in this cell of the solution is marked, so students get it."
            )
        if block == "SOLUTION" and kept and len(unmarked) == len(kept):
            message = (
                "Nothing in this solution is marked, so students would get all of it. End its lines with "
                "`# SOLUTION`, or move the cells out of the block."
            )
            self._draft.fault(first, message)
        if block == "QUESTION":
            self._finish(self._question)
        return True

    def _keep(self, cell: MasterCell) -> None:
        draft, question = self._draft, self._question
        is_included = "otter_include" in str(cell.metadata.get("tags"))
        if self._block == "SOLUTION" and not (cell.is_code or is_included):
            if question and not question.has_prompt:
                draft.add("markdown", _PROMPT)
                question.has_prompt = True
            return
        text = otter_solutions.parted(draft, cell)
        if not cell.is_code and _ANSWER.search(text.starter):
            draft.fault(
                cell, "This reads as a solution. Put it after a raw cell `# BEGIN SOLUTION`, or reword it."
            )
        if cell.is_code:
            starter = self._settings.for_students(text.starter)
            # An empty cell never runs, so no test could run before it.
            text = text._replace(starter="..." if self._tags and not starter.strip() else starter)
            if re.search(r"(?m)^[^#\n]*\b(import otter|from otter|otter\.\w+\()", text.starter):
                draft.doubt(cell, "This uses Otter itself, which students may not have. Take that out.")
        is_answer = self._block in ("SOLUTION", "PROMPT") or bool(text.secret)
        draft.kept.append(Kept(cell, text, self._take_tags() if cell.is_code else (), is_answer))

    def _take_tags(self) -> tuple[str, ...]:
        tags, self._tags = tuple(self._tags), []
        return tags

    def _test(self, cell: MasterCell) -> None:
        draft, code, settings = self._draft, cell.text, {}
        assert self._question is not None
        if not cell.is_code:
            draft.fault(cell, "Only code cells can stand between `# BEGIN TESTS` and `# END TESTS`.")
            return
        if not code.strip():
            return
        is_hidden = bool(re.match(r"(?i)\s*#.*\bhidden\b", code))
        if found := _TEST_CONFIG.match(code):
            settings = otter_settings.of_test(draft, cell, found[1])
            code = "\n" * found[0].count("\n") + code[found.end() :]
        settings.setdefault("hidden", is_hidden)
        for number, line in enumerate(code.split("\n"), 1):
            comment = re.findall(r"[A-Za-z]+", line.partition("#")[2])
            rest = [
                word for word in comment if not markers.is_near(word, "TESTS") and word.upper() != "BEGIN"
            ]
            if len(rest) == 1 and markers.is_near(rest[0], "HIDDEN"):
                if not settings["hidden"]:
                    draft.fault(cell, "To hide this test, make `# HIDDEN` its first line.", number)
            elif len(comment) == 3 and markers.is_near("".join(comment[1:]), "TESTCONFIG"):
                message = "A test's settings go first, between `BEGIN TEST CONFIG` and `END TEST CONFIG`."
                draft.fault(cell, message, number)
        if settings.get("success_message"):
            draft.leave_out(cell, "`success_message` is not shown.")
        expected = cell.shown if self._settings.compares_output else None
        message = str(settings.get("failure_message") or "")
        visible = "" if settings["hidden"] else code
        test = Test(cell, code, visible, Fraction(0), self._question.name, expected, message)
        self._question.tests.append((test, settings))

    def _finish(self, question: _Question) -> None:
        draft, name, settings = self._draft, question.name, question.settings
        tests = tuple(test for test, _ in question.tests)
        weights, is_whole = self._weights(question), bool(settings.get("all_or_nothing"))
        draft.tests += tests
        for n, (test, own) in enumerate(question.tests):
            title = _title(test, f"test {n + 1} of {name}")
            if not (is_whole and own["hidden"]):
                draft.add_check(Check(title, name, name, weights[n] * (not is_whole), own["hidden"], (test,)))
        if is_whole and tests:
            draft.add_check(Check(f"all tests of {name}", name, name, sum(weights, Fraction(0)), True, tests))
        if settings.get("manual"):
            self._mark_by_hand(question)
        elif not tests:
            draft.leave_out(
                question.cell, f"{quoted(name)} has no tests and is not `manual`, so it earns nothing."
            )
        self._tags += [name] * bool(tests)
        if any(test.visible for test in tests) and settings.get("check_cell", True):
            draft.add("code", f'grader.check("{draft.id}", "{name}")', self._take_tags())

    def _mark_by_hand(self, question: _Question) -> None:
        draft, points = self._draft, question.settings.get("points")
        draft.by_hand.update(kept.cell.number for kept in draft.kept[question.start :])
        if question.tests:
            draft.doubt(question.cell, "Its tests earn its points, and so does the marking by hand.")
        if points is None:
            draft.leave_out(question.cell, "It is `manual` and has no `points`, so it is marked out of 1.")
        asked = (kept for kept in draft.kept[question.start :] if kept.cell.cell_type == "markdown")
        task = next((kept.text.starter for kept in asked if kept.cell.number and not kept.is_answer), "")
        is_total = not isinstance(points, list | dict | None)
        draft.mark_by_hand(
            question.name, question.name, draft.points(question.cell, points if is_total else 1), task
        )

    def _weights(self, question: _Question) -> list[Fraction]:
        """Tests with no points of their own share what is left of the question's, or else of 1."""
        draft, total = self._draft, question.settings.get("points")
        given = [own.get("points") for _, own in question.tests]
        if isinstance(total, dict):
            total = draft.points(question.cell, total.get("each", 1)) * len(given)
        elif isinstance(total, list) and len(total) == len(given):
            given, total = total, None
        own = [
            None if points is None else draft.points(test.cell, points)
            for (test, _), points in zip(question.tests, given, strict=True)
        ]
        taken = sum(filter(None, own), Fraction(0))
        left = Fraction(not taken) if total is None else draft.points(question.cell, total) - taken
        if left < 0:
            draft.fault(question.cell, "Its tests have more points than the question. Raise its `points`.")
        return [left / own.count(None) if points is None else points for points in own]


def _boundary(cell: MasterCell) -> tuple[str, str] | None:
    """BEGIN or END, and the block. Both are empty for the assignment's settings."""
    found = _BOUNDARY.match(cell.text) if cell.cell_type == "raw" else None
    return ((found[1] or "").upper(), (found[2] or "").upper()) if found else None


def _title(test: Test, numbered: str) -> str:
    """A visible test of one short line is its own best title."""
    lines = [line.strip() for line in test.visible.split("\n") if line.strip() and line.strip()[0] != "#"]
    return lines[0].removeprefix("assert ") if len(lines) == 1 and len(lines[0]) <= 70 else numbered
