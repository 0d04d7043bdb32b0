"""What ends a check early, and what the student's process says about where its code was."""

from collections.abc import Mapping
from typing import Literal, NamedTuple, TypeVar

import msgspec
from msgspec import Struct

from grader.cells import Cell
from grader.sandbox.wire.frames import WireError

MAX_REPORT_BYTES = 500_000

Cause = Literal[
    "cpu", "wall", "steps", "memory", "too_much_output", "disk", "threads", "too_big",
    "input", "crashed", "load", "missing", "liar", "broken",
]  # fmt: skip
"""`grader.grading.verdict` explains each of these."""
Lines = frozenset[tuple[str, int]]
"""Lines of the student's code, by file and number."""
T = TypeVar("T")


class Frame(Struct, frozen=True):
    """A place in the student's own files."""

    file: str
    line: int
    function: str
    values: Mapping[str, str] = {}
    """Short reprs of the variables that the line names."""


class Table(Struct, frozen=True):
    """A DataFrame or a Series in which something was not found. Its first labels are given as reprs."""

    type: str
    shape: tuple[int, ...]
    among: Literal["rows", "columns"]
    columns: tuple[str, ...]
    rows: tuple[str, ...]


class Raised(Struct, frozen=True, kw_only=True):
    type: str
    message: str = ""
    bases: tuple[str, ...] = ()
    """The names of the exception's class and of its ancestors."""
    frames: tuple[Frame, ...] = ()
    """Outermost first, and at most the last twenty. A SyntaxError has one: the faulty line."""
    column: int | None = None
    name: str | None = None
    """The name or attribute that was not found."""
    known: tuple[str, ...] = ()
    """The names or attributes that do exist there."""
    table: Table | None = None
    errno: int | None = None
    module: str = ""
    """The module in which it was raised."""

    @property
    def is_exit(self) -> bool:
        return "SystemExit" in (self.type, *self.bases)


class Stuck(Struct, frozen=True):
    """The lines that were running again and again when time ran out."""

    file: str
    function: str
    lines: tuple[int, ...]


class Traced(Struct, frozen=True, kw_only=True):
    """One step of a recorded run: a line that ran, or the start of a call."""

    file: str
    line: int
    function: str
    frame: int
    """The number of the call that it belongs to."""
    depth: int
    is_call: bool = False
    changes: Mapping[str, str] = {}
    """Short reprs of the variables that it set. At the start of a call, of the arguments."""
    shown: str = ""
    typed: str = ""
    returns: str = ""
    yields: str = ""
    raises: str = ""


class CellFailure(NamedTuple):
    """Why a notebook's cell did not run to its end."""

    cell: Cell
    cause: Cause | None
    """None if the cell only raised, and its process lived on."""
    raised: Raised | None = None
    stuck: Stuck | None = None
    note: str = ""
    statements: int = 0
    """How many of the cell's statements come before the one that ends the process."""


Cuts = dict[tuple[str | None, int], CellFailure]
"""The cells that end their process. The key is a program's input (or None), and the cell's index."""


class Trouble(WireError):
    """The check cannot go on. The note is the name of what is `missing`, or of a file that is too large."""

    def __init__(
        self,
        cause: Cause,
        note: str = "",
        *,
        raised: Raised | None = None,
        stuck: Stuck | None = None,
        transient: bool = False,
    ) -> None:
        super().__init__(cause)
        self.cause, self.note, self.raised, self.stuck, self.transient = cause, note, raised, stuck, transient


def machine_fault(note: str) -> Trouble:
    return Trouble("broken", f"The grading machine is at fault: {note}.", transient=True)


def read_report(text: object, kind: type[T]) -> T | None:
    """Read JSON from the student's process, which may hold anything. None if it is not of that kind."""
    if type(text) is not str or len(text) > MAX_REPORT_BYTES:
        return None
    try:
        return msgspec.json.decode(text.encode(errors="replace"), type=kind)
    except (msgspec.MsgspecError, RecursionError):
        return None
