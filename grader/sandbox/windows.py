"""A Windows job object: it bounds memory, allows no second process, and ends its process with the grader."""

import ctypes
import sys
from ctypes import c_int64, c_size_t, c_uint32, c_uint64, c_void_p

assert sys.platform == "win32"

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.CreateJobObjectW.restype = _kernel.OpenProcess.restype = c_void_p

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


class Job:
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
