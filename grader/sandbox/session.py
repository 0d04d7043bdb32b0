"""What cases and checks can ask of one submission, wherever its code runs.

`ConfinedSession` runs it in the sandbox, and `grader.live` in the notebook's own kernel.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

from grader.cells import Cell
from grader.sandbox.context import Context, Given, Record, Surroundings
from grader.sandbox.object_guard import ObjectGuard
from grader.sandbox.trouble import CellFailure, Cuts, Lines, Raised, Trouble

NEEDS_FRESH_START = "it runs the notebook as a program"


class Plan(NamedTuple):
    """The files of one submission, and the limits and settings that they run under."""

    files: Mapping[str, bytes]
    main: str
    """The graded module's name."""
    imports: tuple[str, ...]
    """The libraries that the files import."""
    seconds: float
    megabytes: int
    output_bytes: int
    steps: int | None = None
    redefined: tuple[str, ...] | None = None
    """The built-in names that mean the student's own; None for any that is callable."""
    cells: tuple[Cell, ...] = ()
    """The cells of the main file, if it is a notebook."""
    cell_seconds: float = 0
    prelude: str = ""
    """Code that runs before each cell."""
    cuts: Cuts | None = None
    """The cells that have ended a process. All sessions of one submission share this dictionary."""
    notes_lines: bool = False
    """Whether to note which lines each check runs. It needs `steps`."""
    recorded: str = ""
    """The title of a check whose steps are wanted."""
    runs_as_program: bool = False
    """Whether a case runs the file as a program. If so, the figures drawn by importing it are repeats."""


class Session(ABC):
    """The methods that are not abstract suit a session that has no process of its own."""

    def __init__(self, plan: Plan, guard: ObjectGuard | None = None) -> None:
        self.plan = plan
        self.context = Context(Surroundings(), guard or ObjectGuard())
        self.scratch = self.folder = ""
        """The folder that the code may use, and the one inside it that holds the student's files."""
        self.figures: list[bytes] = []
        self.keeps_figures = True
        self.stopped: Raised | None = None
        """Where loading the file stopped early, if it did."""
        self.failed_cells: list[CellFailure] = []
        """The cells that failed in the last run, if the work is a notebook."""

    @property
    def record(self) -> Record:
        return self.context.record

    @property
    @abstractmethod
    def is_loaded(self) -> bool: ...

    @abstractmethod
    def begin(self, more_output: int = 0) -> None:
        """Start a check."""

    @abstractmethod
    def end(self) -> Trouble | None:
        """End a check, and return what went wrong in it, whether or not the check noticed."""

    @abstractmethod
    def module(self) -> Any:
        """Return the student's module, and load it first if need be. Raises what loading raises."""

    def load(self, name: str, stop_at_input: bool = True, afresh: bool = True) -> Any:
        """Run a file, perhaps again, in the process that holds the module."""
        return self.module()

    @abstractmethod
    def request(self, operation: str, *args: Any) -> Any:
        """Have the module's process carry out one of the operations in `inside/child.py`."""

    @abstractmethod
    def names(self) -> tuple[str, ...]:
        """Return the names that the student's module defines."""

    @abstractmethod
    def shown_figures(self) -> tuple[Any, ...]: ...

    @abstractmethod
    def giving(self, given: Given) -> AbstractContextManager[None]:
        """Set the input, the arguments and the files for one run or one call."""

    @abstractmethod
    def evaluate(self, statements: str, expression: str) -> Any:
        """Run a case among the names of the student's module."""

    @abstractmethod
    def is_students(self, error: BaseException) -> bool: ...

    @abstractmethod
    def explain(self, error: BaseException) -> Raised:
        """Say where and why the student's code raised `error`."""

    def close(self) -> None:
        self.end()

    def run(self) -> BaseException | None:
        """Run the file as a program, in a process of its own. Returns what it raised."""
        raise self._needs_process()

    def execute(self, source: str | bytes, mode: str, scope: dict[str, Any]) -> Any:
        """Run text in a process of its own, which has run none of the student's code."""
        raise self._needs_process()

    def new_files(self) -> list[str]:
        """Return the names of the files that the last run or call has added to its folder."""
        raise self._needs_process()

    def read(self, name: str) -> bytes | None:
        """Return a file as the last run or call has left it. The limit on output applies to it."""
        raise self._needs_process()

    def _needs_process(self) -> Trouble:
        return self.record.failed(Trouble("broken", NEEDS_FRESH_START))

    def lines(self) -> Lines:
        """Return the lines that ran in this check or as the file loaded, where they are known."""
        return frozenset()

    def machine_fault(self, cause: str, raised: Raised | None) -> Trouble | None:
        """Say what was wrong with the machine, if that may be why a check has just failed."""
        return None

    def record_check(self) -> None:
        """Record what the present check asks of the module, or else the last program that it runs."""
        raise self._needs_process()

    def stop_before(self, cell: str | None, instead: bool = False) -> None:  # noqa: B027  a file has no cells
        """Between checks, bring a notebook to just before the cell with this label, or else to its end.

        With `instead`, the check takes that cell's place, so the notebook goes on after it.
        """


def top_modules(names: Iterable[str]) -> set[str]:
    """The top-level modules and packages among these files."""
    return {name.partition("/")[0].removesuffix(".py") for name in names if name.endswith(".py")}
