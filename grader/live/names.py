"""Keeps a notebook's names, and the data behind them, as they were before a check.

The checks run on the real objects, since a copy is not the object that a default argument or a class holds.
What they can reach is noted first, and put back in place afterwards.
"""

import random
import re
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from types import CodeType, FunctionType, MemberDescriptorType, MethodType
from typing import Any

from grader.sandbox.inside.tables import kind_of

Undo = Callable[[], object]


@contextmanager
def restored(names: dict[str, Any], checks: str) -> Iterator[None]:
    """Restore `names` afterwards. Only data that the source text `checks` can reach is saved."""
    undoing: list[Undo] = [partial(_refill, names, dict(names))]
    generators = [random._inst, *(m.mtrand._rand for m in [sys.modules.get("numpy.random")] if m)]
    reached = [*generators, *(names.get(word) for word in set(re.findall(r"\w+", checks)))]
    seen = {id(names)}
    for value in reached:
        if type(value) not in (int, float, str, bool, type(None)) and id(value) not in seen:
            seen.add(id(value))
            with suppress(Exception):  # an object of the student's may refuse anything
                reached += _note(value, names, undoing.append)
    try:
        yield
    finally:
        for undo in reversed(undoing):
            with suppress(Exception):
                undo()


def _note(value: Any, names: dict[str, Any], later: Callable[[Undo], None]) -> Iterable[Any]:
    """Pass `later` a function that restores this value, and return the values inside it."""
    kind, held = type(value), list[Any]()
    if kind_of(value) == "ndarray":
        later(partial(value.__setitem__, ..., value.copy()))
    elif kind_of(value) in ("DataFrame", "Series"):
        # A copy lacks the student's own attributes, and its flags point back to the copy.
        later(partial(_refill, vars(value), vars(value) | vars(value.copy()) | {"_flags": value.flags}))
    elif isinstance(value, random.Random):
        later(partial(value.setstate, value.getstate()))
    elif kind.__module__.startswith("numpy.random"):
        if kind.__name__ == "RandomState":
            later(partial(value.set_state, value.get_state()))
        else:
            later(partial(setattr, value.bit_generator, "state", value.bit_generator.state))
    elif isinstance(value, FunctionType):
        return _reach_of(value, names, later)
    elif isinstance(value, MethodType | staticmethod | classmethod):
        return [value.__func__, getattr(value, "__self__", None)]
    elif isinstance(value, type):
        if value.__module__ == "__main__":
            for name in (name for name in vars(value) if name[:2] != "__"):
                later(partial(setattr, value, name, vars(value)[name]))
            return [*vars(value).values(), *value.__bases__]
    elif isinstance(value, dict | list | set | deque | bytearray):
        if isinstance(value, dict):
            later(partial(_reorder, value, list(value)))
        later(partial(_refill, value, contents := dict(value) if isinstance(value, dict) else list(value)))
        held += contents.values() if isinstance(contents, dict) else contents
    elif isinstance(value, tuple | frozenset):
        held += value
    # The student's own objects, models, and functions that a library has wrapped.
    if (
        kind.__module__ == "__main__"
        or hasattr(kind, "fit")
        or "__wrapped__" in getattr(value, "__dict__", ())
    ):
        held += [kind, getattr(value, "__dict__", None)]
        for slot in (each for base in kind.__mro__ for each in vars(base).values()):
            if isinstance(slot, MemberDescriptorType):
                with suppress(AttributeError):  # it has no value yet
                    held.append(slot.__get__(value))
                    later(partial(slot.__set__, value, held[-1]))
    return held


def _reach_of(function: FunctionType, names: dict[str, Any], later: Callable[[Undo], None]) -> list[Any]:
    if function.__globals__ is not names:
        return [vars(function).get("__wrapped__")]
    held = [function.__defaults__, function.__kwdefaults__, vars(function)]
    for cell in function.__closure__ or ():
        later(partial(setattr, cell, "cell_contents", cell.cell_contents))
        held.append(cell.cell_contents)
    codes = [function.__code__]
    for code in codes:
        codes += (constant for constant in code.co_consts if isinstance(constant, CodeType))
        held += map(names.get, code.co_names)
    return held


def _reorder(mapping: dict[Any, Any], keys: list[Any]) -> None:
    for key in keys if list(mapping) != keys else ():
        mapping[key] = mapping.pop(key)


def _refill(container: Any, contents: Any) -> None:
    if isinstance(container, dict):  # never empty on the way, since other threads may read the names
        for key in container.keys() - contents.keys():
            del container[key]
        for key, value in contents.items():
            container[key] = value
    else:
        container.clear()
        (container.update if isinstance(container, set) else container.extend)(contents)
