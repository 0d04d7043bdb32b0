"""The plain data that an object stands for. `grader.sandbox.plain_forms` compares it with a check's value."""

import gc
from collections.abc import Callable, Iterator, Set
from contextlib import redirect_stderr, redirect_stdout, suppress
from functools import partial
from io import StringIO
from itertools import islice
from types import FunctionType, ModuleType
from typing import Any

from grader.sandbox.wire.handles import is_handle
from grader.sandbox.wire.kinds import ALL_CONTAINERS, ALL_VALUES, SCALARS, plain_name

_MOST_ITEMS = 100_000
_MOST_PARTS = 200
# A residue equals many numbers, but never two neighbours.
_NONSENSE = (["nothing honest equals this text"], [7**21, 7**21 + 1])


def of(value: Any, must_be_equal: bool) -> tuple[Any, ...]:
    """Each form that the object can take. For `==`, only those that it says that it equals."""
    forms = []
    for convert in _conversions(value, must_be_equal):
        with suppress(Exception):
            form = convert(value)
            if not must_be_equal or type(form).__module__.startswith(("numpy", "pandas")) or value == form:
                forms.append(form)
    return tuple(forms)


def equals_nonsense(value: Any, *exempt: str) -> bool:
    """Whether the object, or one of the first that it is made of, says that it equals nonsense.

    The classes with the `exempt` names are not asked.
    """
    parts, seen = [value], {id(value)}
    for part in islice(parts, _MOST_PARTS):
        if is_handle(part):
            continue
        is_asked = plain_name(type(part)) is None and type(part).__name__ not in exempt
        if is_asked and any(all(_says_equal(part, each) for each in group) for group in _NONSENSE):
            return True
        for inner in gc.get_referents(part)[:_MOST_PARTS]:
            is_code = issubclass(type(inner), type | FunctionType | ModuleType)
            if not (is_code or type(inner) in SCALARS or id(inner) in seen):
                seen.add(id(inner))
                parts.append(inner)
    return False


def _says_equal(value: Any, nonsense: object) -> bool:
    with suppress(Exception, SystemExit), redirect_stdout(StringIO()), redirect_stderr(StringIO()):
        return (value == nonsense) is True
    return False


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
