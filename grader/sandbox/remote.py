"""The grader's end of the wire to one student process. Whatever goes wrong there becomes a `Trouble`."""

import signal
from contextlib import suppress
from os.path import basename
from time import thread_time
from types import FunctionType
from typing import Any, Literal

from msgspec import Struct

from grader.sandbox.access_policy import Step, serving
from grader.sandbox.context import Context
from grader.sandbox.conversation import END_OF_INPUT
from grader.sandbox.inside.notices import MAX_NOTICES
from grader.sandbox.process import Process
from grader.sandbox.trouble import Raised, Stuck, Traced, Trouble, machine_fault, read_report
from grader.sandbox.wire.frames import Closed, Garbled, TooBig, WireError
from grader.sandbox.wire.handles import is_handle
from grader.sandbox.wire.peer import Peer

MAX_BYTES_A_CHECK = 512 << 20
MAX_DECODING_SECONDS = 20

_RUNNING = ("call", "load", "cell", "import", "run", "evaluate", "execute", "await", "loop")
# CPU seconds of the student's process that go to the wire, and not to the student's code.
_A_MESSAGE, _A_BYTE = 60e-6, 0.15e-6
_SIGKILL = 9
_BYPASSED = "The student's code reads descriptor 0 itself, as with `open(0)`, which a dialogue cannot follow."


class _LastWords(Struct):
    cause: Literal["cpu", "steps", "memory", "too_much_output", "too_big", "input", "bypassed"]
    raised: Raised | None = None
    stuck: Stuck | None = None
    steps: tuple[Traced, ...] = ()


