"""Tells whether checks can carry anything over from one submission to the next.

Forking the checks' process for each submission costs more than most checks do. It can be spared where
the checks are plain functions over plain data, and that data is afterwards as it was before.
"""

import gc
import marshal
import math
from collections.abc import Callable, Iterable
from opcode import opmap
from types import CodeType, FunctionType, ModuleType
from typing import Any

import pytest

_HARMLESS = (math, pytest, pytest.approx, pytest.raises)
_OUR_FIXTURES = {"student", "reference", "variables"}
_STATEFUL_STEPS = {opmap[name] for name in ("STORE_GLOBAL", "DELETE_GLOBAL", "STORE_ATTR", "IMPORT_NAME")}
_STATEFUL_NAMES = {
    "setattr",
    "globals",
    "vars",
    "exec",
    "eval",
    "__import__",
    "__dict__",
    "importorskip",
    "MonkeyPatch",
}


def all_data(
    modules: Iterable[ModuleType], items: list[pytest.Item], is_ours: Callable[[Any], bool]
) -> list[Any] | None:
    """The data that the checks hold, or None if they may hold state of any other kind."""
    data: list[Any] = []
    for item in items:
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        if (
            type(item) is not pytest.Function
            or item.cls
            or set(item.fixturenames) - _OUR_FIXTURES - set(parameters)
        ):
            return None
        data.append(parameters)
    for module in modules:
        for name, value in vars(module).items():
            if name.startswith(("__", "@")) or is_ours(value) or any(value is each for each in _HARMLESS):
                continue  # pytest keeps its helpers under names with @
            if type(value) is not FunctionType:
                data.append(value)
            elif value.__globals__ is vars(module) and not value.__closure__ and _is_pure(value.__code__):
                data.append((value.__defaults__, value.__kwdefaults__))
            else:
                return None
    return data


def snapshot(data: list[Any] | None) -> tuple[bytes, dict[int, Any], list[int]] | None:
    """The values, and which containers they are in: two equal rows may have become one. None unless plain."""
    try:
        values = marshal.dumps(data, 2)  # later formats depend on reference counts
    except ValueError:
        return None
    kept: dict[int, Any] = {}  # alive, so that no identity is used again
    order, pending = [], [data]
    for each in pending:
        if isinstance(each, list | tuple | dict | set | bytearray):
            order.append(id(each))
            if id(each) not in kept:
                kept[id(each)] = each
                pending += gc.get_referents(each)
    return None if data is None else (values, kept, order)


def _is_pure(code: CodeType) -> bool:
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return (
        _STATEFUL_STEPS.isdisjoint(code.co_code[::2])
        and _STATEFUL_NAMES.isdisjoint(code.co_names)
        and all(map(_is_pure, inner))
    )
