"""What grading found out: facts, with no wording and nothing held back.

A verdict holds hidden checks' arguments and expected values. `withhold` leaves out what its reader
may not see, and `grader.report` words the rest.
"""

from collections.abc import Mapping
from fractions import Fraction
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from grader.cells import Cell
from grader.sandbox.trouble import Lines, Raised, Stuck, Traced

Status = Literal["passed", "failed", "error", "timeout", "limit", "skipped", "broken"]

Cause = Literal[
    "",
    # failed
    "value",  # `actual` is not `expected`
    "output",  # `printed` is not `expected_output`
    "absent",  # the screen lacks the text `expected_output`; `actual` is what comes near to it
    "unmatched",  # the screen lacks the pattern `expected_output`
    "ended",  # the code ended where the dialogue has it ask for input
    "unwritten",  # there is no `file`; `defined` names those that are new
    "written",  # `file` holds `written`, and not `expected_output`
    "status",  # the exit status is `actual`, and not `expected`; without `expected`, any but 0 would do
    "no_raise",  # `expected_error` was not raised; `actual` came back instead
    "assertion",  # any other assertion of a hidden check; see `note`, `call` and `actual`
    "unusable",  # the check itself raised `note` while using what came back
    "liar",  # an object of the student's own stands where plain data should, and cannot be taken for any
    "answer",  # a question was answered wrongly
    "unanswered",
    "tests",  # the student's own tests cannot be counted; `note` says why, and `call` names the test
    "missed",  # the student's own tests do not notice a fault
    "forbidden",  # the verdict's finding has the name and the line
    # error
    "raised",  # the student's code raised `raised`
    "load",  # the file cannot be loaded; `raised` may be a SyntaxError
    "missing",  # the file defines no `missing`; see `defined`, and `raised` if loading stopped early
    "no_file",  # the submission has no file for the exercise
    "exited",  # sys.exit(), at `raised`'s line
    "input",  # input() with nothing left to read, at `raised`'s line
    "crashed",  # the process ended, or sent nonsense; `note` has the signal or the exit code
    # timeout; `stuck` says where
    "cpu",
    "wall",
    "steps",
    # limit
    "memory",
    "too_much_output",
    "disk",
    "threads",
    "too_big",  # a value too large or too deeply nested to hand over
    # skipped
    "earlier",  # an earlier cause stopped it
    "teacher",  # the teacher skips it, so it has no weight
    # broken
    "broken",  # `note` is for the teacher, and may quote hidden material
]


class Value(Struct, frozen=True):
    """A value that was expected or came back."""

    text: str
    """Its repr, shortened where it is long."""
    type: str
    literal: bool = False
    """`text` is whole, and `ast.literal_eval` gives the value back."""


class Compared(Struct, frozen=True):
    """More about two values that differ, where one is a variable of the student's or a table."""

    subject: str
    """The variable, or the way from it to the value, such as `len(rows)`. Empty where it was not one."""
    expected: str
    actual: str
    problem: str = ""
    """How two tables differ: one of the wordings of `cause/compared.txt`."""
    facts: Mapping[str, object] = {}


class PlotElement(Struct, frozen=True):
    """One thing that is drawn in a plot."""

    kind: str
    """`points`, `line`, `bars` or `other`."""
    count: int
    x: tuple[str, str] | None = None
    """The lowest and the highest value."""
    y: tuple[str, str] | None = None


class Plot(Struct, frozen=True):
    marks: tuple[PlotElement, ...]
    x_label: str
    y_label: str
    title: str
    has_legend: bool


class Turn(Struct, frozen=True):
    """What the screen showed, and then what the user typed."""

    shown: str
    typed: str | None = None
    """The line with its line end, or an empty text for the end of input. None in the last turn."""


