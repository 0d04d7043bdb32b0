"""The plain data that an object stands for. `grader.sandbox.plain_forms` compares it with a check's value."""

from collections.abc import Callable, Iterator, Set
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any

from grader.sandbox.wire.kinds import ALL_CONTAINERS, ALL_VALUES, plain_name

_MOST_ITEMS = 100_000


def of(value: Any, must_be_equal: bool) -> tuple[Any, ...]:
    """Each form that the object can take. For `==`, only those that it says that it equals."""
    forms = []
    for convert in _conversions(value, must_be_equal):
        with suppress(Exception):
            form = convert(value)
            if not must_be_equal or type(form).__module__.startswith(("numpy", "pandas")) or value == form:
                forms.append(form)
    return tuple(forms)


def _conversions(value: Any, must_be_equal: bool) -> Iterator[Callable[[Any], Any]]:
    kind = type(value)
    if name := next(filter(None, map(plain_name, kind.__mro__)), None):
        yield partial(_as_its_base, name)
    elif hasattr(kind, "keys") and hasattr(kind, "__getitem__"):
        yield dict
    elif isinstance(value, Set):
        yield set
    elif (hasattr(kind, "__iter__") or hasattr(kind, "__getitem__")) and not hasattr(kind, "__next__"):
        yield from (partial(_items, container) for container in (list, tuple, set))
    else:
        yield from (float, int) if hasattr(kind, "__float__") else (int,)
    if must_be_equal and any("__str__" in vars(base) for base in kind.__mro__[:-1]):
        yield str


def _items(container: type, value: Any) -> Any:
    return container(value if hasattr(value, "__len__") else islice(value, _MOST_ITEMS))


def _as_its_base(name: str, value: Any) -> Any:
    if name in ALL_VALUES:
        return ALL_VALUES[name].build(*ALL_VALUES[name].parts(value))
    container = ALL_CONTAINERS[name]
    copy = container.make(*container.shell(value))
    container.refill(copy, container.contents(value))
    return copy