class Remote(Peer):
    trusted = True
    shows_causes = False  # the errors that led to a check's error are secret

    def __init__(self, process: Process, context: Context) -> None:
        super().__init__(process.channel)
        self.process = process
        self.context = context
        self.trouble: Trouble | None = None
        self.waiting = 0
        """How many of the check's threads want an answer."""
        self.progress = 0
        """How many statements of a notebook's cell have ended, as the process last said."""
        self._told: dict[Any, Any] = {}
        self._pending: list[tuple[Any, ...]] = []
        self._callers: Any = ()
        self._notices: list[Any] = []
        self._messages = self._room = 0
        self._traffic_at_start = 0
        self._decoding_since: float | None = None
        process.allowance = self._allowance
        self.operations |= dict.fromkeys(("subclass", "input"), self.perform)  # `perform` handles both

    def begin(self, seconds: float) -> None:
        """Start a check's clock and budgets."""
        self._messages, self._room = 0, MAX_BYTES_A_CHECK
        self._traffic_at_start, self.codec.ledger.seconds = self.channel.traffic, 0
        self._pending.append(("check", self.context.record.output_bytes, self.codec.unused()))
        self.process.start_clock(seconds)

    def tell(self, *news: Any) -> None:
        """Queue a change for the process to make before its next request."""
        self._pending.append(news)

    def let_go(self) -> None:
        """Drop the objects that the check has dropped, so that the files which they hold are closed."""
        if not self.waiting:
            self.context.record.forget_handles()
            if unused := self.codec.unused():
                self.request("release", unused)

    def hold_to_time(self) -> None:
        if self.process.is_over_time():
            raise self.fail(Trouble("cpu"))

    def retire(self) -> None:
        self.trouble = self.trouble or Trouble("broken", "it kept an object from a process that has ended")
        self.process.close()

    def _allowance(self, most: float) -> float:
        """The CPU seconds that the wire has cost. The part for shared data is measured, so has no cap."""
        traffic = self.channel.traffic - self._traffic_at_start
        return min(self._messages * _A_MESSAGE + traffic * _A_BYTE, most) + 2 * self.codec.ledger.seconds

    def request(self, operation: str, *args: Any) -> Any:
        if self.trouble is not None:
            raise self.trouble
        if operation == "subclass" and any(self.owns(base) for base in args[1] if not is_handle(base)):
            note = "one of its classes inherits both from the student's class and from another of its own"
            raise self.context.record.failed(Trouble("broken", note))
        self.waiting += 1
        try:
            return super().request(operation, *self.context.surroundings.lend(args))
        except WireError as error:
            raise self.fail(error) from None
        except BaseException as error:
            self.context.record.has_raised |= operation in _RUNNING
            if isinstance(error, Exception) or operation in _RUNNING or not self.is_from_here(error):
                raise
            # The grader asks for a repr or a comparison in many places, and none of them may be made to exit.
            raise RuntimeError(f"{type(error).__name__} in a special method or a property") from None
        finally:
            self.waiting -= 1
            if self._notices:  # only now, since a warning may be turned into an exception
                notices, self._notices = self._notices[:MAX_NOTICES], []
                for notice in notices:
                    self.context.surroundings.repeat(notice)

    def fail(self, error: WireError) -> Trouble:
        """End the process, and the check with it."""
        if self.trouble is None:
            self.trouble = self._as_trouble(error)
            self.context.record.failed(self.trouble)
            self.process.close()
        return self.trouble

    def _as_trouble(self, error: WireError) -> Trouble:
        if overrun := self.process.overrun:
            if overrun == "wall" and self.waiting > self._depth + 1:
                return Trouble("broken", "one of its threads waits for another, but calls take turns")
            return Trouble(overrun, stuck=error.stuck if isinstance(error, Trouble) else None)
        if isinstance(error, Trouble):
            return error
        if isinstance(error, TooBig):
            return Trouble("too_big")
        if not isinstance(error, Closed):
            return Trouble("crashed", "it sent something that the grader cannot read")
        code = self.process.exit_code()
        if code is None:
            return machine_fault("the student's process was lost")
        if code == -_SIGKILL:
            return machine_fault("it killed the student's process, as it does when its memory runs out")
        names = {-member.value: member.name for member in signal.Signals if member}
        return Trouble("crashed", f"signal {names[code]}" if code in names else f"exit code {code}")

    def send(self, kind: str, *body: Any) -> None:
        try:
            super().send(kind, *body)
        except TooBig:
            raise Trouble("broken", "it hands over a value that is too large or too deeply nested") from None

    def read(self) -> list[Any]:
        before = self.channel.traffic
        message, blob = self.channel.receive()
        while type(message) is int:
            self.progress = message
            message, blob = self.channel.receive()
        self._messages += 1
        self._decoding_since = None
        self._room -= self.channel.traffic - before
        if type(message) is str:
            with suppress(Trouble):
                self.context.printed(blob, b"")
            if (last := read_report(message, _LastWords)) is None:
                raise Garbled
            self.context.steps = last.steps
            if last.cause == "bypassed":
                raise Trouble("broken", _BYPASSED) if self.context.conversation else Garbled
            raise Trouble(last.cause, raised=last.raised, stuck=last.stuck)
        if self.process.overrun == "cpu" and not self.process.is_over_time():
            self.process.overrun = None  # the time went into encoding this message
        if self.process.overrun:
            raise Trouble(self.process.overrun)
        if self._room < 0:
            raise TooBig
        self.context.surroundings.heard(message, blob)
        return self.codec.unpack(message, blob)

    def spend(self, size: int) -> None:
        self._room -= size
        now = thread_time()
        self._decoding_since = self._decoding_since or now
        if self._room < 0 or now - self._decoding_since > MAX_DECODING_SECONDS:
            raise TooBig

    def was_idle(self, seconds: float) -> None:
        self.process.was_idle(seconds)

    def aside(self, kind: str) -> Any:
        self.context.record.was_used = True
        news, self._pending = (*self._pending, *self.context.surroundings.news(self._told)), []
        return news or None

    def hear(self, aside: Any) -> None:
        if type(aside) is not tuple or tuple(map(type, aside)) != (bytes, bytes, tuple, tuple):
            raise Garbled
        output, errors, self._notices[len(self._notices) :], self._callers = aside
        self.context.printed(output, errors)
        self.context.has_given_text |= bool(output or errors or aside[2])
        if self.context.is_echoing:
            self.context.surroundings.echo(output, errors)

    def perform(self, operation: str, args: tuple[Any, ...]) -> Any:
        policy = self.context.surroundings.access_policy
        if operation == "input":
            return self._next_line(*args[:1])
        if operation == "subclass":
            raise policy.refusal("a class of the check's cannot be inherited from")
        # Only what a check has handed over. A plain value's methods include `str.format`.
        if not args or (self.codec.numbers.get(id(args[0]), 0) <= 0 and not issubclass(type(args[0]), type)):
            raise Garbled
        if (prepare := self.context.before_serving) is not None:
            self.context.before_serving = None
            prepare()
        steps: list[Step] = [lambda _: policy.perform(self.operations, operation, args)]
        for caller in self._callers[:-6:-1]:
            match caller:
                case (str(filename), str(function)):
                    steps.append(_frame_named(basename(filename)[:200], function[:200]))
        return serving(steps)

    def _next_line(self, prompt: object = None) -> str | None:
        if type(prompt) is not str:
            raise Garbled
        if (conversation := self.context.conversation) is None:
            return END_OF_INPUT  # the code has kept `sys.stdin` from an earlier case
        self.context.record.spend(len(prompt))
        return conversation.answer(prompt)

    def owns(self, kind: type) -> bool:
        return self.context.surroundings.access_policy.is_teachers(kind)

    def library_name(self, value: Any) -> tuple[str, str] | None:
        return self.context.surroundings.access_policy.library_name(value)

    def stand_in(self, value: Any) -> Any:
        if is_handle(value):  # one of this process's own would have been known by its number
            raise Trouble("broken", "it passes an object of the solution's to the student's code, or back")
        self.context.surroundings.access_policy.note(value)
        return self.context.surroundings.stand_in(value)

    def is_from_here(self, error: BaseException) -> bool:
        return self.codec.numbers.get(id(error), 0) < 0


def _frame_named(filename: str, function: str) -> Step:
    """Make a function whose frame looks like the student's, for a mock that looks at its caller."""
    code = serving.__code__.replace(co_filename=filename, co_name=function, co_qualname=function)
    return FunctionType(code, {})
