"""When a value or an output counts as the expected one."""

import cmath
import re
from collections.abc import Mapping
from numbers import Complex
from typing import Any

from grader.sandbox.wire.handles import is_handle

RELATIVE = 1e-9
ABSOLUTE = 1e-12
_SCALARS = frozenset({type(None), bool, int, float, str, bytes})


def same_value(expected: Any, actual: Any, tolerance: float | None = None) -> bool:
    """As `==`, but floats may differ by a little, also inside containers. `expected` is a literal."""
    try:
        return _same(expected, actual, tolerance)
    except Exception:  # what cannot be compared is not equal
        return False


def _same(expected: Any, actual: Any, tolerance: float | None) -> bool:
    if not is_handle(actual) and type(actual).__module__ == "numpy" and hasattr(actual, "item"):
        if actual.ndim and not (isinstance(expected, list) and len(actual) == len(expected)):
            return False
        is_coarse = not actual.ndim and actual.dtype.name in ("float16", "float32")
        actual = list(actual) if actual.ndim else float(str(actual)) if is_coarse else actual.item()
    if type(actual) is type(expected) and type(actual) in _SCALARS and actual == expected:
        return True
    if isinstance(expected, int | float | complex) and not isinstance(expected, bool):
        return _same_number(expected, actual, tolerance)
    for kind in (list, tuple):
        if isinstance(expected, kind) and issubclass(type(actual), kind):
            items = list(kind.__iter__(actual))
            if len(items) != len(expected):
                return False
            if _SCALARS.issuperset(map(type, items)) and items == list(expected):
                return True
            return all(same_value(a, b, tolerance) for a, b in zip(expected, items, strict=True))
    if isinstance(expected, dict) and issubclass(type(actual), dict):
        return expected.keys() == dict.keys(actual) and all(
            same_value(value, dict.__getitem__(actual, key), tolerance) for key, value in expected.items()
        )
    if (
        isinstance(expected, set)
        and issubclass(type(actual), set | frozenset)
        and len(actual) == len(expected)
    ):
        ours, theirs = expected - actual, set(actual) - expected
        return all(any(same_value(a, b, tolerance) for b in theirs) for a in ours) and all(
            any(same_value(a, b, tolerance) for a in ours) for b in theirs
        )
    return _equal(expected, actual)


def _equal(expected: Any, actual: Any) -> bool:
    return (actual == expected) is True  # a table's answer is another table


def _same_number(expected: complex, actual: Any, tolerance: float | None) -> bool:
    base = next((kind for kind in (int, float, complex) if issubclass(type(actual), kind)), None)
    if is_handle(actual):
        if base is None:
            return _equal(expected, actual)
        actual = base.__pos__(actual)
    elif not isinstance(actual, Complex) and type(actual).__name__ != "Decimal":
        return False
    if tolerance is None and isinstance(expected, int) and not isinstance(actual, float | complex):
        return _equal(expected, actual)
    try:
        if not cmath.isfinite(expected):
            return bool(actual == expected or (cmath.isnan(expected) and cmath.isnan(actual)))
        # It scales with the expected value, never with the student's.
        floor = min(ABSOLUTE, abs(expected) / 1000) if expected else ABSOLUTE  # Planck's constant is not 0
        allowed = max(RELATIVE * abs(expected), floor, tolerance or 0)
        if tolerance is None and isinstance(expected, int):
            allowed = min(allowed, 0.25)  # never as far as the next whole number
        return abs(complex(actual) - expected) <= allowed * (1 + RELATIVE)
    except (OverflowError, ValueError):
        return _equal(expected, actual)


def first_difference(expected: Any, actual: Any) -> tuple[str, Any, Any] | None:
    """The path to where two plain containers or texts first differ, and what each has there."""
    path = ""
    for _ in range(20):
        if type(expected) is not type(actual):
            break
        if isinstance(expected, str | bytes) and max(len(expected), len(actual)) > 80:
            at = next((i for i, (a, b) in enumerate(zip(expected, actual, strict=False)) if a != b), None)
            start = max((min(len(expected), len(actual)) if at is None else at) - 20, 0)
            return f"{path}[{start}:]", expected[start : start + 60], actual[start : start + 60]
        if isinstance(expected, list | tuple):
            keys: Any = range(min(len(expected), len(actual)))
        elif isinstance(expected, Mapping):
            keys = (key for key in expected if type(key) in _SCALARS and key in actual)
        else:
            break
        differing = next(((k,) for k in keys if not same_value(expected[k], actual[k])), None)
        if differing is None:
            if isinstance(expected, list | tuple) and len(expected) != len(actual):
                end = min(len(expected), len(actual))
                return f"{path}[{end}:]", expected[end:], actual[end:]
            break
        path += f"[{differing[0]!r}]"
        expected, actual = expected[differing[0]], actual[differing[0]]
    return (path, expected, actual) if path else None


def normal_output(text: str) -> str:
    """Remove what a reader does not see: kinds of line end, trailing spaces and trailing blank lines."""
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    return "\n".join([line.rstrip(" \t") for line in lines]).rstrip("\n")


def without_colour(text: str) -> str:
    """Remove the escape codes that a terminal obeys and does not show."""
    return re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", text) if "\x1b" in text else text


def same_output(expected: str, actual: str) -> bool:
    return expected == actual or normal_output(expected) == normal_output(actual)