class Observation(Struct, frozen=True, kw_only=True):
    """What one case, check or question showed. Only `behaviour` and `lines` are kept for one that passed."""

    name: str = ""
    part: str = ""
    hidden: bool = False
    status: Status = "failed"
    weight: Fraction = Fraction(1)
    say: str = ""
    """The teacher's message for a known wrong answer."""
    credit: Fraction | None = None
    """The share of its weight that a partly right answer earns."""
    cause: Cause = ""
    call: str | None = None
    """The call as Python source, shortened where it is long. None where the file ran as a program."""
    stdin: str = ""
    arguments: tuple[str, ...] = ()
    files: tuple[tuple[str, str], ...] = ()
    """The name and the start of the first files that it was given."""
    conversation: tuple[Turn, ...] = ()
    """The conversation, up to where it went wrong."""
    expected: Value | None = None
    actual: Value | None = None
    difference: tuple[str, str, str] | None = None
    """Where two containers or long texts first differ, such as `[512]`, then the two parts."""
    compared: Compared | None = None
    plots: tuple[Plot, ...] | None = None
    """What the code drew, if the check looked at that."""
    expected_error: str | None = None
    expected_output: str | None = None
    printed: str = ""
    file: str = ""
    """The file that the code was to write."""
    written: str = ""
    raised: Raised | None = None
    stuck: Stuck | None = None
    cell: Cell | None = None
    statements: int = 0
    """How many of that cell's statements ran, where its process ended."""
    missing: str | None = None
    defined: tuple[str, ...] = ()
    note: str = ""
    transient: bool = False
    """Whether the cause is a fault of the machine, which may have passed by the next try."""
    behaviour: str = ""
    """A digest of what the code returned, raised and printed. Programs that act alike share it."""
    lines: Lines = frozenset()
    """The lines that ran, if the engine was asked for them and they are known."""
    steps: tuple[Traced, ...] = ()
    """The steps of the student's code, if the engine was asked to record them."""

    @property
    def is_unmet(self) -> bool:
        """Whether the check counts and did not pass: it failed, had an error or is broken."""
        return self.status not in ("passed", "skipped")

    @property
    def unknown_name(self) -> str | None:
        """The name that a check or the student's code looked for and did not find."""
        return self.missing or (self.raised.name if self.raised and self.raised.type == "NameError" else None)


class Finding(Struct, frozen=True, kw_only=True):
    """The one thing to look at first. `report` words it with the template `diagnosis/KIND.txt`."""

    kind: str
    line: int | None = None
    file: str | None = None
    problem: str = ""
    """Which of that template's wordings applies."""
    facts: Mapping[str, object] = {}
    """The template's other variables."""


class Evidence(Struct, frozen=True, kw_only=True):
    """The student's own run on an input that goes wrong."""

    seen: Observation
    is_first: bool = True
    """Whether this is about the failure that the student is shown first."""
    is_whole_check: bool = False
    """The steps are those of all calls of a check, and not of its last one."""
    is_smaller: bool = False
    """The input is not that of a check, but a smaller one that was made from it."""
    follows_others: bool = False
    """Whether the case fails only after the cases before it."""
    steps: tuple[Traced, ...]
    is_cut: bool = False
    """The run goes on beyond these steps."""
    sources: Mapping[str, str]
    """The text of each file that the steps are in."""


class Verdict(Struct, frozen=True, kw_only=True):
    student: str
    exercise: str
    points: float
    observations: tuple[Observation, ...]
    finding: Finding | None = None
    evidence: Evidence | None = None
    positions: tuple[int, ...] = ()
    """If it is about one part: where its observations stand among those of the whole exercise."""
    notebook: tuple[Cell, ...] = ()
    """The cells of the graded code, if it is a notebook."""
    failed_cells: tuple[Observation, ...] = ()
    """The cells that did not run to their end. They have no weight."""
    figures: tuple[bytes, ...] = ()
    """What the code drew with matplotlib during the cases, as PNG files."""
    hidden_figures: tuple[bytes, ...] = ()
    """The figures that were drawn during hidden checks."""

    @property
    def counted(self) -> list[Observation]:
        return [seen for seen in self.observations if seen.cause != "teacher"]

    @property
    def failures(self) -> list[Observation]:
        return [seen for seen in self.observations if seen.is_unmet]

    @property
    def passed(self) -> bool:
        counted = self.counted
        return bool(counted) and all(seen.status == "passed" for seen in counted)

    @property
    def broken(self) -> bool:
        return any(seen.status == "broken" for seen in self.observations)

    @property
    def score(self) -> Fraction:
        return Fraction(str(self.points)) if self.passed else self.shares(self.counted)[0]

    def shares(self, some: list[Observation]) -> tuple[Fraction, Fraction]:
        """The points that some of the counted observations earn, and those that they are worth."""
        total = sum(seen.weight for seen in self.counted)
        unit = Fraction(str(self.points)) / total if total else Fraction(0)
        earned = sum(seen.weight * (1 if seen.status == "passed" else seen.credit or 0) for seen in some)
        return unit * earned, unit * sum(seen.weight for seen in some)

    def of_part(self, part: str) -> "Verdict":
        """The verdict with only that part's observations, and its share of the points."""
        positions = tuple(n for n, seen in enumerate(self.observations) if seen.part == part)
        own = tuple(self.observations[n] for n in positions)
        points = self.shares([seen for seen in self.counted if seen.part == part])[1]
        return replace(self, observations=own, positions=positions, points=float(points))
