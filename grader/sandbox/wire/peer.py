"""One end of the conversation. It asks, and while it waits for the reply it answers what it is asked.

A message is `(kind, aside, *body)`. The aside is news that rides along: what was printed, what is patched.
"""

import sys
from _thread import RLock
from collections.abc import Callable, Mapping
from importlib import import_module
from math import nan
from sys import getrecursionlimit, setrecursionlimit  # bound now, since checks have their own
from typing import Any

from grader.sandbox.wire.codec import Codec
from grader.sandbox.wire.frames import Channel, Garbled, TooBig, WireError
from grader.sandbox.wire.handles import ALWAYS, SPECIAL

MAX_NESTED_CALLS = 500
_FRAMES_A_CALL = 40
_SPECIAL = (SPECIAL | ALWAYS | {"__instancecheck__", "__subclasscheck__"}) - {"__init__"}
_SPARE_FRAMES = 3000  # for nested tuples, and for a reply from deep inside a recursion


class Peer:
    trusted = False

    def __init__(self, channel: Channel) -> None:
        self.channel = channel
        self.codec = Codec(self, 1 if self.trusted else -1)
        self.lock = RLock()
        self.operations: dict[str, Callable[..., Any]] = dict(_OPERATIONS)
        self._depth = 0

    def request(self, operation: str, *args: Any) -> Any:
        with self.lock:
            self.send("ask", operation, *args)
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
                    raise self.raised(body[0])
                else:
                    raise Garbled

    def answer(self, operation: Any, *args: Any) -> tuple[str, Any]:
        if type(operation) is not str or operation not in self.operations:
            raise Garbled
        if self._depth > MAX_NESTED_CALLS:
            raise TooBig
        # The wire's own frames between a call and a call back must not use up the recursion limit.
        spare = _FRAMES_A_CALL if self._depth or self.trusted else 0
        self._depth += 1
        if spare:
            setrecursionlimit(getrecursionlimit() + spare)
        try:
            value = self.perform(operation, args)
        except WireError:
            raise
        except BaseException as error:
            return "raise", error
        finally:
            self._depth -= 1
            if spare:
                setrecursionlimit(getrecursionlimit() - spare)
        # A traceback arrives as None, so None is not always the argument that was sent.
        for position, argument in enumerate(args if value is not None else ()):
            if value is argument:  # it may be a copy, but `f(x) is x` should still hold
                return "argument", position
        if type(value) is float and value is getattr(sys.modules.get("numpy"), "nan", None):
            return "numpy.nan", None
        return "return", value

    def send(self, kind: str, *body: Any) -> None:
        limit = getrecursionlimit()
        setrecursionlimit(limit + _SPARE_FRAMES)
        try:
            self.channel.send(*self.codec.pack((kind, self.aside(kind), *body)))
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

    def attribute(self, handle: Any, name: str) -> Any:
        return self.request("getattr", handle, name)

    def call(self, handle: Any, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Any:
        return self.request("call", handle, tuple(kwargs), *args, *kwargs.values())

    def special(self, handle: Any, owner: type, name: str, args: tuple[Any, ...]) -> Any:
        return self.request("special", handle, owner, name, *args)

    # Where the two ends differ.

    def read(self) -> list[Any]:
        return self.codec.unpack(*self.channel.receive())

    def perform(self, operation: str, args: tuple[Any, ...]) -> Any:
        return self.operations[operation](*args)

    def aside(self, kind: str) -> Any:
        return None

    def hear(self, aside: Any) -> None:
        raise Garbled

    def raised(self, error: BaseException) -> BaseException:
        return error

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
        """Decoding has allocated `size` more bytes than the message held, or done some slow step."""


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
    kind = type(instance)
    return _bind(instance, kind, owner or kind, name)(*args)


def _copy(value: Any, deep: bool) -> Any:
    copy = import_module("copy")
    return copy.deepcopy(value) if deep else copy.copy(value)


_loops: list[Any] = []


def _await(awaitable: Any) -> Any:
    """Run to the end, on one lasting event loop, even if a loop of this thread is waiting for the answer."""
    asyncio = import_module("asyncio")
    waiting = asyncio._get_running_loop()
    loop = next((loop for loop in _loops if not loop.is_running()), None)
    if loop is None:
        _loops.append(loop := asyncio.new_event_loop())
    asyncio._set_running_loop(None)
    try:
        return loop.run_until_complete(awaitable)
    finally:
        asyncio._set_running_loop(waiting)


_OPERATIONS: dict[str, Callable[..., Any]] = {
    "getattr": getattr,
    "setattr": setattr,
    "delattr": delattr,
    "dir": dir,
    "call": _call,
    "special": _special,
    "bind": _bind,
    "copy": _copy,
    "await": _await,
}
