"""Which global names a check may read, through its helpers and fixtures too."""

from collections.abc import Iterator
from inspect import unwrap
from types import CodeType, FunctionType
from typing import Any


def reached(item: Any, is_teachers: Any) -> Iterator[Any]:
    """The parameters of the check, and the values of those globals."""
    yield from item.callspec.params.values() if hasattr(item, "callspec") else ()
    fixtures = [each.func for found in item._fixtureinfo.name2fixturedefs.values() for each in found]
    methods = [m for name, m in vars(item.cls).items() if not name.startswith("test")] if item.cls else []
    pending, seen = [getattr(item, "function", None), *fixtures, *methods], set()
    while pending:
        function = pending.pop()
        if type(function) is not FunctionType or function in seen:
            continue
        seen.add(function)
        pending += [unwrap(function), getattr(vars(function).get("hypothesis"), "inner_test", None)]
        if is_teachers(function.__code__.co_filename):
            values = [function.__globals__.get(name) for name in _globals_read(function.__code__)]
            pending += values
            yield from values


def _globals_read(code: CodeType) -> Iterator[str]:
    from dis import get_instructions

    yield from (step.argval for step in get_instructions(code) if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"))
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _globals_read(constant)
