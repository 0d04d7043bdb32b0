"""Coroutines across the wire. The side that runs an event loop runs the other side's callbacks too.

The other side gets a guest loop, which passes each callback on. So all tasks wait in one queue, and they
take turns, time out and are cancelled as they would be in one process.
"""

import asyncio
from collections import deque
from collections.abc import Callable, Generator
from contextlib import suppress
from contextvars import Context, copy_context
from functools import partial
from itertools import count
from typing import Any

from grader.sandbox.wire.frames import Garbled, WireError
from grader.sandbox.wire.handles import Caller

_POLL_SECONDS = 0.01


class _GuestLoop(asyncio.BaseEventLoop):
    def __init__(self, defer: Callable[[float | None, Callable[[], None]], None]) -> None:
        self.defer: Any = None
        super().__init__()
        self.from_threads = deque[Callable[[], None]]()
        self.defer = defer

    def is_running(self) -> bool:
        return self.defer is not None

    def call_soon(self, callback: Any, *args: Any, context: Context | None = None) -> Any:  # type: ignore[override]
        return self._pass_on(partial(self.defer, None), callback, args, context)

    def call_at(self, when: float, callback: Any, *args: Any, context: Context | None = None) -> Any:  # type: ignore[override]
        return self._pass_on(partial(self.defer, when), callback, args, context)

    def call_soon_threadsafe(self, callback: Any, *args: Any, context: Context | None = None) -> Any:  # type: ignore[override]
        return self._pass_on(self.from_threads.append, callback, args, context)  # nobody listens just now

    def _pass_on(self, defer: Any, callback: Any, args: Any, context: Context | None) -> asyncio.Handle:
        context = copy_context() if context is None else context
        handle = asyncio.Handle(callback, args, self, context)
        defer(lambda: handle.cancelled() or context.run(callback, *args))
        return handle


class Tasks:
    """The coroutines of one side. The other side may call the methods that start with `_on_`."""

    def __init__(self, peer: Caller) -> None:
        self._peer = peer
        self._numbers = count()
        self._hosts: dict[int, asyncio.AbstractEventLoop] = {}
        self._guests: dict[int, _GuestLoop] = {}
        self._deferred: dict[int, Callable[[], None]] = {}
        self._first_step: list[Callable[[], None]] | None = None
        self._started: dict[int, asyncio.Task[Any]] = {}
        self._awaited: dict[int, asyncio.Future[None]] = {}

    def host(self) -> int | None:
        """The number of the running loop, unless the other side runs it."""
        loop = asyncio._get_running_loop()
        if loop is None or loop in self._guests.values():
            return None
        self._hosts[id(loop)] = loop
        return id(loop)

    def within(self, host: int, work: Callable[[], Any]) -> Any:
        """Do what the other side has asked for from its running loop."""
        if host not in self._guests:
            self._guests[host] = _GuestLoop(partial(self._defer, host))
        outer = asyncio._get_running_loop()
        asyncio._set_running_loop(self._guests[host])
        try:
            return work()
        finally:
            asyncio._set_running_loop(outer)

    def perform(self, verb: Any, *args: Any) -> Any:
        if type(verb) is not str or not hasattr(self, f"_on_{verb}"):
            raise Garbled
        return getattr(self, f"_on_{verb}")(*args)

    def wait_for(self, handle: Any) -> Generator[Any, None, Any]:
        """Await an object of the other side's."""
        loop, number = asyncio.get_running_loop(), next(self._numbers)
        self._awaited[number] = loop.create_future()
        is_done = self._peer.step(handle, "__await__", "await", handle, number)
        while not is_done:
            poll = loop.call_later(_POLL_SECONDS, self._time_to_poll, number)
            try:
                yield from self._awaited[number]
                verb = "poll"
            except asyncio.CancelledError:
                verb = "cancel"
            poll.cancel()
            self._awaited[number] = loop.create_future()
            is_done = self._peer.request("loop", verb, number)
        del self._awaited[number]
        if is_done == "cancelled":
            raise asyncio.CancelledError
        return self._peer.step(handle, "__await__", "loop", "result", number)

    def _time_to_poll(self, number: int) -> None:
        """Polls let the other side's threads report back, and hold an endless wait to the time limit."""
        self._peer.was_idle(_POLL_SECONDS / len(self._awaited))
        self._on_wake(number)

    def start(self, awaitable: Any, number: int) -> object:
        """Run an object of this side's as a task. As with `await`, it starts at once where it can."""

        async def run() -> Any:
            return await awaitable

        loop = asyncio.get_running_loop()
        steps = self._first_step = [] if asyncio.current_task() is None else None
        task = self._started[number] = loop.create_task(run())
        self._first_step = None
        for step in steps or ():
            step()
        if not task.done():
            task.add_done_callback(lambda _: self._tell("wake", number))
        return self._state(number)

    def _state(self, number: int) -> object:
        task = self._started[number]
        return task.done() and ("cancelled" if task.cancelled() else "done")

    def _defer(self, host: int, when: float | None, callback: Callable[[], None]) -> None:
        if self._first_step is not None:
            self._first_step.append(callback)
        else:
            self._deferred[number := next(self._numbers)] = callback
            self._peer.request("loop", "schedule", host, when, number)

    def _tell(self, verb: str, number: int) -> None:
        with suppress(WireError):  # whoever awaits the other side finds out at the next poll
            self._peer.request("loop", verb, number)

    def _on_schedule(self, host: int, when: float | None, number: int) -> None:
        if when is None:
            self._hosts[host].call_soon(self._tell, "run", number)
        else:
            self._hosts[host].call_at(float(when), self._tell, "run", number)

    def _on_run(self, number: int) -> None:
        self._deferred.pop(number)()

    def _on_wake(self, number: int) -> None:
        if number in self._awaited and not self._awaited[number].done():
            self._awaited[number].set_result(None)

    def _on_poll(self, number: int) -> object:
        for guest in self._guests.values():
            while guest.from_threads:
                guest.defer(None, guest.from_threads.popleft())
        return self._state(number)

    def _on_cancel(self, number: int) -> object:
        self._started[number].cancel()
        return self._state(number)

    def _on_result(self, number: int) -> Any:
        return self._started.pop(number).result()
