"""A seccomp filter that allows computing, files, threads and clocks, and refuses every other system call.

So there are no sockets, no new programs, no io_uring, no links, no System V objects, no tracing, and no
way to change a user, a priority or another process. Which files may be opened is Landlock's business.
"""

import errno
import os
from struct import pack

from grader.sandbox.inside.linux import PR_SET_SECCOMP, address, prctl

# Each call is `name:number on x86-64:number on 64-bit Arm`; Arm lacks the older ones.
_ALLOWED = """
read:0:63 write:1:64 readv:19:65 writev:20:66 pread64:17:67 pwrite64:18:68 preadv:295:69 pwritev:296:70
close:3:57 close_range:436:436 lseek:8:62 dup:32:23 dup2:33: dup3:292:24 pipe:22: pipe2:293:59
stat:4: fstat:5:80 lstat:6: newfstatat:262:79 statx:332:291 statfs:137:43 fstatfs:138:44
access:21: faccessat:269:48 faccessat2:439:439 readlink:89: readlinkat:267:78 getdents:78: getdents64:217:61
getcwd:79:17 chdir:80:49 fchdir:81:50 mkdir:83: mkdirat:258:34 rmdir:84: unlink:87: unlinkat:263:35
rename:82: renameat:264:38 ftruncate:77:46 fsync:74:82 fdatasync:75:83 flock:73:32 fadvise64:221:223
sendfile:40:71 umask:95:166
mmap:9:222 munmap:11:215 mremap:25:216 mprotect:10:226 madvise:28:233 msync:26:227 brk:12:214
futex:202:98 set_robust_list:273:99 set_tid_address:218:96 rseq:334:293 membarrier:324:283
sched_yield:24:124 sched_getaffinity:204:123 sched_getparam:143:121 sched_getscheduler:145:120
sched_get_priority_max:146:125 sched_get_priority_min:147:126 getcpu:309:168 getpriority:140:141
rt_sigaction:13:134 rt_sigprocmask:14:135 rt_sigreturn:15:139 rt_sigpending:127:136 rt_sigtimedwait:128:137
rt_sigsuspend:130:133 sigaltstack:131:132 restart_syscall:219:128 pause:34: alarm:37:
getitimer:36:102 setitimer:38:103 nanosleep:35:101 clock_nanosleep:230:115 clock_gettime:228:113
clock_getres:229:114 gettimeofday:96:169 time:201: times:100:153 getrusage:98:165 getrlimit:97:163
poll:7: ppoll:271:73 select:23: pselect6:270:72 epoll_create:213: epoll_create1:291:20 epoll_ctl:233:21
epoll_wait:232: epoll_pwait:281:22 eventfd2:290:19
sendto:44:206 recvfrom:45:207 getsockname:51:204 getpeername:52:205 getsockopt:55:209 shutdown:48:210
getpid:39:172 getppid:110:173 gettid:186:178 getuid:102:174 geteuid:107:175 getgid:104:176 getegid:108:177
getgroups:115:158 getpgrp:111: uname:63:160 sysinfo:99:179 getrandom:318:278 exit:60:93 exit_group:231:94
"""
# Landlock does not cover modes and times. `shutil.copy` sets them, so these report success and do nothing.
_IGNORED = """
chmod:90: fchmod:91:52 fchmodat:268:53 fchmodat2:452:452 utime:132: utimes:235: utimensat:280:88
futimesat:261:
"""
# Callers take "not implemented" as the cue to use an older call, or to do without.
_ABSENT = "clone3:435:435 renameat2:316:276 openat2:437:437 copy_file_range:326:285"
_NO_ATTRIBUTES = "listxattr:194:11 llistxattr:195:12 flistxattr:196:13"

_LOAD, _AND, _JEQ, _JGE, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_KILL, _ERRNO, _ALLOW = 0x80000000, 0x00050000, 0x7FFF0000
_REFUSE = _ERRNO | errno.EPERM
_ARCHITECTURES = {"x86_64": (0xC000003E, 1), "aarch64": (0xC00000B7, 2)}
_OWN_PID = 0x7F5A5A5A  # replaced in each child
_CLONE_THREAD = 0x10000
_SIGKILL, _RLIMIT_CPU = 9, 0


def _step(code: int, operand: int, if_true: int = 0, if_false: int = 0) -> bytes:
    return pack("=HBBI", code, if_true, if_false, operand)


