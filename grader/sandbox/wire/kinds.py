"""Which types count as plain data, and which built-in type any other is made of."""

import builtins
from collections import OrderedDict, deque
from typing import Any

from grader.sandbox.wire.arrays import ARRAY_CONTAINERS, ARRAY_VALUES
from grader.sandbox.wire.shared import CONTAINERS
from grader.sandbox.wire.values import SINGLETONS, VALUES, type_name

ALL_CONTAINERS = CONTAINERS | ARRAY_CONTAINERS
ALL_VALUES = VALUES | ARRAY_VALUES
SCALARS = frozenset({type(None), bool, int, float, str})
LARGE = 1 << 64
FROZEN_BASES: dict[type, Any] = {
    int: int.__int__,
    float: float.__float__,
    complex: complex.__complex__,
    str: str.__str__,
    bytes: bytes.__bytes__,
    tuple: lambda value: tuple(tuple.__iter__(value)),
    frozenset: lambda value: frozenset(frozenset.__iter__(value)),
}
MUTABLE_BASES = (list, dict, set, bytearray, deque, OrderedDict)
BASES = frozenset({object, *FROZEN_BASES, *MUTABLE_BASES})
ERRORS = frozenset(k for k in vars(builtins).values() if isinstance(k, type) and issubclass(k, BaseException))
MARKERS = {"builtins.type", "builtins.NoneType", "builtins.bool", "inspect._empty", "typing.Any"}


def plain_name(kind: type) -> str | None:
    """The key under which the tables know this exact type."""
    name = type_name(kind)
    if name in ALL_CONTAINERS or name in ALL_VALUES or name in SINGLETONS:
        return name
    if name.startswith(("numpy.", "pandas.")):
        return next((n for n in map(type_name, kind.__mro__) if n in ARRAY_VALUES), None)
    return None


def is_plain_class(kind: type) -> bool:
    return kind in BASES or kind in ERRORS or type_name(kind) in MARKERS or plain_name(kind) is not None


def is_flat(values: Any) -> bool:
    """Whether JSON can take them as they are."""
    kinds = set(map(type, values))
    if int not in kinds or not kinds <= SCALARS:
        return kinds <= SCALARS
    whole = values if len(kinds) == 1 else [value for value in values if type(value) is int]
    return bool(min(whole) > -LARGE and max(whole) < LARGE)


def foundation(kind: type) -> Any:
    """The built-in type that instances of `kind` are made of."""
    return next(base for base in kind.__mro__ if base in BASES or base in ERRORS)
