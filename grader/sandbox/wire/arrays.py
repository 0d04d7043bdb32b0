"""NumPy and pandas values as plain parts. Either library is imported only when one of its values crosses."""

from contextlib import suppress
from importlib import import_module
from math import prod
from typing import Any

from grader.sandbox.wire import views
from grader.sandbox.wire.frames import MAX_BYTES, MAX_ITEMS, TooBig
from grader.sandbox.wire.shared import Container
from grader.sandbox.wire.values import NotPlain, ValueType


def _numpy() -> Any:
    return import_module("numpy")


def _pandas() -> Any:
    return import_module("pandas")


def _dtype_parts(dtype: Any) -> tuple[Any, ...]:
    if dtype.kind == "T":
        return ("T",)
    if dtype.names is None:
        return (dtype.str,)
    if dtype.hasobject or any(
        len(field) != 2 or not field[0] or type(field[1]) is not str for field in dtype.descr
    ):
        raise NotPlain
    return tuple(dtype.descr)


def _dtype(*parts: Any) -> Any:
    return _numpy().dtype(parts[0] if type(parts[0]) is str else [(str(n), str(t)) for n, t in parts])


def _array_contents(array: Any) -> list[Any]:
    views.notice(array)
    return [
        array.shape,
        tuple(array.flat) if array.dtype.hasobject else array.tobytes(),
        array.flags.writeable,
    ]


def _make_array(dtype_parts: tuple[Any, ...], shape: tuple[int, ...], *layout: Any) -> Any:
    dtype = _dtype(*dtype_parts)
    if prod(max(int(side), 1) for side in shape[:64]) * max(dtype.itemsize, 1) > MAX_BYTES:
        raise TooBig
    if dtype.hasobject and prod(shape) > MAX_ITEMS:
        raise TooBig
    return views.make(dtype, shape, *layout) if layout else _numpy().zeros(shape, dtype)


def _refill_array(array: Any, contents: list[Any]) -> None:
    shape, data, is_writeable = contents
    if array.size != prod(shape):
        _make_array(_dtype_parts(array.dtype), shape)  # for its limits
        views.resize(array, shape)
    elif array.shape != shape:
        array.shape = shape
    with suppress(ValueError):  # a view of memory that cannot be written changes with what it shows
        array.flags.writeable = True
    if array.flags.writeable:
        if array.dtype.hasobject:
            array[...] = _numpy().fromiter(data, object, array.size).reshape(shape)
        elif array.size and array.dtype.itemsize:
            array[...] = _numpy().frombuffer(data, array.dtype).reshape(shape)
    if not is_writeable:
        array.flags.writeable = False


def _pack_array(array: Any) -> tuple[Any, ...]:
    return (_dtype_parts(array.dtype), *_array_contents(array)[:2])


def _unpack_array(dtype_parts: tuple[Any, ...], shape: tuple[int, ...], data: Any) -> Any:
    array = _make_array(dtype_parts, shape)
    _refill_array(array, [shape, data, True])
    return array


def _viewed_as(name: str) -> Container:
    """A subclass of the array that holds nothing more."""

    def make(dtype_parts: tuple[Any, ...], shape: tuple[int, ...]) -> Any:
        return _make_array(dtype_parts, shape).view(getattr(_numpy(), name))

    return Container(make, _array_contents, _refill_array, _array_shell, _same)


def _array_shell(array: Any) -> tuple[Any, ...]:
    return _dtype_parts(array.dtype), array.shape


def _pack_column(column: Any) -> tuple[Any, ...]:
    """The values of a Series, an Index or an extension array."""
    dtype = column.dtype
    if isinstance(dtype, _numpy().dtype):
        return ("numpy", *_pack_array(column.to_numpy()))
    if dtype.name == "category":
        codes = _pandas().Categorical(column).codes
        return ("category", _pack_array(codes), _pack_index(dtype.categories), dtype.ordered)
    return ("extension", str(dtype), tuple(column.tolist()))


def _unpack_column(form: str, *parts: Any) -> Any:
    if form == "numpy":
        return _unpack_array(*parts)
    if form == "category":
        codes, categories, ordered = parts
        return _pandas().Categorical.from_codes(_unpack_array(*codes), _unpack_index(*categories), ordered)
    return _pandas().array(list(parts[1]), dtype=str(parts[0]))


def _pack_index(index: Any) -> tuple[Any, ...]:
    if isinstance(index, _pandas().RangeIndex):
        return ("range", index.name, index.start, index.stop, index.step)
    if isinstance(index, _pandas().MultiIndex):
        levels = (_pack_index(index.get_level_values(level)) for level in range(index.nlevels))
        return ("multi", tuple(index.names), *levels)
    frequency = (
        index.freqstr if isinstance(index, _pandas().DatetimeIndex | _pandas().TimedeltaIndex) else None
    )
    return ("flat", index.name, _pack_column(index), frequency)


