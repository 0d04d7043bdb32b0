"""Which types count as plain data, and which built-in type any other is made of."""

import builtins
import gc
from collections import OrderedDict, deque
from collections.abc import Iterable, Iterator
from typing import Any

from grader.sandbox.wire.arrays import ARRAY_CONTAINERS, ARRAY_VALUES
from grader.sandbox.wire.handles import is_handle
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
MARKERS = {
    "builtins.type",
    "builtins.NoneType",
    "builtins.bool",
    "inspect._empty",
    "typing.Any",
    "sqlite3.Row",
}
"""Other classes that both sides have, and that can do no harm."""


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


def parts_of(value: Any) -> Iterable[Any]:
    """What plain data holds directly. It asks nothing of the other side."""
    kind = type(value)
    if kind in SCALARS or issubclass(kind, type):
        return ()
    if issubclass(kind, BaseException):
        return BaseException.args.__get__(value)  # type: ignore[attr-defined,no-any-return]
    if is_handle(value):
        base = foundation(kind)
        if issubclass(base, dict):
            return [*dict.keys(value), *dict.values(value)]
        return base.__iter__(value) if base in (tuple, frozenset, list, set, deque) else ()
    name = plain_name(kind) or ""
    if name.startswith("numpy."):
        return value.flat if hasattr(value, "flat") and value.dtype.hasobject else ()
    if name.startswith("pandas.") and hasattr(value, "to_numpy"):
        labels = [*getattr(value, "axes", ()), *getattr(value, "names", ()), getattr(value, "_name", None)]
        return [value.to_numpy(), *labels]
    if kind is dict:
        return [*value, *value.values()]
    return gc.get_referents(value) if name or kind in (tuple, frozenset) else ()


def contents_of(value: Any) -> Iterator[Any]:
    """All that a value holds, at any depth. Of scalars, each container gives one of each type."""
    pending, seen = [value], {id(value)}
    for container in pending:
        parts = list(parts_of(container))
        for part in {type(part) if type(part) in SCALARS else id(part): part for part in parts}.values():
            if id(part) not in seen:
                seen.add(id(part))
                pending.append(part)
                yield part


def foundation(kind: type) -> Any:
    """The built-in type that instances of `kind` are made of."""
    return next(base for base in kind.__mro__ if base in BASES or base in ERRORS)
