"""Notices when the student's code will not end, and says where it is."""

import _signal  # type: ignore[import-not-found]  # `signal` adds only enums, and a millisecond
import _thread
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from os.path import exists
from time import process_time, sleep
from types import FrameType

from grader.sandbox.inside import loops
from grader.sandbox.inside.tracing import Tracer

WHERE = "where"
"""Without signals, the grader asks where the code is stuck by making a folder of this name."""
_FIRST_LOOK = 0.02


class Watchdog:
    def __init__(self, tracer: Tracer, stop: Callable[..., None], scratch: str, signals: bool) -> None:
        self.is_on_the_wire = False
        self.is_looking = True
        self._tracer = tracer
        self._stop = stop
        self._marker = os.path.join(scratch, WHERE)
        self._signals = signals
        self._was_asked = False
        self._loops: dict[str, list[loops.Loop]] = {}
        self._interval = self._due = 0.0
        if signals:
            _signal.signal(_signal.SIGUSR2, self._say_where)
            _signal.signal(_signal.SIGVTALRM, self._look_for_endless_loop)
        else:
            _signal.signal(_signal.SIGTERM, self._on_poll)
            # On Windows the grader's job object ends this process.
            _thread.start_new_thread(self._poll, (None if sys.platform == "win32" else os.getppid(),))

    def begin(self) -> None:
        if self._interval != _FIRST_LOOK:
            self._look_after(_FIRST_LOOK)

    def replying(self) -> None:
        self.is_on_the_wire = True
        if self._was_asked:
            self._was_asked = False
            sys.settrace(None)

    def _look_after(self, seconds: float) -> None:
        self._interval = seconds
        if self._signals:
            _signal.setitimer(_signal.ITIMER_VIRTUAL, seconds)
        else:
            self._due = process_time() + seconds

    def _poll(self, parent: int | None) -> None:
        while parent is None or os.getppid() == parent:
            sleep(0.1)
            if exists(self._marker) or 0 < self._due < process_time():
                _thread.interrupt_main(_signal.SIGTERM)
        os._exit(0)

    def _on_poll(self, number: int, frame: FrameType | None) -> None:
        (self._say_where if exists(self._marker) else self._look_for_endless_loop)(number, frame)

    def _say_where(self, _: int, frame: FrameType | None) -> None:
        """Report where the code is stuck. This runs when the grader signals that time is up."""
        if self.is_on_the_wire:  # the grader allows for the time that a long message takes
            return
        if self._was_asked:  # too few lines have run since the first time
            self._stop("cpu", stuck=self._tracer.innermost(frame))
        self._was_asked = True
        self._tracer.find_loop(frame, lambda stuck: self._stop("cpu", stuck=stuck))

    def _look_for_endless_loop(self, _: int, frame: FrameType | None) -> None:
        self._look_after(2 * self._interval)  # seldom, so that honest work pays next to nothing
        frames = self._tracer.stack(frame)
        # Another thread, or an alarm, could end the loop from outside.
        is_alone = _thread._count() == (not self._signals) and not _has_alarm()
        if frames and is_alone and self.is_looking and not self.is_on_the_wire and not self._was_asked:
            running = frames[-1]
            loops.examine(
                running,
                self._loops_in(running.f_code.co_filename),
                lambda lines: self._stop("cpu", stuck=self._tracer.stuck(running, lines)),
            )

    def note_cell(self, path: str, tree: object) -> None:
        """A notebook's file cannot be parsed as a whole, so its loops are found as each cell is."""
        with suppress(RecursionError):
            self._loops.setdefault(path, []).extend(loops.loops_of(tree))

    def _loops_in(self, path: str) -> list[loops.Loop]:
        if path not in self._loops:
            self._loops[path] = []
            with suppress(Exception), open(path, "rb") as file:
                self._loops[path] = loops.provable_loops(file.read())
        return self._loops[path]


def _has_alarm() -> bool:
    return sys.platform != "win32" and any(
        _signal.getitimer(timer)[0] for timer in (_signal.ITIMER_REAL, _signal.ITIMER_PROF)
    )
