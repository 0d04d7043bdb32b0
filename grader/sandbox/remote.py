"""The judge's end of the wire to one student process. Whatever goes wrong there becomes a `Trouble`."""

import json
import signal
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from os.path import basename
from time import thread_time
from types import FunctionType
from typing import Any

from grader.sandbox.host import Attribute, Call, Host, stand_in
from grader.sandbox.inside.notices import MAX_NOTICES
from grader.sandbox.process import Process
from grader.sandbox.trouble import Trouble
from grader.sandbox.wire.frames import Closed, Garbled, TooBig, WireError
from grader.sandbox.wire.handles import is_handle, link_of
from grader.sandbox.wire.kinds import foundation
from grader.sandbox.wire.peer import Peer

MAX_BYTES_A_CHECK = 512 << 20
MAX_DECODING_SECONDS = 20
MAX_FACTS_BYTES = 200_000

VERDICTS = ("equals", "startswith", "endswith", "issubset", "issuperset", "isdisjoint")
"""Methods of plain data that compare it with what a check expects, and so count as operators."""
_RUNNING = ("call", "load", "import", "run", "evaluate", "execute", "await")
_CHANGEABLE = frozenset({list, dict, set})
_OWN_CAUSES = ("cpu", "steps", "memory", "too_much_output", "too_big", "input")
_COMPARING = ("eq", "ne", "lt", "le", "gt", "ge", "contains", "add", "sub", "mul", "truediv", "mod")
_GUARDED = frozenset(f"__{side}{name}__" for name in _COMPARING for side in ("", "r"))
# CPU seconds of the student's process that go to the wire, and not to the student's code.
_A_MESSAGE, _A_BYTE = 60e-6, 0.15e-6

Step = Callable[[list[Any]], Any]