def _unpack_index(form: str, name: Any, *parts: Any) -> Any:
    pandas = _pandas()
    if form == "range":
        if len(range(*parts)) > MAX_BYTES:
            raise TooBig
        return pandas.RangeIndex(*parts, name=name)
    if form == "multi":
        return pandas.MultiIndex.from_arrays([_unpack_index(*level) for level in parts], names=list(name))
    values = _unpack_column(*parts[0])
    index = pandas.Index(values, dtype=values.dtype, name=name, tupleize_cols=False)
    return type(index)(index, freq=parts[1]) if parts[1] else index


def _series(packed: tuple[Any, ...]) -> Any:
    values = _unpack_column(*packed)
    return _pandas().Series(values, dtype=values.dtype)


def _refill_series(series: Any, contents: list[Any]) -> None:
    name, index, values, attrs = contents
    series.__init__(_series(values).set_axis(_unpack_index(*index)))
    series.name, series.attrs = name, dict(attrs)


def _frame_contents(frame: Any) -> list[Any]:
    return [
        _pack_index(frame.index),
        _pack_index(frame.columns),
        tuple(frame.attrs.items()),
        *(_pack_column(c) for _, c in frame.items()),
    ]


def _refill_frame(frame: Any, contents: list[Any]) -> None:
    index, labels = _unpack_index(*contents[0]), _unpack_index(*contents[1])
    columns = dict(enumerate(map(_series, contents[3:])))
    if any(len(column) != len(index) for column in columns.values()):
        raise ValueError("columns of unequal length")
    new = _pandas().DataFrame(columns, index=range(len(index)))
    new.index, new.columns = index, labels
    frame.__init__(new)
    frame.attrs = dict(contents[2])


def _same(old: list[Any], new: list[Any]) -> bool:
    try:
        return old == new
    except (TypeError, ValueError):  # an array, or pandas' NA, inside an object column has no truth value
        return False


def _pack_sparse(matrix: Any) -> tuple[Any, ...]:
    cells = matrix.tocoo()
    return (type(matrix).__name__, matrix.shape, *map(_pack_array, (cells.data, *cells.coords)))


def _unpack_sparse(name: str, shape: tuple[int, ...], *arrays: Any) -> Any:
    if max(shape) > MAX_ITEMS:
        raise TooBig
    form, kind = name.split("_")
    data, *coordinates = (_unpack_array(*array) for array in arrays)
    make = getattr(import_module("scipy.sparse"), {"matrix": "coo_matrix", "array": "coo_array"}[kind])
    return make((data, tuple(coordinates)), shape=shape).asformat(form)  # which checks the coordinates


_SPARSE = ValueType(_pack_sparse, _unpack_sparse)

ARRAY_CONTAINERS = {
    "numpy.ndarray": Container(
        _make_array,
        _array_contents,
        _refill_array,
        _array_shell,
        _same,
        views.owner,
        views.layout,
    ),
    "numpy.matrix": _viewed_as("matrix"),
    "numpy.recarray": _viewed_as("recarray"),
    "pandas.Series": Container(
        lambda: _pandas().Series(dtype=object),
        lambda series: [
            series.name,
            _pack_index(series.index),
            _pack_column(series),
            (*series.attrs.items(),),
        ],
        _refill_series,
        same=_same,
    ),
    "pandas.DataFrame": Container(lambda: _pandas().DataFrame(), _frame_contents, _refill_frame, same=_same),
}

ARRAY_VALUES = {
    "numpy.generic": ValueType(
        lambda scalar: _pack_array(_numpy().asarray(scalar)), lambda *parts: _unpack_array(*parts)[()]
    ),
    "numpy.dtype": ValueType(_dtype_parts, _dtype),
    "pandas.Index": ValueType(_pack_index, _unpack_index),
    "pandas.ExtensionArray": ValueType(_pack_column, _unpack_column),
    "pandas.CategoricalDtype": ValueType(
        lambda dtype: (dtype.categories, dtype.ordered), lambda *parts: _pandas().CategoricalDtype(*parts)
    ),
    **{
        f"scipy.{form}_{kind}": _SPARSE
        for form in ("csr", "csc", "coo", "lil")
        for kind in ("matrix", "array")
    },
    "pandas.ExtensionDtype": ValueType(
        lambda dtype: (str(dtype),), lambda name: _pandas().api.types.pandas_dtype(str(name))
    ),
    "pandas.Timestamp": ValueType(
        lambda time: (time.to_datetime64(), None if time.tz is None else time.to_pydatetime(warn=False)),
        lambda utc, local: (
            _pandas().Timestamp(utc)
            if local is None
            else _pandas().Timestamp(utc).tz_localize("UTC").tz_convert(local.tzinfo)
        ),
    ),
    "pandas.Timedelta": ValueType(
        lambda span: (span.to_timedelta64(),), lambda span: _pandas().Timedelta(span)
    ),
    "pandas.Period": ValueType(
        lambda period: (period.ordinal, period.freqstr),
        lambda ordinal, frequency: _pandas().Period(ordinal=ordinal, freq=frequency),
    ),
    "pandas.Interval": ValueType(
        lambda interval: (interval.left, interval.right, interval.closed),
        lambda *parts: _pandas().Interval(*parts),
    ),
}
"""Each of these stands for the library's own subclasses too."""
