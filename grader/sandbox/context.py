"""What all the processes of one session share: their surroundings, and the record of the present check."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from grader.sandbox.access_policy import AccessPolicy
from grader.sandbox.conversation import Conversation
from grader.sandbox.object_guard import ObjectGuard
from grader.sandbox.trouble import Lines, Traced, Trouble
from grader.sandbox.wire.handles import is_handle


class Attribute(NamedTuple):
    """A handle's origin: it is this attribute of another."""

    of: Any
    name: str


class Call(NamedTuple):
    """A handle's origin: it came from this call."""

    of: Any
    args: Sequence[Any]
    kwargs: Mapping[str, Any]

    @classmethod
    def before(cls, of: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> "Call":
        """Make a call that holds copies of its small containers, since the function may change them."""
        return cls(
            of, [a.copy() if type(a) in (list, dict, set) and len(a) < 2000 else a for a in args], kwargs
        )


class Given(NamedTuple):
    """What a program, or a case's call, is run with."""

    stdin: str = ""
    conversation: Conversation | None = None
    """If there is a conversation, it supplies the input in place of `stdin`."""
    arguments: tuple[str, ...] = ()
    files: Mapping[str, bytes] | None = None
    """If this is not None, the code runs in a new folder, which has these files too."""


class Record:
    """What the student's code has done during one check."""

    def __init__(self, output_bytes: int) -> None:
        self.output_bytes = self.room = output_bytes
        self.trouble: Trouble | None = None
        self.calls: list[tuple[Call, Any]] = []
        """The first calls and the last one, each with its value or the type of what it raised."""
        self.last_call: Call | None = None
        self.given = Given()
        self.lines: Lines = frozenset()
        self.has_raised = False
        self.was_used = False
        """Whether the check has had anything to do with the student's code."""
        self.doubt = ""
        """Why a failure of this check may be no fault of the student's."""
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
        self.spend(len(output) + len(errors))
        self._errors.append(errors)

    def spend(self, size: int) -> None:
        self.room -= size
        if self.room < 0:
            raise Trouble("too_much_output")

    def make_call(self, call: Call, perform: Callable[[], Any]) -> Any:
        """Carry out a call with `perform`, and record what it returns or raises."""
        self.last_call = call
        try:
            value = perform()
        except Exception as error:
            self.called(call, type(error))
            raise
        finally:
            self.last_call = call  # a callback may have made calls of its own
        self.called(call, value)
        return value

    def called(self, call: Call, outcome: Any) -> None:
        self.calls[20:] = [(call, outcome)]

    def forget_handles(self) -> None:
        """Drop the recorded handles, so that the record keeps no object of the student's alive."""
        self.calls = [(call, type(value) if is_handle(value) else value) for call, value in self.calls]

    def failed(self, trouble: Trouble) -> Trouble:
        """Make the check fail, even if it catches the exception. Returns the trouble, to be raised."""
        self.trouble = self.trouble or trouble
        return trouble


class Surroundings:
    """Hooks by which a check's process and the student's affect each other. For cases they do nothing."""

    def __init__(self, teachers_folder: str | None = None) -> None:
        self.access_policy = AccessPolicy(teachers_folder)

    def news(self, told: dict[Any, Any]) -> list[tuple[Any, ...]]:
        """The changes that a process must make before its next step. `told` holds what it already knows."""
        return []

    def echo(self, output: bytes, errors: bytes) -> None:
        """Called with what the student's code has printed."""

    def repeat(self, notice: Any) -> None:
        """Called with each warning, log record or random draw of the student's code."""

    def lend(self, values: Sequence[Any]) -> Sequence[Any]:
        """What to send in place of a request's arguments."""
        return values

    def heard(self, message: Any, blob: bytes) -> None:
        """Called with each message from the student's process, before it is decoded."""

    def stand_in(self, value: Any) -> Any:
        """What to send in place of an object that is neither plain data nor a handle."""
        return value


class Context:
    def __init__(self, surroundings: Surroundings, guard: ObjectGuard) -> None:
        self.surroundings = surroundings
        self.guard = guard
        self.record = Record(0)
        self.is_echoing = True
        self.before_serving: Callable[[], None] | None = None
        """A function that is called when the student's code first uses an object of the check's."""
        self.may_finalize = False
        """Whether dropping an object of the student's may do something, such as close a file."""
        self.has_given_text = False
        """Whether anything but numbers has come from the student's code, and so could be made into code."""
        self.conversation: Conversation | None = None
        """The conversation that is going on, if any."""
        self.recorded: Literal["", "run", "load", "check"] = ""
        """What to record step by step: a case's call or program, the loading of the file, or a check."""
        self.steps: tuple[Traced, ...] = ()

    def printed(self, output: bytes, errors: bytes) -> None:
        self.record.printed(output, errors)
        if self.conversation is not None:
            self.conversation.show(output, errors)