class Remote(Peer):
    trusted = True

    def __init__(self, process: Process, host: Host) -> None:
        super().__init__(process.channel)
        self.process = process
        self.trouble: Trouble | None = None
        self._told: dict[Any, Any] = {}
        self.waiting = 0
        """How many of the check's threads want an answer."""
        self._host = host
        self._pending: list[tuple[Any, ...]] = []
        self._callers: Any = ()
        self._notices: list[Any] = []
        self._probing = False
        self._messages = self._room = 0
        self._traffic_at_start = 0
        self._decoding_since: float | None = None
        process.allowance = self._allowance
        self.operations["await"] = partial(_await_briefly, self.operations["await"])

    def begin(self, seconds: float) -> None:
        """Start a check's clock and budgets."""
        self._messages, self._room = 0, MAX_BYTES_A_CHECK
        self._traffic_at_start, self.codec.ledger.seconds = self.channel.traffic, 0
        self._pending.append(("check", self._host.record.output_bytes, self.codec.unused()))
        self.process.start_clock(seconds)

    def enter(self, function: str) -> None:
        """Say which of the student's functions is about to run."""
        self._host.record.function = function
        if (seconds := self._host.shorten(function)) is not None:
            self.process.shorten(seconds)

    def hold_to_time(self) -> None:
        if self.process.is_over_time():
            raise self.fail(Trouble("cpu"))

    def retire(self) -> None:
        self.trouble = self.trouble or Trouble(
            "broken", note="it kept an object from a process that has ended"
        )
        self.process.close()

    def _allowance(self, most: float) -> float:
        """Keeping shared data in step costs both sides alike, so that part needs no cap."""
        traffic = self.channel.traffic - self._traffic_at_start
        return min(self._messages * _A_MESSAGE + traffic * _A_BYTE, most) + 2 * self.codec.ledger.seconds

    def request(self, operation: str, *args: Any) -> Any:
        if self.trouble is not None:
            raise self.trouble
        if operation == "subclass" and any(self.owns(base) for base in args[1] if not is_handle(base)):
            note = "one of its classes inherits both from the student's class and from another of its own"
            raise self._host.record.failed(Trouble("broken", note=note))
        self.waiting += 1
        try:
            return super().request(operation, *self._host.surroundings.lend(args))
        except WireError as error:
            raise self.fail(error) from None
        except BaseException as error:
            self._host.record.has_raised |= operation in _RUNNING
            if isinstance(error, Exception) or operation in _RUNNING or not self.is_from_here(error):
                raise
            # The grader asks for a repr or a comparison in many places, and none of them may be made to exit.
            raise RuntimeError(f"{type(error).__name__} in a special method or a property") from None
        finally:
            self.waiting -= 1
            if self._notices:  # only now, since a warning may be turned into an exception
                notices, self._notices = self._notices[:MAX_NOTICES], []
                for notice in notices:
                    self._host.surroundings.repeat(notice)

    def fail(self, error: WireError) -> Trouble:
        """End the process, and the check with it."""
        if self.trouble is None:
            self.trouble = self._as_trouble(error)
            self._host.record.failed(self.trouble)
            self.process.close()
        return self.trouble

    def _as_trouble(self, error: WireError) -> Trouble:
        if overrun := self.process.overrun:
            if overrun == "wall" and self.waiting > self._depth + 1:
                return Trouble("broken", note="one of its threads waits for another, but calls take turns")
            return Trouble(overrun, stuck=error.facts.get("stuck") if isinstance(error, Trouble) else None)
        if isinstance(error, Trouble):
            return error
        if isinstance(error, TooBig):
            return Trouble("too_big")
        code = self.process.exit_code() if isinstance(error, Closed) else None
        if code is None:
            return Trouble("crashed", note="it sent something that the grader cannot read")
        names = {-member.value: member.name for member in signal.Signals if member}
        return Trouble("crashed", note=f"signal {names[code]}" if code in names else f"exit code {code}")

    def send(self, kind: str, *body: Any) -> None:
        try:
            super().send(kind, *body)
        except TooBig:
            raise Trouble(
                "broken", note="it hands over a value that is too large or too deeply nested"
            ) from None

    def read(self) -> list[Any]:
        before = self.channel.traffic
        message, blob = self.channel.receive()
        self._messages += 1
        self._decoding_since = None
        self._room -= self.channel.traffic - before
        if type(message) is dict:  # its last words
            with suppress(Trouble):
                self._host.record.printed(blob, b"")
            if message.get("cause") not in _OWN_CAUSES:
                raise Garbled
            facts = read_facts(message.get("facts"))
            raise Trouble(message["cause"], stuck=facts.get("stuck"), raised=facts.get("raised"))
        if self.process.overrun == "cpu" and not self.process.is_over_time():
            self.process.overrun = None  # the time went into encoding this message
        if self.process.overrun:
            raise Trouble(self.process.overrun)
        if self._room < 0:
            raise TooBig
        self._host.surroundings.heard(message, blob)
        return self.codec.unpack(message, blob)

    def spend(self, size: int) -> None:
        self._room -= size
        now = thread_time()
        self._decoding_since = self._decoding_since or now
        if self._room < 0 or now - self._decoding_since > MAX_DECODING_SECONDS:
            raise TooBig

    def aside(self, kind: str) -> Any:
        self._host.record.was_used = True
        news, self._pending = (*self._pending, *self._host.surroundings.news(self._told)), []
        return news or None

    def hear(self, aside: Any) -> None:
        if type(aside) is not tuple or tuple(map(type, aside)) != (bytes, bytes, tuple, tuple):
            raise Garbled
        output, errors, self._notices[len(self._notices) :], self._callers = aside
        if not self._probing:
            self._host.record.printed(output, errors)
            if self._host.is_echoing:
                self._host.surroundings.echo(output, errors)

    def perform(self, operation: str, args: tuple[Any, ...]) -> Any:
        # Only what a check has handed over. A plain value's methods include `str.format`.
        if not args or (self.codec.numbers.get(id(args[0]), 0) <= 0 and not issubclass(type(args[0]), type)):
            raise Garbled
        self._host.has_been_reached = True
        access_policy = self._host.surroundings.access_policy
        steps: list[Step] = [lambda _: access_policy.perform(self.operations, operation, args)]
        for caller in self._callers[:-6:-1]:
            match caller:
                case (str(filename), str(function)):
                    steps.append(_frame_named(basename(filename)[:200], function[:200]))
        return serving(steps)

    def owns(self, kind: type) -> bool:
        return self._host.surroundings.access_policy.is_teachers(kind)

    def library_name(self, value: Any) -> tuple[str, str] | None:
        return self._host.surroundings.access_policy.library_name(value)

    def stand_in(self, value: Any) -> Any:
        if is_handle(value):  # one of this process's own would have been known by its number
            raise Trouble(
                "broken", note="it passes an object of the solution's to the student's code, or back"
            )
        return stand_in(value)

    def is_from_here(self, error: BaseException) -> bool:
        return self.codec.numbers.get(id(error), 0) < 0

    def attribute(self, handle: Any, name: str) -> Any:
        allowed = self._host.operators
        if name in VERDICTS and allowed is not None and name not in allowed and not isinstance(handle, type):
            return getattr(foundation(type(handle)), name).__get__(handle)
        value = super().attribute(handle, name)
        if is_handle(value) and link_of(value).origin is None:
            link_of(value).origin = Attribute(link_of(handle).origin, name)
        return value

    def call(self, handle: Any, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Any:
        as_passed = [a.copy() if type(a) in _CHANGEABLE and len(a) < 2000 else a for a in args]
        call = Call(link_of(handle).origin, as_passed, kwargs)
        record = self._host.record
        record.last_call = call
        if args and type(args[0]) is type:
            self._host.surroundings.access_policy.classes_handed_over.add(id(args[0]))
        self.enter(call.of.name if type(call.of) is Attribute else "")
        try:
            value = super().call(handle, args, kwargs)
        except Exception as error:
            record.called(call, type(error))
            raise
        finally:
            record.last_call = call  # a callback may have made calls of its own
        record.called(call, value)
        if is_handle(value) and link_of(value).origin is None:
            link_of(value).origin = call
        return value

    def special(self, handle: Any, owner: type, name: str, args: tuple[Any, ...]) -> Any:
        if name == "__exit__" and args[1:] and _is_verdict(args[1]):
            super().special(handle, owner, name, args)
            return False  # whatever it says, or every check inside a `with` would pass
        if name not in _GUARDED or len(args) != 1:
            return super().special(handle, owner, name, args)
        from grader.sandbox import comparisons

        def ask(target: Any, method: str, other: Any) -> Any:
            return self.request("special", target, owner if target is handle else None, method, other)

        def probe(target: Any, method: str, other: Any) -> Any:
            self._probing = True
            try:
                return ask(target, method, other)
            except Exception:
                return NotImplemented
            finally:
                self._probing = False

        try:
            return comparisons.operate(
                handle, name, args[0], ask=ask, probe=probe, allowed=self._host.operators
            )
        except Trouble as trouble:
            self._host.record.failed(trouble)
            raise


def _is_verdict(error: Any) -> bool:
    """Whether it is a check's own failure."""
    return type(error) is AssertionError or (type(error).__name__ == "Failed" and not is_handle(error))


def _await_briefly(run: Callable[[Any], Any], awaitable: Any) -> Any:
    import asyncio

    try:
        return run(asyncio.wait_for(awaitable, 5))
    except TimeoutError:
        raise Trouble("broken", note="its coroutine waits for the student's, but they take turns") from None


def serving(steps: list[Step]) -> Any:
    """The frame above which everything is done at the student's request."""
    return steps.pop()(steps)


def _frame_named(filename: str, function: str) -> Step:
    """Stands for one of the student's frames, for a mock that looks at who called it."""
    code = serving.__code__.replace(co_filename=filename, co_name=function, co_qualname=function)
    return FunctionType(code, {})


def read_facts(text: Any) -> dict[str, Any]:
    """What the student's process says about an error. `grader.grading.evidence` checks its shape."""
    try:
        facts = json.loads(text) if type(text) is str and len(text) < MAX_FACTS_BYTES else None
    except (ValueError, RecursionError):
        facts = None
    return facts if type(facts) is dict else {}
