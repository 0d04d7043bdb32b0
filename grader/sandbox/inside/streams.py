"""The student's standard streams: real files with no name, so that every way of using them works."""

import builtins
import io
import os
import sys
from collections.abc import Callable
from os import ftruncate, lseek, read, write  # bound now, since a check may patch `os`
from typing import Any

from grader.sandbox.wire.handles import is_handle

MAX_READS_AT_END = 1000


class _Counted(io.FileIO):
    streams: "Streams"

    def write(self, data: Any) -> int:
        self.streams.room -= len(data)
        if self.streams.listener is not None:
            self.streams.listener("shown", bytes(data[:1000]).decode(errors="replace"))
        written = super().write(data)
        if self.streams.room < 0:
            self.streams.stop("too_much_output")
        return written


class _Input(io.FileIO):
    streams: "Streams"

    def readinto(self, buffer: Any) -> int | None:
        self.streams.before_reading()
        return super().readinto(buffer)

    def readall(self) -> bytes:
        self.streams.before_reading()
        return super().readall()


class _Keyboard(io.RawIOBase):
    """Like a terminal, it gives one line at a time, and only once it is asked."""

    name = "<stdin>"

    def __init__(self, ask: Callable[[str], str]) -> None:
        self.prompt = ""
        self._ask, self._unread = ask, b""

    def readable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 0

    def readinto(self, buffer: Any) -> int:
        if not self._unread:
            prompt, self.prompt = self.prompt, ""
            self._unread = self._ask(prompt).encode()
        size = min(len(buffer), len(self._unread))
        buffer[:size], self._unread = self._unread[:size], self._unread[size:]
        return size


class Streams:
    def __init__(self, stop: Callable[[str], None], before_reading: Callable[[], None]) -> None:
        self.room = sys.maxsize
        self.stop = stop
        self.before_reading = before_reading
        self.listener: Callable[[str, str], None] | None = None
        """A function that is called with `shown` or `typed`, and the text."""
        self._reads_at_end = 0
        self._outputs = [self._output(1), self._output(2)]
        sys.stdout = sys.__stdout__ = self._outputs[0]  # type: ignore[misc]
        sys.stderr = sys.__stderr__ = self._outputs[1]  # type: ignore[misc]
        builtins.input = self._input
        self._renew_input(is_fed=False)

    def open(self, folder: str) -> None:
        for descriptor in (0, 1, 2):
            file = _nameless_file(folder, descriptor)
            os.dup2(file, descriptor)
            os.close(file)

    def _output(self, descriptor: int) -> io.TextIOWrapper:
        raw = _Counted(descriptor, "w", closefd=False)
        raw.streams = self
        return io.TextIOWrapper(io.BufferedWriter(raw), "utf-8", "backslashreplace", "\n")

    def feed(self, typed: str | Callable[[str], str]) -> None:
        """Give all that is typed, or a function that is told the prompt and returns the next line."""
        _rewind(0)
        write(0, typed.encode() if isinstance(typed, str) else b"\n")  # for `is_bypassed`
        lseek(0, 0, os.SEEK_SET)
        self._renew_input(bool(typed), None if isinstance(typed, str) else _Keyboard(typed))

    def _renew_input(self, is_fed: bool, keyboard: _Keyboard | None = None) -> None:
        raw = _Input(0, "r", closefd=False)
        raw.streams = self
        sys.__stdin__ = io.TextIOWrapper(io.BufferedReader(keyboard or raw), "utf-8")  # type: ignore[misc]
        if is_fed or not is_handle(sys.stdin):
            sys.stdin = sys.__stdin__
        self._reads_at_end, self.is_fed, self._keyboard = 0, is_fed, keyboard

    @property
    def is_bypassed(self) -> bool:
        """Whether the code has read descriptor 0 itself, where the keyboard's lines never arrive."""
        try:
            return self._keyboard is not None and lseek(0, 0, os.SEEK_CUR) > 0
        except OSError:  # `open(0)` closes it afterwards
            return True

    def _input(self, prompt: object = "", /) -> str:
        """Replaces `input`. The prompt counts as output only if a check has replaced `sys.stdin`."""
        if self._keyboard is not None:
            self._keyboard.prompt += str(prompt)
        elif sys.stdin is not sys.__stdin__ and is_handle(sys.stdin):
            sys.stdout.write(str(prompt))
        if self.listener is not None:
            self._outputs[0].flush()
            self.listener("shown", str(prompt))
        line = sys.stdin.readline()
        if self.listener is not None:
            self.listener("typed", line)
        if not line:
            self._reads_at_end += 1
            if self._reads_at_end > MAX_READS_AT_END:  # a loop that asks again whatever goes wrong
                self.stop("input")
            raise EOFError("EOF when reading a line")
        return line.removesuffix("\n")

    def take(self, flush: bool = True) -> tuple[bytes, bytes] | None:
        """What went to standard output and to standard error since last time."""
        if flush:
            # The student may have put a wrapper of their own around the same file.
            for stream in self._outputs if sys.stdout is self._outputs[0] else (*self._outputs, sys.stdout):
                try:
                    if type(stream) is io.TextIOWrapper:
                        stream.flush()
                except (ValueError, RuntimeError):  # closed, or in the middle of a write
                    continue
        taken = (_drain(1), _drain(2))
        return taken if taken != (b"", b"") else None


def _nameless_file(folder: str, descriptor: int) -> int:
    if hasattr(os, "memfd_create"):
        return os.memfd_create("stream")
    path = os.path.join(folder, f"stream-{os.getpid()}-{descriptor}")
    if sys.platform == "win32":
        return os.open(path, os.O_RDWR | os.O_CREAT | os.O_BINARY | os.O_TEMPORARY)
    file = os.open(path, os.O_RDWR | os.O_CREAT)
    os.unlink(path)
    return file


def _rewind(descriptor: int) -> None:
    lseek(descriptor, 0, os.SEEK_SET)
    ftruncate(descriptor, 0)


def _drain(descriptor: int) -> bytes:
    try:
        size = lseek(descriptor, 0, os.SEEK_CUR)
        if not size:
            return b""
        lseek(descriptor, 0, os.SEEK_SET)
        data = read(descriptor, size)
        _rewind(descriptor)
    except OSError:  # the student closed it
        return b""
    return data
