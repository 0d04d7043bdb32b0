"""One end of the conversation. It asks, and while it waits for the reply it answers what it is asked.

A message is `(kind, aside, *body)`. The aside is news that rides along: what was printed, what is patched.
"""

import sys
from _thread import RLock
from collections.abc import Callable, Generator, Mapping
from functools import cached_property
from importlib import import_module
from math import nan
from sys import getrecursionlimit, setrecursionlimit  # bound now, since checks have their own
from types import TracebackType
from typing import TYPE_CHECKING, Any

from grader.sandbox.wire.codec import Codec
from grader.sandbox.wire.frames import Channel, Garbled, TooBig, WireError
from grader.sandbox.wire.handles import ALWAYS, SPECIAL

if TYPE_CHECKING:
    from grader.sandbox.wire.tasks import Tasks

MAX_NESTED_CALLS = 500
_FRAMES_A_CALL = 40
_SPECIAL = (SPECIAL | ALWAYS | {"__instancecheck__", "__subclasscheck__"}) - {"__init__"}
_WITH_VALUES = ("call", "special", "setattr")
"""The requests that carry a user's values, after an object and what is wanted of it."""
_SPARE_FRAMES = 3000  # for nested tuples, and for a reply from deep inside a recursion


class Peer:
    trusted = False
    shows_causes = True
    """An exception crosses with those that led to it."""

    def __init__(self, channel: Channel) -> None:
        self.channel = channel
        self.codec = Codec(self, 1 if self.trusted else -1)
        self.lock = RLock()
        self.operations: dict[str, Callable[..., Any]] = _OPERATIONS | {"await": self._start}
        self._depth = 0

    @cached_property
    def _tasks(self) -> "Tasks":
        from grader.sandbox.wire.tasks import Tasks  # asyncio is slow to import

        return Tasks(self)

    def _start(self, awaitable: Any, number: int) -> object:
        return self._tasks.start(awaitable, number)

    def request(self, operation: str, *args: Any) -> Any:
        with self.lock:
            # The wire's own frames must not use up the recursion limit, least of all in mid-conversation.
            setrecursionlimit(getrecursionlimit())  # which raises if it could not be put back
            setrecursionlimit(getrecursionlimit() + _FRAMES_A_CALL)
            try:
                return self._converse(operation, args)
            finally:
                setrecursionlimit(getrecursionlimit() - _FRAMES_A_CALL)

    def _converse(self, operation: str, args: tuple[Any, ...]) -> Any:
        # A file loads and runs as it would on its own, whatever the check is in the middle of.
        is_hosting = _is_in_a_loop() and operation not in ("load", "run", "cell")
        self.send("ask", operation, self._tasks.host() if is_hosting else None, *args)
        while True:
            kind, body = self.receive()
            if kind == "ask":
                self.send(*self.answer(*body))
            elif kind == "return":
                return body[0]
            elif kind == "argument" and type(body[0]) is int and 0 <= body[0] < len(args):
                return args[body[0]]
            elif kind == "numpy.nan":
                return getattr(sys.modules.get("numpy"), "nan", nan)
            elif kind == "raise" and issubclass(type(body[0]), BaseException):
                raise body[0]
            else:
                raise Garbled

    def answer(self, operation: Any, host: Any = None, *args: Any) -> tuple[str, Any]:
        """Carry out a request, and return the reply. `host` numbers the other side's running event loop."""
        if type(operation) is not str or (operation not in self.operations and operation != "loop"):
            raise Garbled
        if self._depth > MAX_NESTED_CALLS:
            raise TooBig
        self._depth += 1
        try:
            if host is None:
                value = self._perform(operation, args)
            else:
                value = self._tasks.within(host, lambda: self._perform(operation, args))
        except WireError:
            raise
        except BaseException as error:
            return "raise", error
        finally:
            self._depth -= 1
        # A traceback arrives as None, so None is not always the argument that was sent.
        for position, argument in enumerate(args if value is not None else ()):
            if value is argument:  # it may be a copy, but `f(x) is x` should still hold
                return "argument", position
        if type(value) is float and value is getattr(sys.modules.get("numpy"), "nan", None):
            return "numpy.nan", None
        return "return", value

    def _perform(self, operation: str, args: tuple[Any, ...]) -> Any:
        return self._tasks.perform(*args) if operation == "loop" else self.perform(operation, args)

    def send(self, kind: str, *body: Any) -> None:
        limit = getrecursionlimit()
        setrecursionlimit(limit + _SPARE_FRAMES)
        try:
            header = 2 if kind != "ask" else 6 if body[0] in _WITH_VALUES else 2 + len(body)
            self.channel.send(*self.codec.pack((kind, self.aside(kind), *body), header))
        except RecursionError:
            raise TooBig from None
        finally:
            setrecursionlimit(limit)

    def receive(self) -> tuple[Any, list[Any]]:
        limit = getrecursionlimit()
        setrecursionlimit(limit + _SPARE_FRAMES)
        try:
            message = self.read()
        finally:
            setrecursionlimit(limit)
        if len(message) < 3 or type(message[0]) is not str:
            raise Garbled
        if message[1] is not None:
            self.hear(message[1])
        return message[0], message[2:]

    # What handles call.

    def step(self, handle: Any, step: str, operation: str, *args: Any) -> Any:
        """A request whose answer is reached from the handle, by an attribute or a special method."""
        return self.request(operation, *args)

    def attribute(self, handle: Any, name: str) -> Any:
        return self.step(handle, name, "getattr", handle, name)

    def call(self, handle: Any, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Any:
        return self.step(handle, "__call__", "call", handle, tuple(kwargs), *args, *kwargs.values())

    def special(self, handle: Any, owner: type | None, name: str, args: tuple[Any, ...]) -> Any:
        return self.step(handle, name, "special", handle, owner, name, *args)

    def wait_for(self, handle: Any) -> Generator[Any, None, Any]:
        if _is_in_a_loop():
            return (yield from self._tasks.wait_for(handle))
        return (yield from self.special(handle, None, "__await__", ()))  # it is being driven by hand

    # Where the two ends differ.

    def read(self) -> list[Any]:
        return self.codec.unpack(*self.channel.receive())

    def perform(self, operation: str, args: tuple[Any, ...]) -> Any:
        return self.operations[operation](*args)

    def aside(self, kind: str) -> Any:
        return None

    def hear(self, aside: Any) -> None:
        raise Garbled

    def was_idle(self, seconds: float) -> None:
        """Called when this side has waited this long for a coroutine of the other side."""

    def owns(self, kind: type) -> bool:
        """Whether the class was written on this side, and not in a library."""
        return False

    def stand_in(self, value: Any) -> Any:
        """What to send in place of `value`."""
        return value

    def library_name(self, value: Any) -> tuple[str, str] | None:
        """Where the other side can import its own `value` from."""
        return None

    def from_library(self, module: str, qualname: str) -> Any:
        raise Garbled

    def spend(self, size: int) -> None:
        """Called when decoding has allocated `size` bytes beyond the message, or done a slow step."""


def _call(function: Any, names: tuple[str, ...], *values: Any) -> Any:
    if not names:
        return function(*values)
    return function(*values[: -len(names)], **dict(zip(names, values[-len(names) :], strict=True)))


def _bind(instance: Any, kind: type, owner: type, name: str) -> Any:
    """Look a method up from `owner` onward, as operators and `super()` do."""
    order = kind.__mro__
    for base in order[order.index(owner) :]:
        if name in vars(base):
            found = vars(base)[name]
            return found.__get__(instance, kind) if hasattr(type(found), "__get__") else found
    raise AttributeError(name)


def _special(instance: Any, owner: type | None, name: str, *args: Any) -> Any:
    if name not in _SPECIAL:
        raise Garbled
    if name in ("__exit__", "__aexit__") and len(args) == 3 and args[1] is not None and args[2] is None:
        frame = sys._getframe()  # the traceback has stayed on the other side
        args = (*args[:2], TracebackType(None, frame, frame.f_lasti, frame.f_lineno))
    kind = type(instance)
    return _bind(instance, kind, owner or kind, name)(*args)


def _copy(value: Any, deep: bool) -> Any:
    copy = import_module("copy")
    return copy.deepcopy(value) if deep else copy.copy(value)


def _snapshot(value: Any) -> Any:
    import_module("pickle").dumps(value)  # to fail where pickling would
    return _copy(value, True)


def _is_in_a_loop() -> bool:
    events = sys.modules.get("asyncio.events")
    return events is not None and events._get_running_loop() is not None


_OPERATIONS: dict[str, Callable[..., Any]] = {
    "getattr": getattr,
    "setattr": setattr,
    "delattr": delattr,
    "dir": dir,
    "call": _call,
    "special": _special,
    "bind": _bind,
    "copy": _copy,
    "snapshot": _snapshot,
}
