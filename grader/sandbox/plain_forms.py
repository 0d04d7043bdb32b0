"""Answers for an object that may not be asked, from the plain data that it stands for.

The object gives that data without seeing anything of the check's, so it has to have worked it out.
"""

import operator
from typing import Any

from grader.sandbox.wire.handles import BINARY, is_handle, link_of
from grader.sandbox.wire.kinds import foundation

ABSENT = object()


def attribute(handle: Any, name: str) -> Any:
    """The attribute of that name of the handle's plain form, or `ABSENT`."""
    if (base := _base_with(handle, name)) is not None:
        return getattr(base, name).__get__(handle)  # on the handle itself, so that a change is kept
    return next((getattr(form, name) for form in _forms(handle, False) if hasattr(form, name)), ABSENT)


def operate(handle: Any, name: str, args: tuple[Any, ...]) -> Any:
    """What the special method of that name gives for the handle's plain form, or `ABSENT`."""
    if (base := _base_with(handle, name)) is not None:
        return getattr(base, name)(handle, *args)
    if name == "__contains__" and hasattr(type(handle), "__iter__") and not hasattr(type(handle), "__len__"):
        return args[0] in iter(handle)  # it may have no end
    forms = _forms(handle, name in ("__eq__", "__ne__"))
    if not forms:
        return ABSENT
    # An object may stand for a list or for a tuple, and the operand tells which is wanted.
    form = next((form for form in forms if type(form) is type(args[0])), forms[0])
    if name[2] == "r" and name[3:-2] in BINARY:
        return _operator(f"__{name[3:]}")(*args, form)
    return _operator(name)(form, *args)


def _operator(name: str) -> Any:
    return {"__divmod__": divmod, "__missing__": operator.getitem}.get(name) or getattr(operator, name)


def _base_with(handle: Any, name: str) -> Any:
    """The built-in type that the handle is made of, if that has such a method."""
    base = object if issubclass(type(handle), type | BaseException) else foundation(type(handle))
    return base if base is not object and hasattr(getattr(base, name, None), "__get__") else None


def _forms(handle: Any, must_be_equal: bool) -> list[Any]:
    forms = link_of(handle).peer.step(handle, "__iter__", "plain_forms", handle, must_be_equal)
    return [form for form in forms if not is_handle(form)] if type(forms) is tuple else []
