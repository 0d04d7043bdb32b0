"""What a check does with a handle. Each use is recorded for feedback, and put to the object guard first."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from grader.sandbox import plain_forms
from grader.sandbox.context import Attribute, Call, Context
from grader.sandbox.object_guard import NOWHERE, OPERATORS, WITHHELD, Place
from grader.sandbox.plain_forms import ABSENT
from grader.sandbox.process import Process
from grader.sandbox.remote import Remote
from grader.sandbox.trouble import Trouble
from grader.sandbox.wire.handles import MACHINERY, SPECIAL, is_handle, link_of

_CHANGEABLE = frozenset({list, dict, set})
_INDEXING = ("__getitem__", "__setitem__", "__delitem__", "__missing__")
_STRANGER = "nothing honest equals this text"
_NO_SOLUTION = (
    "It compares an object of the student's own with a plain value, and only a solution that passes can show "
    "whether the task means that. Add one."
)


class GuardedRemote(Remote):
    def __init__(self, process: Process, context: Context) -> None:
        super().__init__(process, context)
        self._guard = context.guard
        self._places: set[Place] = {NOWHERE}
        """Where all that arrives during the present request belongs."""

    def request_at(self, places: set[Place], operation: str, *args: Any) -> Any:
        outer, self._places = self._places, places
        try:
            value = self.request(operation, *args)
        except Exception as error:
            self._guard.arrived(places, (error,), is_inside=True)
            raise
        finally:
            self._places = outer
        self._guard.arrived(places, value)
        return value

    def step(self, handle: Any, step: str, operation: str, *args: Any) -> Any:
        return self.request_at(self._guard.onward(handle, step), operation, *args)

    def read(self) -> list[Any]:
        message = super().read()
        # The student's code can also put values into a shared container, or pass them to a callback.
        for values in (*self.codec.refilled, *([message[5:]] if message[:1] == ["ask"] else ())):
            self._guard.arrived(self._places, values, is_inside=True)
        return message

    def attribute(self, handle: Any, name: str) -> Any:
        value = super().attribute(handle, name)
        if not is_handle(value):
            return value
        link, owner = link_of(value), link_of(handle)
        link.origin = link.origin or Attribute(owner.origin, name)
        is_module, is_descriptive = type(owner.origin) is str, name[:2] == "__" and name not in SPECIAL
        if is_module or is_descriptive or self._guard.allows(handle, name, False):
            return value
        if (found := plain_forms.attribute(handle, name)) is not ABSENT:
            return found
        link.places = {WITHHELD}
        return value

    def call(self, handle: Any, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Any:
        link, record = link_of(handle), self.context.record
        if (args or kwargs) and link.places == {WITHHELD}:
            raise record.failed(Trouble("liar"))
        as_passed = [a.copy() if type(a) in _CHANGEABLE and len(a) < 2000 else a for a in args]
        record.last_call = call = Call(link.origin, as_passed, kwargs)
        if args and type(args[0]) is type:
            self.context.surroundings.access_policy.classes_handed_over.add(id(args[0]))
        try:
            value = super().call(handle, args, kwargs)
        except Exception as error:
            record.called(call, type(error))
            raise
        finally:
            record.last_call = call  # a callback may have made calls of its own
        record.called(call, value)
        if is_handle(value):
            if link_of(value).origin is None:
                link_of(value).origin = call
            if type(link.origin) is Attribute and type(value).__name__ == link.origin.name:
                self._guard.made(value)
        return value

    def special(self, handle: Any, owner: type | None, name: str, args: tuple[Any, ...]) -> Any:
        if name == "__exit__" and args[1:] and _is_verdict(args[1]):
            super().special(handle, owner, name, args)
            return False  # whatever it says, or every check inside a `with` would pass
        if not args or not (name in OPERATORS or name in _INDEXING):
            return super().special(handle, owner, name, args)
        question = OPERATORS.get(name, name)
        if question == "eq" and str(type(args[0]).__module__).partition(".")[0] in MACHINERY:
            return NotImplemented  # `approx` and `ANY` do the comparing themselves
        is_allowed = self._guard.allows(handle, question, name in OPERATORS and not is_handle(args[0]))
        if not is_allowed and (answer := plain_forms.operate(handle, name, args)) is not ABSENT:
            return answer
        if self._guard.is_guessing(handle) and (question == "eq" or not is_allowed):
            if self._equals_anything(handle):
                raise self.context.record.failed(Trouble("liar"))
            if not is_allowed and self._may_agree(handle, owner, name, args):
                raise self.context.record.failed(Trouble("broken", _NO_SOLUTION))
        if is_allowed:
            return super().special(handle, owner, name, args)
        if name in _INDEXING or question == "contains":
            raise self.context.record.failed(Trouble("liar"))
        return NotImplemented

    def _equals_anything(self, handle: Any) -> bool:
        with suppress(Exception):
            return self.request("special", handle, None, "__eq__", _STRANGER) is True
        return False

    def _may_agree(self, handle: Any, owner: type | None, name: str, args: tuple[Any, ...]) -> bool:
        """An object that says no to `==` needs no solution to vouch for it."""
        answer = super().special(handle, owner, name, args)
        return not (answer is NotImplemented or (name, answer) in (("__eq__", False), ("__ne__", True)))


def _is_verdict(error: Any) -> bool:
    """Whether it is a check's own failure."""
    return type(error) is AssertionError or (type(error).__name__ == "Failed" and not is_handle(error))
