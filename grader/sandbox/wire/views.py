"""NumPy views. An array that shares memory with one that both sides hold does so on the other side too."""

from contextlib import suppress
from importlib import import_module
from math import prod
from typing import Any
from weakref import WeakValueDictionary

from grader.sandbox.wire.shared import Ledger

_MOST_OWNER_BYTES = 1 << 20
_MOST_SEARCHED = 10_000
_views: WeakValueDictionary[int, Any] = WeakValueDictionary()
_resized: WeakValueDictionary[int, Any] = WeakValueDictionary()


def owner(array: Any) -> Any:
    """The array that holds this one's memory, which may be itself."""
    found = array
    while (array := getattr(array, "base", None)) is not None:
        found = array if type(array) is type(found) else found
    return found


def layout(array: Any, ledger: Ledger, is_trusted: bool) -> tuple[Any, ...]:
    """The arguments of `make`, after the type and the shape."""
    entry, base = ledger.by_memory.get(id(memory := owner(array))), None
    if entry is not None and memory is not array:
        base = entry.value
    elif not is_trusted and memory is not array and memory.nbytes <= _MOST_OWNER_BYTES:
        base = memory  # a check's own is never sent along, since the rest of it may be the answers
    place = () if base is None else (base, base.strides, _address(array) - _address(base))
    return array.strides, array.base is not None, *place


def make(dtype: Any, shape: Any, strides: Any, is_view: bool, base: Any = None, *place: Any) -> Any:
    """An array laid out as the original is, which decides whether `reshape` or `ravel` makes a copy."""
    numpy = import_module("numpy")
    with suppress(TypeError, ValueError):  # where it cannot share memory, it is still kept in step
        if type(base) is numpy.ndarray and base.strides == place[0]:
            return _view_of(base, dtype, shape, strides, place[1])
    array = numpy.zeros(shape, dtype, "F" if list(strides) < sorted(strides, reverse=True) else "C")
    low, high = _span(shape, strides, dtype.itemsize)
    if array.strides != strides and array.size and high - low <= 4096 + 4 * array.nbytes:
        with suppress(TypeError, ValueError, ZeroDivisionError):
            return _view_of(
                numpy.zeros(-((low - high) // dtype.itemsize), dtype), dtype, shape, strides, -low
            )
    return array.view() if is_view else array


def _view_of(base: Any, dtype: Any, shape: Any, strides: Any, offset: int) -> Any:
    """The numbers may be the student's, so the view is made to show nothing that `base` does not."""
    numpy = import_module("numpy")
    if base.flags.forc and not (base.dtype.hasobject or dtype.hasobject):
        low, high = _span(shape, strides, dtype.itemsize)
        if not 0 <= offset + low <= offset + high <= base.nbytes:
            raise ValueError("the view is out of bounds")
        return numpy.ndarray(shape, dtype, base, offset, strides)
    if dtype != base.dtype or not 0 < prod(shape) <= base.size <= _MOST_SEARCHED:
        raise ValueError("the view is not searched for")
    shown = _offsets(base.shape, base.strides)
    if not numpy.isin(offset + _offsets(shape, strides), shown).all():
        raise ValueError("the view shows more than its base")
    first = base[(*(slice(at, at + 1) for at in numpy.argwhere(shown == offset)[0]), ...)]
    return numpy.lib.stride_tricks.as_strided(first, shape, strides)


def _span(shape: Any, strides: Any, itemsize: int) -> tuple[int, int]:
    """The bytes that an array takes up, counted from its first item."""
    reaches = [max(side - 1, 0) * stride for side, stride in zip(shape, strides, strict=True)]
    return sum(reach for reach in reaches if reach < 0), sum(
        reach for reach in reaches if reach > 0
    ) + itemsize


def _offsets(shape: Any, strides: Any) -> Any:
    numpy = import_module("numpy")
    return numpy.tensordot(numpy.array(strides, "int64"), numpy.indices(shape), 1)


def _address(array: Any) -> int:
    return int(array.__array_interface__["data"][0])


def notice(array: Any) -> None:
    """Resizing an array frees its memory, so none of its views may be read or written afterwards."""
    if array.base is not None:
        _views[id(array)] = array
        memory = owner(array)
        start, (low, high) = (
            _address(array) - _address(memory),
            _span(array.shape, array.strides, array.itemsize),
        )
        if id(memory) in _resized and array.size and not 0 <= start + low <= start + high <= memory.nbytes:
            raise ValueError("this is a view of an array that has been resized")


def resize(array: Any, shape: Any) -> None:
    if any(owner(view) is array for view in _views.values()):
        raise ValueError("an array with views cannot be resized")
    array.resize(shape, refcheck=False)
    _resized[id(array)] = array
