"""A Windows job object: it bounds memory, allows no second process, and ends its process with the grader.

And what the system knows of that process: its CPU time, and whether it waits for a CPU or for something else.
"""

import ctypes
import sys
from ctypes import c_int64, c_size_t, c_uint32, c_uint64, c_void_p
from typing import NamedTuple

assert sys.platform == "win32"

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.CreateJobObjectW.restype = _kernel.OpenProcess.restype = c_void_p
_native = ctypes.WinDLL("ntdll")

_SYSTEM_PROCESS_INFORMATION, _LENGTH_MISMATCH = 5, 0xC0000004
_UNSTARTED, _WAITING = 0, 5
_EXTENDED_LIMIT_INFORMATION = 9
_ACTIVE_PROCESS, _PROCESS_MEMORY, _DIE_ON_UNHANDLED_EXCEPTION, _KILL_ON_JOB_CLOSE = 0x8, 0x100, 0x400, 0x2000
_SET_QUOTA_AND_TERMINATE = 0x0101


class _BasicLimits(ctypes.Structure):
    _fields_ = (
        ("times", c_int64 * 2),
        ("flags", c_uint32),
        ("working_set", c_size_t * 2),
        ("processes", c_uint32),
        ("affinity", c_size_t),
        ("classes", c_uint32 * 2),
    )


class _Limits(ctypes.Structure):
    _fields_ = (("basic", _BasicLimits), ("io", c_uint64 * 6), ("memory", c_size_t), ("others", c_size_t * 3))


class _ProcessEntry(ctypes.Structure):
    """SYSTEM_PROCESS_INFORMATION. An entry for each of its threads follows it."""

    _fields_ = (
        ("next", c_uint32),
        ("threads", c_uint32),
        ("unused", c_int64 * 4),
        ("times", c_int64 * 2),
        ("name_and_priority", c_size_t * 3),
        ("pid", c_size_t),
        ("parent", c_size_t),
        ("handles_and_session", c_uint32 * 2),
        ("memory", c_size_t * 13),
        ("io", c_int64 * 6),
    )


class _ThreadEntry(ctypes.Structure):
    """SYSTEM_THREAD_INFORMATION."""

    _fields_ = (
        ("times", c_int64 * 3),
        ("wait_start_and_ids", c_size_t * 4),
        ("priorities_and_switches", c_uint32 * 3),
        ("state", c_uint32),
        ("wait_reason", c_uint32),
    )


class Activity(NamedTuple):
    cpu: float
    asleep: bool | None
    """None under Wine, which leaves the threads' states blank."""


def activity(pid: int) -> Activity:
    """Read a process's activity from the list of all. For one alone, Wine gives the caller's CPU time."""
    size, status = c_uint32(1 << 18), _LENGTH_MISMATCH
    while status == _LENGTH_MISMATCH:
        listing = ctypes.create_string_buffer(2 * size.value)
        arguments = (_SYSTEM_PROCESS_INFORMATION, listing, len(listing), ctypes.byref(size))
        status = _native.NtQuerySystemInformation(*arguments) & 0xFFFFFFFF
    at = 0
    while not status:
        entry = _ProcessEntry.from_buffer(listing, at)
        if entry.pid == pid:
            threads = (_ThreadEntry * entry.threads).from_buffer(listing, at + ctypes.sizeof(entry))
            states = {thread.state for thread in threads}
            return Activity(sum(entry.times) / 1e7, None if states <= {_UNSTARTED} else states == {_WAITING})
        if not entry.next:
            break
        at += entry.next
    raise ProcessLookupError(pid)


class JobObject:
    def __init__(self, pid: int) -> None:
        self._handle = c_void_p(_kernel.CreateJobObjectW(None, None))
        self.limit(0)
        process = c_void_p(_kernel.OpenProcess(_SET_QUOTA_AND_TERMINATE, False, pid))
        _kernel.AssignProcessToJobObject(self._handle, process)  # if this fails, the probe says so
        _kernel.CloseHandle(process)

    def limit(self, memory: int) -> None:
        flags = _ACTIVE_PROCESS | _DIE_ON_UNHANDLED_EXCEPTION | _KILL_ON_JOB_CLOSE
        limits = _Limits(
            _BasicLimits(flags=flags | (_PROCESS_MEMORY if memory else 0), processes=1), memory=memory
        )
        _kernel.SetInformationJobObject(
            self._handle, _EXTENDED_LIMIT_INFORMATION, ctypes.byref(limits), ctypes.sizeof(limits)
        )

    def close(self) -> None:
        _kernel.CloseHandle(self._handle)
