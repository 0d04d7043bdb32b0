"""Raw system calls, for the Linux features that Python does not wrap."""

import ctypes
import os

_libc = ctypes.CDLL(None, use_errno=True)
_syscall = _libc.syscall
_syscall.restype = ctypes.c_long
_prctl = _libc.prctl

PR_SET_PDEATHSIG, PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS = 1, 22, 38
_CAPABILITY_VERSION_3 = 0x20080522
_CAP_DAC_READ_SEARCH = 1 << 2


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def _words(args: tuple[int | bytes | None, ...]) -> list[object]:
    return [ctypes.c_long(arg) if type(arg) is int else arg for arg in args]


def syscall(*args: int | bytes | None) -> int:
    return _checked(_syscall(*_words(args)))


def prctl(option: int, *args: int | bytes) -> int:
    return _checked(_prctl(option, *_words((*args, 0, 0, 0, 0)[:4])))


def address(data: bytes) -> int:
    return ctypes.cast(data, ctypes.c_void_p).value or 0  # type: ignore[arg-type]


def drop_capabilities() -> None:
    """Make root an ordinary owner of its files. It may still read a Python that another user installed."""
    header = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION_3, 0)
    sets = (ctypes.c_uint32 * 6)()  # effective, permitted, inheritable; then their upper halves
    _checked(_libc.capget(header, sets))
    kept = sets[1] & _CAP_DAC_READ_SEARCH
    _checked(_libc.capset(header, (ctypes.c_uint32 * 6)(kept, kept)))
