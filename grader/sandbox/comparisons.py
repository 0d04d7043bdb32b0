"""Comparing a student's object with a check's value, when the object gets to say how it compares.

The object is asked only if the reference solution defines such an operator, or there is no reference.
It is then asked about decoys too, in an order that it cannot know, and must tell them from the real value.
"""

from collections.abc import Callable, Container
from contextlib import suppress
from copy import deepcopy
from datetime import date, timedelta
from numbers import Number
from random import SystemRandom
from typing import Any

from grader.sandbox.trouble import Trouble
from grader.sandbox.wire.handles import MACHINERY, class_of, is_handle
from grader.sandbox.wire.kinds import foundation

_ORDERINGS = {"__lt__": -1, "__le__": -1, "__gt__": 1, "__ge__": 1}
_EQUALITIES = ("__eq__", "__ne__")

_random = SystemRandom()
_STRANGER = f"{_random.getrandbits(48):x}"
# So that no decoy is the same number on a clock, or modulo anything small.
_PRIMES = (101, 211, 307, 401, 503)

Ask = Callable[[Any, str, Any], Any]
"""Puts one question to a handle: its special method of that name, with that operand."""


def operate(
    handle: Any, name: str, other: Any, *, ask: Ask, probe: Ask, allowed: Container[str] | None
) -> Any:
    """`ask` is for the real question. `probe` is for decoys, and gives NotImplemented if they raise."""
    if name == "__contains__" or name in _EQUALITIES or name in _ORDERINGS:
        ask = _settled(ask)
    if name == "__contains__":
        if allowed == () and hasattr(type(handle), "__iter__"):  # the reference has no classes at all
            return other in iter(handle)
        answer = ask(handle, name, other)
        return _unless(_is_true(answer) and _is_true(probe(handle, name, _STRANGER)), answer)
    is_allowed = allowed is None or name in allowed
    if is_handle(other) and (is_allowed or name in _EQUALITIES or name in _ORDERINGS):
        answer = ask(handle, name, other)
        claims = name in _EQUALITIES and _says_equal(name, answer)
        return _unless(
            claims and all(_says_equal(name, probe(handle, name, x)) for x in (_STRANGER, -7.25)), answer
        )
    if str(type(other).__module__).partition(".")[0] in MACHINERY and name in _EQUALITIES:
        return NotImplemented  # `approx` and `ANY` do the comparing themselves
    if not is_allowed:
        return getattr(foundation(type(handle)), name, lambda *_: NotImplemented)(handle, other)
    if name in _ORDERINGS:
        answer = ask(handle, name, other)
        beyond = _ORDERINGS[name] * (10**300 if isinstance(other, int) else 1e300)
        return _unless(
            _is_finite(other) and _is_true(answer) and _is_true(probe(handle, name, beyond)), answer
        )
    if name not in _EQUALITIES:
        answer = ask(handle, name, other)  # first, since arithmetic may change the object
        is_distance = name.endswith("sub__") and _is_finite(other) and _is_tiny(answer, probe)
        if not is_distance:
            return answer
        twin = handle
        with suppress(Exception):  # taking a whole number from a balance may be meant to change it
            twin = deepcopy(handle) if isinstance(other, int) else handle
        return _unless(
            is_handle(twin) and all(_is_tiny(probe(twin, name, x), probe) for x in _either_side(other)),
            answer,
        )
    decoys = _decoys(other)
    _random.shuffle(decoys)
    turn = _random.randint(0, len(decoys))
    replies = [probe(handle, name, decoy) for decoy in decoys[:turn]]
    answer = ask(handle, name, other)
    replies += [probe(handle, name, decoy) for decoy in decoys[turn:]]
    return _unless(_says_equal(name, answer) and any(_says_equal(name, reply) for reply in replies), answer)


def _settled(ask: Ask) -> Ask:
    """An answer that is itself an object could say no to the decoys' judge, and yes to the check."""

    def settled(handle: Any, name: str, other: Any) -> Any:
        answer = ask(handle, name, other)
        is_table = class_of(answer) is not type(answer) and hasattr(class_of(answer), "dtype")  # a library's
        return bool(answer) if is_handle(answer) and not is_table else answer

    return settled


def _is_finite(value: Any) -> bool:
    number: Any = value
    return isinstance(value, Number) and number == number and abs(number) < 1e299


def _either_side(number: Any) -> tuple[Any, Any]:
    """A count may stop at zero, as a balance does, so for whole numbers one of the two is negative."""
    step = 2 * abs(number) + 1 if isinstance(number, int) else 1 + int(abs(number)) // 10
    return number - step, number + step


def _unless(lied: bool, answer: Any) -> Any:
    if lied:
        raise Trouble("liar")
    return answer


def _is_true(answer: Any) -> bool:
    try:
        return answer is not NotImplemented and bool(
            answer.all() if hasattr(type(answer), "dtype") else answer
        )
    except Exception:
        return False


def _says_equal(name: str, answer: Any) -> bool:
    return _is_true(answer) if name == "__eq__" else answer is not NotImplemented and not _is_true(answer)


def _is_tiny(difference: Any, probe: Ask) -> bool:
    try:
        size = abs(difference)
        return _is_true(probe(size, "__lt__", 0.01) if is_handle(size) else size < 0.01)
    except Exception:
        return False


def _decoys(value: Any, depth: int = 0) -> list[Any]:
    """Values that look like `value`, and that nothing honest takes for it."""
    with suppress(TypeError, ArithmeticError):
        if isinstance(value, bool):
            return [not value]
        if isinstance(value, str | bytes):
            text: Any = value
            letters = [text[at : at + 1] for at in range(min(len(text), 200)) if text[at : at + 1].isalnum()]
            letters = letters or ["a" if isinstance(value, str) else b"a"]
            places = (_random.randint(0, len(text)) for _ in range(6))
            return [text[:at] + _random.choice(letters) + text[at:] for at in places]
        if isinstance(value, date):
            return [value + timedelta(days) for days in (-3, -2, -1, 1, 2, 3)]
        if isinstance(value, Number):
            number: Any = value
            unit = 1 if abs(number) < 10**6 else int(abs(number)) // 1000
            steps = (1, *_random.sample(_PRIMES, 2))
            return [number + sign * step * unit for step in steps for sign in (-1, 1)]
        if isinstance(value, list | tuple | set | frozenset | dict) and depth < 5:
            return _container_decoys(value, depth)
        if hasattr(type(value), "dtype") and not is_handle(value):
            return [value + step for step in (-1, 1)]
    return [_STRANGER, -7.25]


def _container_decoys(value: Any, depth: int) -> list[Any]:
    if isinstance(value, dict):
        key = next(iter(value), _STRANGER)
        return [value | {key: decoy} for decoy in _decoys(value.get(key), depth + 1)]
    kind: Any = next(kind for kind in (list, tuple, set, frozenset) if isinstance(value, kind))
    first, *rest = list(value) or [0]
    changed = (kind([decoy, *rest]) for decoy in _decoys(first, depth + 1))
    return [decoy for decoy in changed if len(decoy) >= len(value)]
