"""What the reader of each convention works on: the master's cells, and the exercise that it gathers."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import msgspec

from grader.course import files, notebook
from grader.course.model import RubricItem
from grader.course.problems import Problem, SpecError, quoted, shown

# What is not listed may hold anything, such as a widget's last value or the answers to a quiz.
_NOTEBOOK_KEYS = ("kernelspec", "language_info")
_CELL_KEYS = ("tags", "editable", "deletable", "slideshow", "nbgrader")


class _Output(msgspec.Struct):
    output_type: str = ""
    name: str = ""
    text: str | list[str] = ""
    data: dict[str, Any] = {}


class MasterCell(msgspec.Struct, kw_only=True):
    cell_type: str
    source: str | list[str] = ""
    id: Any = None
    metadata: dict[str, Any] = {}
    attachments: dict[str, Any] | None = None
    outputs: list[_Output] = []
    execution_count: Any = None
    number: int = 0
    """The cell's position in the master, from 1. It is 0 for a cell that the reader adds."""

    @property
    def text(self) -> str:
        return re.sub(r"\r\n?", "\n", "".join(self.source))

    @property
    def is_code(self) -> bool:
        return self.cell_type == "code"

    @property
    def shown(self) -> str:
        """What the cell printed, and its value, when the master was last run."""
        streams = (output for output in self.outputs if output.name != "stderr")
        texts = (
            output.data.get("text/plain", "") if output.output_type == "execute_result" else output.text
            for output in streams
        )
        return "".join(str(line) for text in texts for line in (text if isinstance(text, list) else [text]))


class _Notebook(msgspec.Struct):
    cells: list[MasterCell]
    metadata: dict[str, Any] = {}


class Parted(NamedTuple):
    """A cell's text as the starter has it, and as the solution has it."""

    starter: str
    solution: str
    """The solution's text. Lines that are left out are empty, so line numbers match the master's."""
    secret: frozenset[int] = frozenset()
    """The lines of the solution that students do not get."""


class Test(NamedTuple):
    """A test cell. Its texts are line for line like the master."""

    cell: MasterCell
    code: str
    visible: str
    """As much of the code as students get."""
    points: Fraction = Fraction(0)
    question: str = ""
    """The name of the question. Only Otter's tests use this field and those below."""
    expected: str | None = None
    """What it must show. None if it is a function, to be called with the names that it asks for."""
    message: str = ""


class Check(NamedTuple):
    title: str
    part: str
    label: str
    """The label of the student's cell at which the check runs."""
    weight: Fraction
    hidden: bool
    tests: tuple[Test, ...]


class Kept(NamedTuple):
    """A cell of the starter or the solution."""

    cell: MasterCell
    text: Parted
    tags: tuple[str, ...] = ()
    is_answer: bool = False
    """Whether students are meant to change the cell."""
    is_test: bool = False
    is_locked: bool = False