def _only(argument: int, *values: int, mask: int = 0xFFFFFFFF) -> bytes:
    """Allow a call only if this argument, under the mask, is one of the values."""
    tests = (_step(_JEQ, value, len(values) - position) for position, value in enumerate(values))
    load = _step(_LOAD, 16 + 8 * argument) + _step(_AND, mask)
    return load + b"".join(tests) + _step(_RETURN, _REFUSE) + _step(_RETURN, _ALLOW)


def _never(argument: int, value: int) -> bytes:
    """Refuse a call if this argument has the value, and otherwise go on."""
    return _step(_LOAD, 16 + 8 * argument) + _step(_JEQ, value, 0, 1) + _step(_RETURN, _REFUSE)


def _actions() -> dict[str, bytes]:
    # An early Landlock lets a file that may only be read be opened with O_TRUNC, which empties it.
    opening = (0, 1, 2, 1 | os.O_TRUNC, 2 | os.O_TRUNC)
    return {
        _ALLOWED: _step(_RETURN, _ALLOW),
        _IGNORED: _step(_RETURN, _ERRNO),
        _ABSENT: _step(_RETURN, _ERRNO | errno.ENOSYS),
        _NO_ATTRIBUTES: _step(_RETURN, _ERRNO | errno.ENOTSUP),
        "open:2:": _only(1, *opening, mask=os.O_ACCMODE | os.O_TRUNC),
        "openat:257:56": _only(2, *opening, mask=os.O_ACCMODE | os.O_TRUNC),
        "clone:56:220": _only(0, _CLONE_THREAD, mask=_CLONE_THREAD),  # threads, and no processes
        # It may signal itself and lower its own limits, but not so as to die of SIGKILL: that is how the
        # machine ends a process when memory runs out, and must not be mistaken for anything else.
        "kill:62:129": _never(1, _SIGKILL) + _only(0, _OWN_PID),
        "tgkill:234:131": _never(2, _SIGKILL) + _only(0, _OWN_PID),
        "prlimit64:302:261": _never(1, _RLIMIT_CPU) + _only(0, 0),
        # asyncio wakes itself through a stream pair. A datagram pair could write to other sockets.
        "socketpair:53:199": _only(1, 1, mask=0xF),
        # Duplicating, flags and locks; not F_SETOWN, F_SETLEASE or F_NOTIFY, which send signals.
        "fcntl:72:25": _only(1, 0, 1, 2, 3, 4, 5, 6, 7, 1030),
        # TCGETS, TIOCGWINSZ, FIONREAD, FIONBIO, FIONCLEX, FIOCLEX; others change files' flags or type keys.
        "ioctl:16:29": _only(1, 0x5401, 0x5413, 0x541B, 0x5421, 0x5450, 0x5451),
        "prctl:157:167": _only(0, 15, 16),  # a thread's name; not the signal that ends it with its parent
    }


class Filter:
    """The filter is built once in the fork server, and applied in each child."""

    def __init__(self) -> None:
        architecture, column = _ARCHITECTURES[os.uname().machine]
        by_number = {
            int(digits): action
            for calls, action in _actions().items()
            for call in calls.split()
            if (digits := call.split(":")[column])
        }
        refuse = _step(_RETURN, _REFUSE)
        ranges: list[tuple[int, bytes]] = []
        for number in range(max(by_number) + 2):
            action = by_number.get(number, refuse)
            if not ranges or ranges[-1][1] != action:
                ranges.append((number, action))
        # Calls of another architecture have other numbers, so they end the process.
        check = _step(_LOAD, 4) + _step(_JEQ, architecture, 1) + _step(_RETURN, _KILL)
        self._program = check + _step(_LOAD, 0) + _search(ranges)

    @staticmethod
    def is_supported() -> bool:
        return os.uname().machine in _ARCHITECTURES and tuple.__itemsize__ == 8

    def apply(self) -> None:
        program = self._program.replace(pack("=I", _OWN_PID), pack("=I", os.getpid()))
        prctl(PR_SET_SECCOMP, 2, pack("@HP", len(program) // 8, address(program)))


def _search(ranges: list[tuple[int, bytes]]) -> bytes:
    """A binary search by the call's number. Each range runs from its number up to the next range's."""
    if len(ranges) == 1:
        return ranges[0][1]
    middle = len(ranges) // 2
    lower = _search(ranges[:middle])
    return _step(_JGE, ranges[middle][0], len(lower) // 8) + lower + _search(ranges[middle:])
