"""What a check does with a handle. Each use is recorded for feedback, and put to the object guard first."""

import sys
from collections.abc import Mapping
from functools import partial
from operator import length_hint
from typing import Any

from grader.sandbox import plain_forms
from grader.sandbox.context import Attribute, Call, Context
from grader.sandbox.object_guard import NOWHERE, OPERATORS, Place
from grader.sandbox.plain_forms import ABSENT
from grader.sandbox.process import Process
from grader.sandbox.remote import Remote
from grader.sandbox.trouble import Trouble
from grader.sandbox.wire.handles import MACHINERY, SPECIAL, is_handle, is_librarys, link_of
from grader.sandbox.wire.kinds import contents_of

_WITHOUT_TEXT = frozenset({type(None), bool, int, float, complex, tuple, list, dict, set})
_MOST_SWEPT = 1000
_NO_FORM = (
    "The student gives a library's object where the solution gives plain data, and the two act differently."
)
_LOOSE = (
    "It passes only by the `__eq__` of a class that the solution does not have, which accepts nonsense or "
    "another class. That may be a lie."
)
_NO_SOLUTION = (
    "It compares an object of the student's own with a plain value, and only a solution that passes can show "
    "whether the task means that. Add one."
)


class GuardedRemote(Remote):
    """The end of the wire that sessions use: `Remote`, with the object guard and the record of calls."""

    def __init__(self, process: Process, context: Context) -> None:
        super().__init__(process, context)
        self._guard = context.guard
        self._places: set[Place] = {NOWHERE}
        """The places of the values that arrive during the present request."""

    def request_at(self, places: set[Place], operation: str, *args: Any) -> Any:
        outer, self._places = self._places, places
        try:
            value = self.request(operation, *args)
        except Exception as error:
            self._arrived(places, (error,), is_inside=True)
            raise
        finally:
            self._places = outer
        self._arrived(places, value)
        return value

    def _arrived(self, places: set[Place], value: Any, is_inside: bool = False) -> None:
        self._guard.arrived(places, value, is_inside)
        if not self.context.has_given_text:
            self.context.has_given_text = any(map(_may_be_text, (value, *contents_of(value))))

    def step(self, handle: Any, step: str, operation: str, *args: Any) -> Any:
        return self.request_at(self._guard.onward(handle, step), operation, *args)

    def read(self) -> list[Any]:
        message = super().read()
        # The student's code can also put values into a shared container, or pass them to a callback.
        for values in (*self.codec.refilled, *([message[5:]] if message[:1] == ["ask"] else ())):
            self._arrived(self._places, values, is_inside=True)
        return message

    def attribute(self, handle: Any, name: str) -> Any:
        value = super().attribute(handle, name)
        if not is_handle(value):
            return value
        link, owner = link_of(value), link_of(handle)
        link.origin = link.origin or Attribute(owner.origin, name)
        is_module, is_descriptive = type(owner.origin) is str, name[:2] == "__" and name not in SPECIAL
        link.withheld = None
        # A logger, say, uses the handler that the student gave it. That judges nothing.
        is_own_use = self._depth and self.context.surroundings.access_policy.is_at_students_request(
            sys._getframe()
        )
        if not (is_module or is_descriptive or is_own_use or self._guard.allows(handle, name, False)):
            link.withheld = handle, name
        return value

    def call(self, handle: Any, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Any:
        link, record = link_of(handle), self.context.record
        if link.withheld is not None and (args or kwargs):
            return self._call_plain_form(handle, args, kwargs)
        if self.context.may_finalize and len(self.codec.objects) < _MOST_SWEPT:
            self.let_go()
        call = Call.before(link.origin, args, kwargs)
        if args and type(args[0]) is type:
            self.context.surroundings.access_policy.classes_handed_over.add(id(args[0]))
        value = record.make_call(call, partial(super().call, handle, args, kwargs))
        if is_handle(value):
            if link_of(value).origin is None:
                link_of(value).origin = call
            if type(link.origin) is Attribute and type(value).__name__ == link.origin.name:
                self._guard.made(value)
        return value

    def _call_plain_form(self, method: Any, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Any:
        """Call the method on the object's plain data. If that changes the data, call it on the object too."""
        self._doubt((link_of(method).withheld or (None,))[0])
        plain = next(filter(callable, plain_forms.forms(method)), None)
        if plain is None:
            raise self.context.record.failed(Trouble("liar"))
        owner = getattr(plain, "__self__", None)
        size = length_hint(owner)
        answer = plain(*args, **kwargs)
        if answer is None or length_hint(owner) != size:
            super().call(method, args, kwargs)
        return answer

    def special(self, handle: Any, owner: type | None, name: str, args: tuple[Any, ...]) -> Any:
        if name in ("__exit__", "__aexit__") and args[1:] and args[1] is not None:
            answer = super().special(handle, owner, name, args)
            return (self._swallows if name == "__exit__" else self._swallows_later)(handle, args[1], answer)
        if not args or name not in OPERATORS or name == f"__i{OPERATORS[name]}__":  # `+=` judges nothing
            return super().special(handle, owner, name, args)
        question, other, guard = OPERATORS[name], args[0], self._guard
        if question == "eq" and str(type(other).__module__).partition(".")[0] in MACHINERY:
            return NotImplemented  # `approx` and `ANY` do the comparing themselves
        is_allowed = guard.allows(handle, question, not is_handle(other))
        if not is_allowed and guard.is_guessing(handle) and self._equals_nonsense(handle):
            raise self.context.record.failed(Trouble("liar"))
        # Two objects that both stand for plain data hold nothing of the check's.
        if is_allowed or (is_handle(other) and guard.is_plain(other)):
            answer = super().special(handle, owner, name, args)
            if question != "eq" or answer is NotImplemented or answer is (name == "__ne__"):
                return answer
            return answer if self._may_be_equal(handle, other) else NotImplemented
        self._doubt(handle)
        answer = plain_forms.operate(handle, name, other)
        if answer is ABSENT and question == "contains":
            raise self.context.record.failed(Trouble("liar"))
        return NotImplemented if answer is ABSENT else answer

    def _swallows(self, handle: Any, error: Any, answer: Any) -> Any:
        """Whether `__exit__` may suppress the error. If it always could, any check in a `with` would pass."""
        return answer and not _is_verdict(error) and self._guard.may_swallow(handle)

    async def _swallows_later(self, handle: Any, error: Any, answer: Any) -> Any:
        return self._swallows(handle, error, await answer)

    def _doubt(self, handle: Any) -> None:
        """Note when refusing to ask this object may be unfair. A failure of the check is then `broken`."""
        if self._guard.is_guessing(handle):
            self.context.record.doubt = _NO_SOLUTION
        elif is_librarys(handle):
            self.context.record.doubt = _NO_FORM

    def _may_be_equal(self, handle: Any, other: Any) -> bool:
        """Whether to believe an object that was asked, and says that it equals the other.

        Careless honest code can show either sign of a lie, so one alone is left to the teacher.
        """
        guard = self._guard
        if (tested := guard.tested_classes()) is None:
            return True
        both = list(filter(is_handle, (handle, other)))
        is_kin = is_handle(other) and not _own_classes(handle).isdisjoint(_own_classes(other))
        if any(map(self._equals_nonsense, both)):
            if not is_kin or guard.is_guessing(handle):
                guard.needs_second_run = True
                raise self.context.record.failed(Trouble("liar"))
        elif (
            is_kin
            or not is_handle(other)
            or any(guard.is_plain(each) or guard.is_guessing(each) for each in both)
            or all(type(each).__name__ in tested for each in both)
        ):
            return True
        guard.needs_second_run, self.context.record.doubt = True, _LOOSE
        return False

    def _equals_nonsense(self, handle: Any) -> bool:
        tested = self._guard.tested_classes() or ()
        return link_of(handle).peer.request("equals_nonsense", handle, *tested) is not False


def _own_classes(handle: Any) -> set[type]:
    return set(filter(is_handle, type(handle).__mro__))


def _may_be_text(value: Any) -> bool:
    is_numeric = (
        type(value).__module__ == "numpy" and getattr(getattr(value, "dtype", None), "kind", "U") in "biufc"
    )
    return not (type(value) in _WITHOUT_TEXT or is_handle(value) or is_numeric)


def _is_verdict(error: Any) -> bool:
    """Whether the error is a check's own failure, and not one of the student's code."""
    return type(error) is AssertionError or (type(error).__name__ == "Failed" and not is_handle(error))
