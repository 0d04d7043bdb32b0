"""The judge's side of a session: what a process is told, and the record of what it does during a check."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from grader.sandbox.access_policy import AccessPolicy
from grader.sandbox.trouble import Trouble


class Attribute(NamedTuple):
    """A handle's origin: it is this attribute of another."""

    of: Any
    name: str


class Call(NamedTuple):
    """A handle's origin: it came from this call."""

    of: Any
    args: Sequence[Any]
    kwargs: Mapping[str, Any]


class Record:
    """One check's."""

    def __init__(self, output_bytes: int) -> None:
        self.output_bytes = self.room = output_bytes
        self.trouble: Trouble | None = None
        self.calls: list[tuple[Call, Any]] = []
        """The first calls and the last one, each with its value or the type of what it raised."""
        self.last_call: Call | None = None
        self.function = ""
        self.stdin = ""
        self.has_raised = False
        self.was_used = False
        """Whether the check has had anything to do with the student's code."""
        self.forget_output()

    def forget_output(self) -> None:
        self._output: list[bytes] = []
        self._errors: list[bytes] = []

    @property
    def output(self) -> str:
        return b"".join(self._output).decode(errors="replace")

    @property
    def errors(self) -> str:
        return b"".join(self._errors).decode(errors="replace")

    def printed(self, output: bytes, errors: bytes) -> None:
        self._output.append(output[: max(self.room, 0)])
        self.room -= len(output) + len(errors)
        if self.room < 0:
            raise Trouble("too_much_output")
        self._errors.append(errors)

    def called(self, call: Call, outcome: Any) -> None:
        self.calls[20:] = [(call, outcome)]

    def failed(self, trouble: Trouble) -> Trouble:
        """See that the check fails, even if it swallows the exception."""
        self.trouble = self.trouble or trouble
        return trouble


class Surroundings:
    """What lies around the student's code. Cases have nothing there; `judge.checks` fills it in."""

    access_policy = AccessPolicy()

    def news(self, told: dict[Any, Any]) -> list[tuple[Any, ...]]:
        """What a process must do before its next step. `told` is for remembering what it has heard."""
        return []

    def echo(self, output: bytes, errors: bytes) -> None:
        """The student's code has printed this."""

    def repeat(self, notice: Any) -> None:
        """The student's code has warned of this, or logged it."""

    def lend(self, values: Sequence[Any]) -> Sequence[Any]:
        """What to send in place of a request's arguments."""
        return values

    def heard(self, message: Any, blob: bytes) -> None:
        """The student's process has sent this."""


class Host:
    def __init__(self, surroundings: Surroundings, operators: tuple[str, ...] | None) -> None:
        self.surroundings = surroundings
        self.operators = operators
        self.record = Record(0)
        self.is_echoing = True
        self.has_been_reached = False
        """Whether the student's code has used an object of this process."""
        self.shorten: Callable[[str], float | None] = lambda function: None
        """A shorter time limit for calls to a function, if it is to have one."""


def stand_in(value: Any) -> Any:
    """What a name of the student's stands for, when a check passes the name itself."""
    if type(value).__name__ == "LocalPath":  # pytest's `tmpdir`
        return Path(value)
    resolve = getattr(type(value), "__grader_resolve__", None)
    return value if resolve is None else resolve(value)
