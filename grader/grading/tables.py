"""Finds how a DataFrame, a Series or an array differs from the expected one.

A check may allow for rounding, or for another order. So each difference is tried alone on the check's own
comparison, and is named only if that rejects it.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib import import_module
from typing import Any

from grader.sandbox.inside.tables import kind_of
from grader.sandbox.wire.handles import is_handle

Difference = tuple[str, dict[str, Any]]
"""The name of a problem, and the facts that its wording needs."""
Trial = tuple[Difference, Any]
"""A difference, and the expected table with that alone changed. None where no check could accept it."""

_MOST_CELLS = 200_000
_MOST_TRIALS = 60


def difference(expected: Any, actual: Any, accepts: Callable[[Any], bool]) -> Difference | None:
    """`accepts` says whether the check would take a value for the expected one."""
    wanted, got = kind_of(expected), kind_of(actual)
    if not (wanted or got):
        return None
    if max(getattr(table, "size", 0) for table in filter(is_table, (expected, actual))) > _MOST_CELLS:
        return None
    if wanted == got and got in ("DataFrame", "Series"):
        trials = _of_labelled(expected, actual)
    elif {wanted, got} != {"DataFrame", "Series"} and (arrays := _as_arrays(expected, actual, accepts)):
        trials = ((found, _like(actual, changed)) for found, changed in _of_arrays(*arrays))
    else:
        return "kind", {"wanted": wanted or type(expected).__name__, "got": got or type(actual).__name__}
    for (found, changed), _ in zip(trials, range(_MOST_TRIALS), strict=False):
        if changed is None or not accepts(changed):
            return found
    return None


def is_table(value: Any) -> bool:
    return bool(kind_of(value)) and not is_handle(value)


def contents(table: Any) -> Iterator[Any]:
    """A table's shape, labels and values, as short pieces of plain data."""
    yield table.shape
    for array in (*getattr(table, "axes", ()), table):
        values = import_module("numpy").asarray(array).ravel()[:_MOST_CELLS].tolist()
        yield from (values[start : start + 100] for start in range(0, len(values), 100))


def _as_arrays(expected: Any, actual: Any, accepts: Callable[[Any], bool]) -> tuple[Any, Any] | None:
    """Both as arrays, if the check cares only for the values. It may let one number stand for them all."""
    numpy = import_module("numpy")
    if not (kind_of(actual) or type(actual) in (list, tuple)) or expected is None:
        return None
    wanted, got = numpy.asarray(expected), numpy.asarray(actual)
    with suppress(ValueError):
        if accepts(_like(actual, spread := numpy.broadcast_to(wanted, got.shape))):
            return spread, got
    return (wanted, got) if wanted.ndim and wanted.shape != got.shape else None


def _like(actual: Any, array: Any) -> Any:
    """The values of an array, in the form that `actual` has."""
    kind = kind_of(actual)
    if array is None or kind == "ndarray":
        return array
    return type(actual)(array, *actual.axes) if kind in ("DataFrame", "Series") else array.tolist()


def _of_arrays(expected: Any, actual: Any) -> Iterator[Trial]:
    if expected.shape != actual.shape:
        yield ("shape", {"wanted": str(expected.shape), "got": str(actual.shape)}), None
        return
    if expected.shape[1:] == (2,) and not len(_unequal(expected, actual[:, ::-1])):
        yield ("swapped", {}), actual
    for position, count in _suspects(expected, actual):
        changed = expected.astype(import_module("numpy").result_type(expected, actual))
        changed.flat[position] = actual.flat[position]
        place = import_module("numpy").unravel_index(position, expected.shape)
        facts = _values(expected.flat[position], actual.flat[position], count)
        yield ("value", {**facts, "position": str(list(map(int, place)))}), changed


