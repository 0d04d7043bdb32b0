"""A student's process that the fork server forks."""

import _socket
import os
from contextlib import suppress
from os import read, write  # bound now, since a check may patch `os`
from select import POLLIN, POLLOUT, poll
from struct import pack

from grader.sandbox.process import TICK, Process

_TICK_MILLISECONDS = int(TICK * 1000)
_SIGKILL = 9


def readable(descriptors: list[int], milliseconds: int | None) -> list[int]:
    """Wait until some descriptors can be read or are closed, and return those."""
    waiting = poll()
    for descriptor in descriptors:
        waiting.register(descriptor, POLLIN)
    return [descriptor for descriptor, _ in waiting.poll(milliseconds)]


class Forked(Process):
    def __init__(self, control: int) -> None:
        super().__init__()
        # Pipes, since a socket also wakes its reader whenever the other end reads.
        (their_reading, self._writing), (self._reading, their_writing) = os.pipe(), os.pipe()
        self._lifeline, their_lifeline = _socket.socketpair()
        os.set_blocking(self._writing, False)
        self._replies = poll()
        self._replies.register(self._reading, POLLIN)
        server = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM, 0, control)
        try:
            ends = pack("iii", their_reading, their_writing, their_lifeline.fileno())
            server.sendmsg([b"f"], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, ends)])
            # On macOS a descriptor that is closed in transit arrives spoilt, so ours wait for the answer.
            if self._lifeline.fileno() not in readable([self._lifeline.fileno(), control], None):
                raise ConnectionError("the fork server has ended")
            self.pid = int(self._lifeline.recv(16))
            if self.pid < 0:
                number, self.pid = -self.pid, 0
                raise OSError(number, os.strerror(number))
        except BaseException:
            self.close()
            raise
        finally:
            server.detach()
            os.close(their_reading)
            os.close(their_writing)
            their_lifeline.close()

    def _receive(self, size: int) -> bytes:
        if not self._replies.poll(_TICK_MILLISECONDS):
            raise BlockingIOError
        return read(self._reading, size)

    def _send(self, data: memoryview | bytes) -> int:
        try:
            return write(self._writing, data)
        except BlockingIOError:
            room = poll()
            room.register(self._writing, POLLOUT)
            if room.poll(_TICK_MILLISECONDS):
                return 0
            raise

    def _has_replied(self) -> bool:
        return bool(self._replies.poll(0))

    def _ask_where(self) -> None:
        from signal import SIGUSR2

        self._signal(SIGUSR2)

    def _signal(self, number: int) -> None:
        # The fork server does not reap the child while its lifeline is open, so the id is still the child's.
        if self.pid:
            with suppress(OSError):
                os.kill(self.pid, number)

    def exit_code(self) -> int | None:
        self.pid = 0
        try:
            self._lifeline.send(b"?")
            return int(self._lifeline.recv(16))
        except (OSError, ValueError):
            return None

    def close(self) -> None:
        self._signal(_SIGKILL)
        self.pid = 0
        if self._lifeline.fileno() >= 0:
            self._lifeline.close()
            os.close(self._reading)
            os.close(self._writing)
