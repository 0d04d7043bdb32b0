"""Short, true texts for values and calls. A value may be huge, cyclic or a handle that lies."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from hashlib import blake2b
from itertools import islice
from traceback import walk_tb
from typing import Any

from grader.grading import tables
from grader.grading.compare import first_difference
from grader.grading.observations import encodable
from grader.grading.verdict import Compared, Observation, Value
from grader.sandbox.context import Attribute, Call
from grader.sandbox.inside.tables import kind_of, library_of, outline, searched
from grader.sandbox.wire.frames import WireError
from grader.sandbox.wire.handles import is_handle
from grader.sandbox.wire.kinds import parts_of

MAX_TEXT = 2000
_MOST_PARTS = 100_000
_LITERALS = (type(None), bool, int, float, complex, str, bytes)
_BRACKETS: dict[type, str] = {list: "[]", tuple: "()", set: "{}", dict: "{}"}
_NUMPY_NUMBERS = ("float64", "int64", "int32")
ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


class _Writer:
    """Writes a repr piece by piece, so that the work stops when there is enough."""

    def __init__(self, digits: int | None) -> None:
        self.is_literal = True
        self._digits = digits

    def pieces(self, value: Any, depth: int = 0) -> Iterator[str]:
        if self._digits is None and _is_numpy_number(value):
            value = value.item()
        kind = type(value)
        if kind in _LITERALS:
            yield self._scalar(value)
        elif kind in _BRACKETS and value and depth < 30:
            yield _BRACKETS[kind][0]
            for position, item in enumerate(value.items() if kind is dict else self._in_order(value)):
                yield ", " if position else ""
                if kind is dict:
                    yield from self.pieces(item[0], depth + 1)
                    yield ": "
                yield from self.pieces(item[1] if kind is dict else item, depth + 1)
            yield ",)" if kind is tuple and len(value) == 1 else _BRACKETS[kind][1]
        else:
            self.is_literal &= kind in _BRACKETS and not value
            yield "..." if depth >= 30 else _repr(value, in_outline=self._digits is None)

    def _in_order(self, value: Any) -> Iterable[Any]:
        """The items to show. A set is sorted, since its order changes from run to run."""
        if type(value) is set and len(value) < 10_000 and all(type(item) in _LITERALS for item in value):
            return sorted(value, key=lambda item: (0, item) if type(item) in (int, float) else (1, str(item)))
        return value  # type: ignore[no-any-return]

    def _scalar(self, value: Any) -> str:
        if type(value) is int and value.bit_length() > 6000:
            self.is_literal = False
            return f"<a whole number of about {int(value.bit_length() * 0.30103)} digits>"
        if type(value) is float:
            self.is_literal &= value - value == 0
            return repr(value) if self._digits is None else f"{value + 0.0:.{self._digits}g}"
        return repr(value[: MAX_TEXT + 1] if type(value) in (str, bytes) else value)


def _is_numpy_number(value: Any) -> bool:
    return library_of(value) == "numpy" and not is_handle(value) and type(value).__name__ in _NUMPY_NUMBERS


def _repr(value: Any, in_outline: bool) -> str:
    with suppress(Exception, WireError):
        can_outline = not is_handle(value) and (kind_of(value) != "ndarray" or _is_small(value))
        if in_outline and can_outline and (line := outline(value)):
            return encodable(line)
        if _is_small(value):
            return encodable(ADDRESS.sub("", str.__str__(repr(value))[: MAX_TEXT + 1]))
    return f"<{type(value).__name__} object>"


def _is_small(value: Any) -> bool:
    """Counts parts as often as `repr` would visit them: shared ones can make that take for ever."""
    pending = [value]
    for part in pending:
        pending.extend(() if is_handle(part) else islice(parts_of(part), _MOST_PARTS))
        if len(pending) > _MOST_PARTS:
            return False
    return True


def _write(value: Any, most: int, digits: int | None = None) -> tuple[str, bool]:
    writer, written = _Writer(digits), ""
    with suppress(RuntimeError):  # a handle's repr may change the container that it is in
        for piece in writer.pieces(value):
            written += piece
            if len(written) > most:
                break
        else:
            return written, writer.is_literal
    return written[:most] + "...", False


def text(value: Any, most: int = MAX_TEXT) -> str:
    return _write(value, most)[0]


def shown(value: Any) -> Value:
    written, is_literal = _write(value, MAX_TEXT)
    return Value(written, type(value).__name__[:200], is_literal)


def comparison(expected: Any, actual: Any) -> Observation:
    """The observation of two values that differ."""
    difference = None
    with suppress(Exception):  # a key's hash and equality may be the student's
        if (found := first_difference(expected, actual)) is not None:
            difference = (found[0][:200], text(found[1], 200), text(found[2], 200))
    return Observation(cause="value", expected=shown(expected), actual=shown(actual), difference=difference)


def compared(expected: Any, actual: Any, subject: str, accepts: Callable[[Any], bool]) -> Compared | None:
    """Details of how two values differ. None if there is no more to say than the values themselves."""
    found = None
    with suppress(Exception, WireError):  # a table may hold anything
        is_plain = not is_handle(expected) and (tables.is_table(actual) or not kind_of(actual))
        if is_plain and (kind_of(expected) or kind_of(actual)) and _is_small(actual):
            found = tables.difference(expected, actual, accepts)
    if not (found or subject):
        return None
    return Compared(subject, text(expected, 200), text(actual, 200), *found or ())


def behaviour_of(value: Any, told: Compared) -> str:
    """A digest by which two wrong variables or tables can be told apart."""
    with suppress(Exception, WireError):
        if tables.is_table(value) and _is_small(value):
            return behaviour(*tables.contents(value), told.problem)
    return behaviour(value, told.problem)


def missing_column(error: BaseException) -> Compared | None:
    """Details for an error in which a check asked a table for a column that it lacks."""
    with suppress(Exception):
        table = type(error) is KeyError and searched(error, (f for f, _ in walk_tb(error.__traceback__)))
        # A label that is missing from a list is named inside a sentence of pandas' own.
        if table and table["among"] == "columns" and "[" not in (key := text(error.args[0], 80)):
            known = table["columns"]
            return Compared(
                "", "", "", "no_column", {"key": key, "known": known[:12] + ["..."] * (len(known) > 12)}
            )
    return None


def call_text(origin: Any, depth: int = 0) -> str:
    """A call, or the way to a handle, as Python source."""
    if depth > 6 or origin is None:
        return "..."
    if type(origin) is Attribute:
        owner = call_text(origin.of, depth + 1)
        return f"{owner}.{origin.name}" if owner else origin.name
    if type(origin) is Call:
        named = (f"{name}={text(value, 300)}" for name, value in origin.kwargs.items())
        return (
            f"{call_text(origin.of, depth + 1)}({', '.join([*(text(a, 300) for a in origin.args), *named])})"
        )
    return str(origin)


def behaviour(*outcomes: Any) -> str:
    """A digest of what some code did. Floats are rounded, since like programs add in unlike orders."""
    written = "\n".join(o.__name__ if issubclass(type(o), type) else _write(o, 5000, 9)[0] for o in outcomes)
    return blake2b(written.encode(errors="replace"), digest_size=8).hexdigest()
