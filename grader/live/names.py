"""Keeps a notebook's names, and the data behind them, as they were before a check."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from types import CodeType
from typing import Any

from grader.sandbox.inside.tables import library_of


@contextmanager
def restored(names: dict[str, Any], checks: str) -> Iterator[None]:
    """Inside, the data that the text `checks` can reach is a copy. Afterwards every name is as it was."""
    before = dict(names)
    generators = [
        (getattr(module, put), getattr(module, get)())
        for name, get, put in (("random", "getstate", "setstate"), ("numpy.random", "get_state", "set_state"))
        if (module := sys.modules.get(name))
    ]
    copies: dict[int, Any] = {}
    try:
        for name in _reached(names, checks):
            if _is_data(names[name]):
                with suppress(Exception):  # what holds a file or a connection cannot be copied
                    names[name] = deepcopy(names[name], copies)
        yield
    finally:
        for name in names.keys() - before.keys():
            del names[name]
        names.update(before)
        for put, state in generators:
            put(state)


def _reached(names: dict[str, Any], text: str) -> list[str]:
    found = [word for word in dict.fromkeys(re.findall(r"\w+", text)) if word in names]
    for name in found:
        value = names[name]
        kind = value if isinstance(value, type) else type(value)
        members = [m for base in kind.__mro__ if base.__module__ == "__main__" for m in vars(base).values()]
        codes = [getattr(each, "__code__", None) for each in (value, *members) if callable(each)]
        for code in codes:
            if isinstance(code, CodeType):
                codes += code.co_consts
                found += (word for word in code.co_names if word in names and word not in found)
    return found


def _is_data(value: Any) -> bool:
    kind = type(value)
    is_table = library_of(value) in ("numpy", "pandas") and hasattr(kind, "shape")
    is_own = kind.__module__ == "__main__" and not callable(value)
    return is_table or is_own or kind.__module__ == "collections" or kind in (list, dict, set, bytearray)