class Draft:
    """The parts of an exercise, gathered while its master notebook is read."""

    def __init__(self, id: str, path: Path) -> None:
        self.id, self.path = id, path
        content = files.read_file(path)
        try:
            notebook.script(content)
            found = msgspec.json.decode(content.decode("utf-8-sig"), type=_Notebook)
        except notebook.NotANotebook as error:
            raise SpecError([Problem(shown(path), 1, f"This {error}")]) from None
        except msgspec.MsgspecError as error:
            raise SpecError([Problem(shown(path), 1, f"The notebook is damaged ({error}).")]) from None
        self.cells, self.metadata = found.cells, found.metadata
        for number, cell in enumerate(self.cells, 1):
            cell.number = number
        self._starts = [n for n, line in enumerate(content.split(b"\n"), 1) if b'"cell_type":' in line]
        self.kept: list[Kept] = []
        self.tests: list[Test] = []
        self.checks: list[Check] = []
        self._titles = Counter[str]()
        self.rubric: list[RubricItem] = []
        self.by_hand: set[int] = set()
        """The numbers of the cells that a person marks."""
        self.files: list[str] = []
        self.students_files: list[str] = []
        """Those of `files` that students change and hand in."""
        self.hidden_files: list[str] = []
        self.prelude = ""
        """Code that runs before each of the student's cells."""
        self.faults: list[Problem] = []
        self.doubts: list[Problem] = []
        """Warnings about tests that may not check what their author thinks."""
        self.left_out: list[Problem] = []
        """Warnings about features of nbgrader or Otter that are not carried over."""

    def problem(self, cell: MasterCell, message: str, line: int = 0, warning: bool = False) -> Problem:
        """A problem in a cell, named by its position and first words, and by its line in the file."""
        first = next((text.strip() for text in cell.text.split("\n") if re.search(r"\w", text)), "")
        place = f"Cell {cell.number}" + f" ({quoted(first)})" * bool(first) + f", line {line}" * bool(line)
        start = self._starts[cell.number - 1] if len(self._starts) == len(self.cells) else 1
        return Problem(shown(self.path), start, f"{place}: {message}", warning)

    def fault(self, cell: MasterCell, message: str, line: int = 0) -> None:
        self.faults.append(self.problem(cell, message, line))

    def doubt(self, cell: MasterCell, message: str, line: int = 0) -> None:
        self.doubts.append(self.problem(cell, message, line, warning=True))

    def leave_out(self, cell: MasterCell, message: str) -> None:
        self.left_out.append(self.problem(cell, message, warning=True))

    def add(self, cell_type: str, text: str, tags: Iterable[str] = ()) -> None:
        self.kept.append(Kept(MasterCell(cell_type=cell_type), Parted(text, text), tuple(tags)))

    def add_check(self, check: Check) -> None:
        """Add a check. A repeated title is numbered, since the class's report knows checks by title."""
        self._titles[check.title] += 1
        count = self._titles[check.title]
        self.checks.append(check._replace(title=f"{check.title} ({count})") if count > 1 else check)

    def points(self, cell: MasterCell, value: object) -> Fraction:
        try:
            if (points := Fraction(str(value))) >= 0:
                return points
        except (ValueError, ZeroDivisionError):
            pass
        self.fault(cell, f"{quoted(str(value))} is no number of points. Write a number, 0 or more.")
        return Fraction(0)

    def mark_by_hand(self, name: str, part: str, points: Fraction, task: str) -> None:
        """Add a rubric item. `task` is the Markdown that asks for the answer."""
        if points:
            id = re.sub(r"^\W|[^\w.-]", "_", name)
            self.rubric.append(RubricItem(id=id, text=_gist(task) or name, points=float(points), part=part))

    def handout(self) -> bytes:
        """The starter notebook. It is built from the fields that students may see, so nothing else leaks."""
        written, ids = [], set()
        for n, kept in enumerate(self.kept):
            cell, text = kept.cell, kept.text.starter
            metadata = {key: cell.metadata[key] for key in _CELL_KEYS if key in cell.metadata}
            if kept.tags:
                tags = metadata.get("tags")
                metadata["tags"] = [*kept.tags, *(tags if isinstance(tags, list) else ())]
            if kept.is_locked:
                metadata |= {"editable": False, "deletable": False}
            is_usable = isinstance(cell.id, str) and re.fullmatch(r"[\w-]{1,64}", cell.id, re.ASCII)
            id = cell.id if is_usable and cell.id not in ids else f"added-{n}"
            ids.add(id)
            new = {"cell_type": cell.cell_type, "id": id, "metadata": metadata}
            if cell.is_code:
                new |= {"execution_count": None, "outputs": []}
            elif used := {k: v for k, v in (cell.attachments or {}).items() if _shows(text, k)}:
                new["attachments"] = used
            written.append(new | {"source": text.splitlines(keepends=True)})
        metadata = {key: self.metadata[key] for key in _NOTEBOOK_KEYS if key in self.metadata}
        whole = {"cells": written, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
        return json.dumps(whole, indent=1, ensure_ascii=False).encode() + b"\n"


def _shows(text: str, attachment: str) -> bool:
    return bool(re.search(rf"attachment:{re.escape(attachment)}(?![\w.])", unquote(text)))


def _gist(markdown: str) -> str:
    """The start of the last section, in one line of plain words."""
    section = re.split(r"(?m)^(?=#+ )", markdown)[-1]
    section = re.sub(r"(?m)^#+ +(.*?)[.:]? *$", r"\1:", section)
    words = re.sub(r"</?[a-zA-Z][^<>]*>|!\[.*?\]\(.*?\)|\*\*|(?m:^-{3,}$)", "", section).split()
    text = " ".join(words).removesuffix(":")
    return text if len(text) <= 160 else text[:157].rpartition(" ")[0] + "..."
