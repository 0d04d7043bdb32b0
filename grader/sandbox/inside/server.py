"""The clean, warm process that student processes are forked from. It never sees a check or a submission.

It reads its settings from standard input, and ends, with all its children, when that is closed. For each
request on descriptor 3 it forks a child, which talks on the two pipes that came with it. A socket comes too,
as the child's lifeline: the answer on it is the child's id, or an error's number made negative. After that, a
byte on it asks how the child ended, and closing it ends the child.

Where nothing can fork, the process is started for one student and becomes the child itself.
"""

import _thread
import atexit
import gc
import json
import os
import site
import sys
from contextlib import suppress
from typing import Any

from grader.sandbox import scratch
from grader.sandbox.inside import libraries
from grader.sandbox.inside.child import Child
from grader.sandbox.inside.confine import Confiner
from grader.sandbox.settings import Settings

_CONTROL = 3
_THREAD_STACK_BYTES = 2 << 20  # stacks count against the memory limit


def main(mode: str) -> None:
    confiner = Confiner()  # while the grader is still reading the course
    line = b""
    while not line.endswith(b"\n"):  # a buffered read could swallow the first message
        if not (more := os.read(0, 1 << 16 if mode == "fork" else 1)):
            os._exit(0)
        line += more
    settings = Settings(*json.loads(line))
    sys.path[:] = settings.path
    site.setquit()
    site.sethelper()
    try:
        libraries.preload(settings.preload, settings.base)
        confiner.configure(settings)
        atexit._clear()  # so that a program runs only its own handlers
        _thread.stack_size(_THREAD_STACK_BYTES)
        child = Child(3, 4, signals=True) if mode == "fork" else Child(os.dup(0), os.dup(1), signals=False)
        gc.freeze()
        gc.enable()
        if mode == "fork":
            _serve(child, confiner)
        else:
            child.live(confiner)
    finally:
        if mode == "fork":
            scratch.remove(settings.base)
    os._exit(0)


def _serve(child: Child, confiner: Confiner) -> None:
    import _socket
    import select
    from struct import unpack

    control = _socket.socket(fileno=_CONTROL)
    children: dict[int, int] = {}  # by lifeline
    dying: list[int] = []
    try:
        while True:
            ready = select.select([0, _CONTROL, *children], [], [])[0]
            if 0 in ready:
                return
            for lifeline in children.keys() & ready:
                pid = children.pop(lifeline)
                _kill(pid)
                with suppress(OSError):
                    if os.read(lifeline, 1):
                        status, pid = os.waitpid(pid, 0)[1], 0
                        os.write(lifeline, b"%d" % os.waitstatus_to_exitcode(status))
                os.close(lifeline)
                dying += [pid] if pid else []
            if _CONTROL in ready:
                ancillary: Any = control.recvmsg(1, _socket.CMSG_SPACE(12))[1]
                if not ancillary:
                    return
                reading, writing, lifeline = unpack("iii", ancillary[0][2])
                try:
                    if (pid := os.fork()) == 0:
                        _become_child(reading, writing, child, confiner)
                    children[lifeline] = pid
                except OSError as error:
                    pid = -(error.errno or 1)
                with suppress(OSError):
                    os.write(lifeline, b"%d" % pid)
                if pid < 0:
                    os.close(lifeline)
                os.close(reading)
                os.close(writing)
            dying = [pid for pid in dying if not os.waitpid(pid, os.WNOHANG)[0]]
    finally:
        for pid in children.values():
            _kill(pid)
        for pid in (*children.values(), *dying):
            os.waitpid(pid, 0)


def _become_child(reading: int, writing: int, child: Child, confiner: Confiner) -> None:
    try:
        os.setpgid(0, 0)
        os.dup2(reading, 3)
        os.dup2(writing, 4)
        child.live(confiner)
    finally:
        os._exit(70)


def _kill(pid: int) -> None:
    for target in (pid, -pid):  # the group holds whatever an unconfined child started
        with suppress(OSError):
            os.kill(target, 9)
