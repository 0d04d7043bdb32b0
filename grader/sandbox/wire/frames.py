"""Bounded messages over a byte stream: a header, JSON, then raw bytes that the JSON points into."""

from collections.abc import Callable
from json import JSONDecoder, JSONEncoder
from struct import Struct
from typing import Any

MAX_BYTES = 128 << 20
MAX_ITEMS = 8_000_000

_HEADER = Struct("<II")
_to_json = JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode
_from_json = JSONDecoder().raw_decode


class WireError(BaseException):
    """The conversation cannot go on. It is no `Exception`, so that code on either side does not catch it."""


class Closed(WireError):
    """The other side has gone."""


class Garbled(WireError):
    """The other side sent something that is no message."""


class TooBig(WireError):
    """A value is too large or too deeply nested to cross."""


class Channel:
    def __init__(self, read: Callable[[int], bytes], write: Callable[[memoryview], int]) -> None:
        self._read = read
        self._write = write
        self._unread = b""
        self.traffic = 0
        """Bytes of JSON in both directions: a measure of the work spent on encoding."""

    def send(self, message: Any, blob: bytes = b"") -> None:
        text = _to_json(message).encode("utf-8", "surrogatepass")
        if len(text) + len(blob) > MAX_BYTES:
            raise TooBig
        data = memoryview(b"".join((_HEADER.pack(len(text), len(blob)), text, blob)))
        self.traffic += len(text)
        try:
            while data:
                data = data[self._write(data) :]
        except OSError as error:
            raise Closed from error

    def receive(self) -> tuple[Any, bytes]:
        text_size, blob_size = _HEADER.unpack(self._take(_HEADER.size))
        if text_size + blob_size > MAX_BYTES:
            raise Garbled
        text, blob = self._take(text_size), self._take(blob_size)
        self.traffic += text_size
        # Parsed JSON can take thirty times the room of its text, so count before parsing.
        if text_size > MAX_ITEMS and sum(map(text.count, (b",", b"[", b"{", b":"))) > MAX_ITEMS:
            raise TooBig
        try:
            return _from_json(text.decode("utf-8", "surrogatepass"))[0], blob
        except RecursionError:
            raise TooBig from None
        except ValueError as error:
            raise Garbled from error

    def _take(self, size: int) -> bytes:
        data = self._unread
        if len(data) < size:
            chunks, have = [data], len(data)
            while have < size:
                try:
                    chunk = self._read(1 << 16)
                except OSError as error:
                    raise Closed from error
                if not chunk:
                    raise Closed
                chunks.append(chunk)
                have += len(chunk)
            data = b"".join(chunks)
        self._unread = data[size:]
        return data[:size]
