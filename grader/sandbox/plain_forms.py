"""Answers for an object that may not be asked, from the plain data that it stands for.

The object gives that data without seeing anything of the check's, so it has to have worked it out.
"""

import operator
from typing import Any

from grader.sandbox.wire.handles import BINARY, is_handle, link_of

ABSENT = object()


def operate(handle: Any, name: str, other: Any) -> Any:
    """What the operator of that name gives for the handle's plain form, or `ABSENT`."""
    if name == "__contains__" and hasattr(type(handle), "__iter__") and not hasattr(type(handle), "__len__"):
        return other in iter(handle)  # it may have no end
    found = forms(handle, name in ("__eq__", "__ne__"))
    if not found:
        return ABSENT
    # An object may stand for a list or for a tuple, and the operand tells which is wanted.
    form = next((form for form in found if type(form) is type(other)), found[0])
    if name[2] == "r" and name[3:-2] in BINARY:
        return _operator(f"__{name[3:]}")(other, form)
    return _operator(name)(form, other)


def _operator(name: str) -> Any:
    return divmod if name == "__divmod__" else getattr(operator, name)


def forms(handle: Any, must_be_equal: bool = False) -> list[Any]:
    """The plain data that a handle can stand for. For a method, the same method of its owner's data."""
    link = link_of(handle)
    if link.withheld is not None:
        owner, name = link.withheld
        if found := [getattr(form, name) for form in forms(owner) if hasattr(form, name)]:
            return found
    found = link.peer.step(handle, "__iter__", "plain_forms", handle, must_be_equal)
    return [form for form in found if not is_handle(form)] if type(found) is tuple else []