def _of_labelled(expected: Any, actual: Any) -> Iterator[Trial]:
    is_series = kind_of(expected) == "Series"
    wanted, got = (table.to_frame(0) if is_series else table for table in (expected, actual))

    def like(frame: Any) -> Any:
        return frame[0].rename(expected.name) if is_series else frame

    ours, theirs = (Counter(map(repr, frame.columns.tolist())) for frame in (wanted, got))
    if ours != theirs:
        lacking, extra = list(ours - theirs)[:6], list(theirs - ours)[:6]
        in_index = [name for name in map(repr, got.index.names) if name in lacking]
        yield ("columns", {"lacking": lacking, "extra": extra, "in_index": in_index}), actual
        return
    if len(wanted) != len(got):
        has_gaps = bool(got.isna().any(axis=None) and not wanted.isna().any(axis=None))
        yield ("rows", {"wanted": len(wanted), "got": len(got), "gaps": has_gaps}), None
    if not wanted.columns.equals(got.columns):
        yield ("column_order", {"wanted": list(ours)[:12]}), wanted[got.columns]
        got = got[wanted.columns]
    rows = [list(map(repr, frame.to_numpy(dtype=object).tolist())) for frame in (wanted, got)]
    labels = [list(map(repr, frame.index.tolist())) for frame in (wanted, got)]
    is_relabelled = rows[0] == rows[1] or sorted(labels[0]) != sorted(labels[1]) or labels[0] == labels[1]
    if rows[0] != rows[1] and sorted(rows[0]) == sorted(rows[1]):
        # Under labels that mean something, the same values in another order are wrong values.
        is_numbered = got.index.dtype.kind in "iu" and got.index.name is None
        pairs = [sorted(zip(*side, strict=True)) for side in zip(labels, rows, strict=True)]
        if is_numbered or pairs[0] == pairs[1]:
            yield ("row_order", {"reversed": rows[0] == rows[1][::-1]}), like(got)
            return
    if not is_relabelled and got.index.is_unique:
        yield ("row_order", {"reversed": labels[0] == labels[1][::-1]}), like(wanted.loc[got.index])
        got = got.loc[wanted.index]
    elif labels[0] != labels[1]:
        facts = {"wanted": labels[0][:5], "got": labels[1][:5], "more": len(wanted) > 5}
        if labels[0][:5] == labels[1][:5]:
            start = next(n for n, pair in enumerate(zip(*labels, strict=True)) if pair[0] != pair[1])
            facts = {"wanted": labels[0][start], "got": labels[1][start], "position": start}
        yield ("index", facts), like(wanted.set_axis(got.index))
    for number, name in enumerate(wanted.columns.tolist()):
        column = {"column": None if is_series else repr(name)}
        old, new = wanted.iloc[:, number], got.iloc[:, number]
        for position, count in _suspects(old.to_numpy(), new.to_numpy()):
            if (old.dtype.kind in "iuf") != (new.dtype.kind in "iuf"):
                break
            changed = wanted.copy()
            if old.dtype.kind in "iu" and new.dtype.kind == "f":
                changed.isetitem(number, old.astype(float))
            changed.iloc[position, number] = new.iloc[position]
            facts = _values(old.iloc[position], new.iloc[position], count)
            yield ("value", {**facts, **column, "row": labels[0][position]}), like(changed)
        if old.dtype != new.dtype:
            changed = wanted.copy()
            changed.isetitem(number, new.array)
            yield ("dtype", {"wanted": str(old.dtype), "got": str(new.dtype), **column}), like(changed)
    if is_series and expected.name != actual.name:
        yield (
            ("name", {"wanted": repr(expected.name), "got": repr(actual.name)}),
            expected.rename(actual.name),
        )
    if wanted.index.names != got.index.names and wanted.index.nlevels == got.index.nlevels == 1:
        facts = {"wanted": repr(wanted.index.name), "got": repr(got.index.name), "of_index": True}
        yield ("name", facts), expected.rename_axis(got.index.name)


def _unequal(expected: Any, actual: Any) -> Any:
    """The flat positions of the values that differ. Two missing values are alike."""
    numpy = import_module("numpy")
    if expected.dtype.kind in "iufb" and actual.dtype.kind in "iufb":
        return numpy.flatnonzero((expected != actual) & ~(numpy.isnan(expected) & numpy.isnan(actual)))
    pairs = zip(expected.ravel().tolist(), actual.ravel().tolist(), strict=True)
    return numpy.flatnonzero([repr(one) != repr(other) for one, other in pairs])


def _suspects(expected: Any, actual: Any) -> Iterator[tuple[int, int]]:
    """The first value that differs, and the one that differs most, each with the number that differ."""
    positions = _unequal(expected, actual)
    if len(positions):
        yield int(positions[0]), len(positions)
    if len(positions) > 1 and expected.dtype.kind in "iuf" and actual.dtype.kind in "iuf":
        gaps = abs(expected.ravel()[positions].astype(float) - actual.ravel()[positions])
        yield int(positions[gaps.argmax()]), len(positions)


def _values(wanted: Any, got: Any, count: int) -> dict[str, Any]:
    texts = [(repr(str(v)) if isinstance(v, str) else str(v))[:60] for v in (wanted, got)]
    return {"wanted": texts[0], "got": texts[1], "alone": count == 1}
