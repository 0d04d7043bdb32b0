"""Bounded messages over a byte stream: a header, JSON, then raw bytes that the JSON points into."""

from collections.abc import Callable
from json import JSONDecoder
from json.encoder import c_encode_basestring, c_make_encoder  # type: ignore[attr-defined]
from math import inf, nan
from struct import Struct
from typing import Any

MAX_BYTES = 128 << 20
MAX_ITEMS = 8_000_000

_CONSTANTS = {"NaN": nan, "Infinity": inf, "-Infinity": -inf}
_HEADER = Struct("<II")
# What `json.dumps` and `json.loads` would build anew, or wrap, for each message.
_to_json = c_make_encoder(None, repr, c_encode_basestring, None, ":", ",", False, False, True)
_from_json = JSONDecoder(parse_constant=_CONSTANTS.__getitem__).scan_once  # type: ignore[attr-defined]


class WireError(BaseException):
    """The conversation cannot go on. It is no `Exception`, so that code on either side does not catch it."""


class Closed(WireError):
    """The other side has gone."""


class Garbled(WireError):
    """The other side sent something that is no message."""


class TooBig(WireError):
    """A value is too large or too deeply nested to cross."""


class Channel:
    def __init__(self, read: Callable[[int], bytes], write: Callable[[Any], int]) -> None:
        self._read = read
        self._write = write
        self._unread = b""
        self.traffic = 0
        """Bytes of JSON in both directions: a measure of the work spent on encoding."""

    def send(self, message: Any, blob: bytes = b"") -> None:
        text = "".join(_to_json(message, 0)).encode("utf-8", "surrogatepass")
        if len(text) + len(blob) > MAX_BYTES:
            raise TooBig
        data = _HEADER.pack(len(text), len(blob)) + text + blob
        self.traffic += len(text)
        try:
            written = self._write(data)
            while written < len(data):
                written += self._write(memoryview(data)[written:])
        except OSError as error:
            raise Closed from error

    def receive(self) -> tuple[Any, bytes]:
        data = self._fill(self._unread, _HEADER.size)
        text_size, blob_size = _HEADER.unpack_from(data)
        if text_size + blob_size > MAX_BYTES:
            raise Garbled
        middle = _HEADER.size + text_size
        end = middle + blob_size
        if len(data) < end:
            data = self._fill(data, end)
        text, blob, self._unread = data[_HEADER.size : middle], data[middle:end], data[end:]
        self.traffic += text_size
        # Parsed JSON can take thirty times the room of its text, so count before parsing.
        if text_size > MAX_ITEMS and sum(map(text.count, (b",", b"[", b"{", b":"))) > MAX_ITEMS:
            raise TooBig
        try:
            return _from_json(text.decode("utf-8", "surrogatepass"), 0)[0], blob
        except RecursionError:
            raise TooBig from None
        except (ValueError, StopIteration) as error:
            raise Garbled from error

    def _fill(self, data: bytes, size: int) -> bytes:
        chunks, have = [data], len(data)
        try:
            while have < size:
                chunks.append(chunk := self._read(1 << 16))
                have += len(chunk)
                if not chunk:
                    raise Closed
        except OSError as error:
            raise Closed from error
        return b"".join(chunks)
