"""Notices when the student's code is asleep among the checks, as it is in `get` on a check's empty queue.

The limit on sleep is otherwise kept while waiting for the student's process, and here nobody waits for it.
"""

import sys
from _thread import start_new_thread
from collections.abc import Callable
from time import process_time, sleep  # bound now, since a check may patch `time`
from traceback import walk_stack
from types import FrameType

from grader.sandbox.access_policy import serving
from grader.sandbox.remote import Remote

_TICK = 0.25
_BUSY = 0.005
_EITHER_WAY = (serving.__code__, Remote.request.__code__)


def watch(seconds: float, on_stall: Callable[[bool], None]) -> None:
    """`on_stall` is called in another thread, and told whether the checks have threads of their own."""
    start_new_thread(_watch, (seconds, on_stall))


def _watch(seconds: float, on_stall: Callable[[bool], None]) -> None:
    asleep = 0.0
    while asleep <= seconds:
        before = process_time()
        sleep(_TICK)
        frames = sys._current_frames().values()
        is_idle = process_time() - before < _BUSY and any(map(_is_serving, frames))
        asleep = asleep + _TICK if is_idle else 0
    on_stall(len(frames) > 2)


def _is_serving(frame: FrameType) -> bool:
    codes = (caller.f_code for caller, _ in walk_stack(frame))
    return next((code for code in codes if code in _EITHER_WAY), None) is serving.__code__
