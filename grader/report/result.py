"""The plain value that feeds every output.

Its texts hold no control character but the line feed, and nothing that its reader may not see.
Code within a message stands between backticks.
"""

import json
from typing import Literal

import msgspec
from msgspec import Struct, field

from grader.course.model import RubricItem
from grader.grading.verdict import Cause, Status, Turn

VERSION = 1


class DiffLine(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A row of a diff. It reads `before + marked + after`, and `marked` is what differs."""

    side: Literal["same", "expected", "got", "note"]
    """A note is a remark about the rows above it, with its text in `before`."""
    number: int | None = None
    before: str = ""
    marked: str = ""
    after: str = ""


class Check(Struct, frozen=True, kw_only=True, omit_defaults=True):
    name: str
    hidden: bool
    status: Status
    message: str
    """Says what went wrong, with the call and both values where they are short. Empty for a pass."""
    part: str = ""
    cause: Cause = ""
    call: str = ""
    stdin: str = ""
    command: str = ""
    """The command line, if the program was given arguments."""
    files: tuple[tuple[str, str], ...] = ()
    """The name and the start of each file that it was given."""
    conversation: tuple[Turn, ...] = ()
    """The end of a dialogue, as the screen showed it."""
    expected: str = ""
    got: str = ""
    printed: str = ""
    """The start of what the code printed, where no diff shows it."""
    diff: tuple[DiffLine, ...] = ()
    reason: str = ""
    """The teacher's explanation of a question."""


class PartScore(Struct, frozen=True, kw_only=True):
    """The automatic points of one part. Cases and checks that name no part make one without a name."""

    name: str
    passed: bool
    score: float
    max_score: float


class Diagnosis(Struct, frozen=True, kw_only=True):
    kind: str
    line: int | None
    message: str
    file: str | None = None
    cell: int | None = None
    """In a notebook, the code cell within which `line` is counted."""


class SourceLine(Struct, frozen=True, kw_only=True, omit_defaults=True):
    file: str
    cell: int | None = None
    number: int
    text: str
    label: str
    """Its number, after its cell or its file where there are several."""


class Step(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A line that ran, or the start of a call."""

    row: int
    """The position of its line in `Evidence.lines`."""
    function: str = ""
    frame: int = 0
    """The number of the call that it belongs to."""
    depth: int = 0
    is_call: bool = False
    after: int = 0
    """How many steps before it are left out."""
    variables: tuple[tuple[str, str], ...] = ()
    """Names and values, once the line has run."""
    changed: tuple[str, ...] = ()
    shown: str = ""
    typed: str = ""
    returns: str = ""
    yields: str = ""
    raises: str = ""

    @property
    def events(self) -> list[str]:
        shown, typed = (repr(text.removesuffix("\n")) if text else "" for text in (self.shown, self.typed))
        facts = {"shows": shown, "reads": typed, "raises": self.raises, "returns": self.returns}
        return [f"{verb} {text}" for verb, text in {**facts, "yields": self.yields}.items() if text]

    @property
    def effects(self) -> list[str]:
        changes = [f"{name} = {text}" for name, text in self.variables if name in self.changed]
        return [*self.events, *changes] if self.typed else [*changes, *self.events]


class Evidence(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The student's own run on an input that goes wrong."""

    name: str
    """The name of the check whose input it is, or was made from."""
    call: str = ""
    """Empty where the file ran as a program, or the steps are those of a whole check."""
    is_smaller: bool = False
    message: str = ""
    """What goes wrong, unless the input is that of the result's first problem."""
    diff: tuple[DiffLine, ...] = ()
    """Goes with the message, where the output is wrong."""
    follows_others: bool = False
    """It goes wrong only after the cases before it."""
    lines: tuple[SourceLine, ...]
    steps: tuple[Step, ...]
    is_cut: bool = False
    """The run goes on beyond the last step."""


class Result(Struct, frozen=True, kw_only=True, omit_defaults=True):
    # A default that comes from a factory is never omitted, and readers rely on these two keys.
    version: int = field(default_factory=lambda: VERSION)
    student: str
    exercise: str
    passed: bool
    score: float
    max_score: float
    checks: tuple[Check, ...]
    diagnosis: Diagnosis | None = field(default_factory=lambda: None)
    evidence: Evidence | None = None
    title: str = ""
    kind: str = "code"
    """The kind of the exercise, or `quiz`."""
    cells: tuple[Check, ...] = ()
    """The first of a notebook's cells that did not run to their end. They cost only what depends on them."""
    parts: tuple[PartScore, ...] = ()
    """Empty if no case or check names a part, or if none could be run."""
    rubric: tuple[RubricItem, ...] = ()
    """What is marked by hand. Its points are in neither `score` nor `max_score`."""
    hints: tuple[str, ...] = ()
    """The teacher's hints, where it did not pass."""
    provisional: bool = False
    """It comes from the students' copy, and the full grade follows the hand-in."""
    recorded: bool = False
    """The students' copy found nothing wrong, and holds nothing that could prove it right."""
    by_hand: bool = False
    """Nothing checks the work, which only the rubric gives points for. `recorded` says that there is some."""
    unchecked: bool = False
    """The code loads, and the students' copy has no case or check for it. It has not passed."""
    figures: tuple[bytes, ...] = ()
    """What the code drew, as PNG files."""

    @property
    def done(self) -> bool:
        """Whether it has passed, or is an answer that only the teacher can mark."""
        return self.passed or self.recorded

    @property
    def needs_work(self) -> bool:
        """Whether something is known to be wrong or missing."""
        return not self.done and not self.unchecked

    @property
    def broken(self) -> bool:
        return any(check.status == "broken" for check in self.checks)

    @property
    def problems(self) -> tuple[Check, ...]:
        return tuple(check for check in self.checks if check.status not in ("passed", "skipped"))

    @property
    def first_problem(self) -> Check | None:
        """The check to show in full."""
        return min(self.problems, key=lambda check: check.status != "broken", default=None)


def as_json(result: Result) -> str:
    """One line of ASCII, which every console and CI log carries unchanged. Figures are left out."""
    return json.dumps(msgspec.to_builtins(msgspec.structs.replace(result, figures=())))
