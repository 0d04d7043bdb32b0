"""The CPU time and the peak memory of all the processes that this one has started. It needs Linux."""

import ctypes
import os
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

import psutil

_SET_CHILD_SUBREAPER = 36


def measure(step):
    """Calls `step`. Returns seconds of CPU time, and megabytes. Shared pages count once for each process."""
    # A command does not wait for its pytest to end. This process adopts that one, so that its time counts.
    ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    before, peak = _cpu(), 0
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(step)
        while not running.done():
            wait([running], timeout=0.02)
            peak = max(peak, _total(lambda process: process.memory_info().rss))
        running.result()
    return _cpu() - before, peak / 1e6


def _cpu():
    return sum(os.times()[2:4]) + _total(lambda process: sum(process.cpu_times()[:4]))


def _total(amount):
    total = 0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            total += amount(process)
    return total
