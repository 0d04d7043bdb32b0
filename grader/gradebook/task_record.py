"""What a worker sends back for one task: the result, and what the pages and the markers need."""

from msgspec import Struct
from msgspec.structs import replace

from grader.report.result import Check, Result
from grader.report.work import Code


class Intake(Struct, frozen=True, kw_only=True):
    """Which files were found for one id, and any trouble in finding them."""

    source: str | None = None
    notes: tuple[str, ...] = ()
    trouble: str = ""
    """Why there was nothing to grade."""
    refused: bool = False
    fault: str = ""
    """Why the student's version cannot be marked, and the ways out."""


class Guards(Struct, frozen=True):
    """The confinement that was probed where the code ran."""

    complete: bool
    means: str
    enforced: tuple[str, ...]
    missing: tuple[str, ...]


class WrongWork(Struct, frozen=True, kw_only=True):
    """How a submission went wrong, as the teacher sees it. Those that act alike share `behaviour`."""

    behaviour: str
    gist: str
    diagnosis: str
    failing: tuple[Check, ...]
    code: int | None
    """The index of the wrong piece in `Record.code`."""


class ForMarkers(Struct, frozen=True, kw_only=True):
    """What a marker needs beside the work. It is never handed back."""

    task: str
    """The prompt of this student's version, as Markdown."""
    model: str
    """The teacher's own written answer."""
    saved: str = ""
    """A digest of a notebook's saved outputs and pictures, which the work's own digest leaves out."""
    same: str
    """Work that shares this digest shows a marker the very same things."""
    alike: str
    """Work that shares this digest differs only in its names, comments and layout."""


class Record(Struct, frozen=True, kw_only=True, omit_defaults=True):
    student: str
    id: str
    result: Result
    """The result as it is handed back to the student."""
    revealed: Result | None = None
    """The result with the calls and values of hidden checks, where that differs."""
    code: tuple[Code, ...] = ()
    revealed_lines: tuple[int | None, ...] = ()
    """For each of `code`, the line that the diagnosis in `revealed` points at."""
    wrong_works: tuple[WrongWork, ...] = ()
    guards: Guards | None = None
    """The confinement of the student's code. It is None where none of their code ran."""
    diagnosed: bool = False
    for_markers: ForMarkers | None = None
    """It is None where the exercise has no rubric."""

    def shown(self, reveal: bool) -> Result:
        return self.revealed if reveal and self.revealed else self.result

    def listings(self, reveal: bool) -> tuple[Code, ...]:
        if not (reveal and self.revealed_lines):
            return self.code
        return tuple(replace(file, marked=n) for file, n in zip(self.code, self.revealed_lines, strict=True))
