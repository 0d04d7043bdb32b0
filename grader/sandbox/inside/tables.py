"""Tells pandas' and NumPy's tables from other values, without importing either library."""

from collections.abc import Iterable
from contextlib import suppress
from types import FrameType
from typing import Any

_KINDS = {("pandas", "DataFrame"), ("pandas", "Series"), ("pandas", "Index"), ("numpy", "ndarray")}
_MOST_LABELS = 300


def library_of(value: Any) -> str:
    return str(type(value).__module__).partition(".")[0]


def kind_of(value: Any) -> str:
    """`DataFrame`, `Series`, `Index` or `ndarray`; empty for any other value."""
    names = ((str(kind.__module__).partition(".")[0], kind.__name__) for kind in type(value).__mro__)
    return next((name[1] for name in names if name in _KINDS), "")


def outline(value: Any) -> str:
    """One line for a table whose own repr takes many. Empty for any other value."""
    match kind_of(value):
        case "DataFrame":
            return f"<DataFrame of {_count(value.shape[0], 'row')} and {_count(value.shape[1], 'column')}>"
        case "Series":
            return f"<Series of {_count(len(value), 'value')}>"
        case "ndarray":
            text = " ".join(repr(value).split()) if value.size <= 12 else ""
            return text if 0 < len(text) <= 60 else f"<array of shape {value.shape}>"
    return ""


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def searched(error: BaseException, frames: Iterable[FrameType]) -> dict[str, Any] | None:
    """The table in which pandas did not find something. `frames` lie beyond the student's last one."""
    inside = [f for f in frames if str(f.f_globals.get("__name__")).startswith("pandas.")]
    if any(frame.f_code.co_name == "get_group" for frame in inside):  # which looks among groups
        return None
    owners = [frame.f_locals.get("self") for frame in inside]
    if isinstance(error, AttributeError):
        owners = [error.obj]
    # `.loc` and a grouping each keep their table as `obj`.
    for owner in list(owners):
        with suppress(AttributeError):
            owners += [] if kind_of(owner) else [object.__getattribute__(owner, "obj")]
    innermost = {kind_of(owner): owner for owner in owners}
    table, axis = innermost.get("DataFrame", innermost.get("Series")), innermost.get("Index")
    if table is None:
        return None
    columns = table.columns if kind_of(table) == "DataFrame" else None
    if axis is not None and axis is not table.index and axis is not columns:
        return None
    return {
        "type": kind_of(table),
        "shape": table.shape,
        "among": "rows" if columns is None or (axis is table.index and axis is not columns) else "columns",
        "columns": [] if columns is None else _labels(columns),
        "rows": _labels(table.index),
    }


def _labels(axis: Any) -> list[str]:
    return [repr(label)[:80] for label in axis[:_MOST_LABELS].tolist()]
