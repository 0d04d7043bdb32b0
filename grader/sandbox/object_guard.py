"""Decides whether an object of the student's may be handed a check's value, which it could claim to match.

The rule is learnt by running the solution through the same checks. Each value that reaches a check has a
place, such as "what `total` returns". Where the solution gives plain data, the student's object is not
asked, unless an object of the solution's was asked the same question there.

A check in which that happens must pass twice: with the object asked, as pytest would, and without.
"""

from typing import Any

from msgspec import Struct

from grader.sandbox.wire.handles import BINARY, is_handle, link_of
from grader.sandbox.wire.kinds import contents_of, foundation

Place = tuple[str, str]
"""A name, and which of its values is meant: "" for its own, "()" for its result, "[]" for an item."""

NOWHERE: Place = ("", "")
WITHHELD: Place = ("", "withheld")
"""The place of all that is reached through an object that stands where plain data should."""

OPERATORS = {
    **{f"__{side}{name}__": name for name in BINARY for side in ("", "r", "i")},
    **dict.fromkeys(("__eq__", "__ne__"), "eq"),
    **dict.fromkeys(("__lt__", "__le__", "__gt__", "__ge__"), "lt"),
    "__contains__": "contains",
}
"""The question that each special method asks. Methods that Python falls back between share one."""

_ITEM_STEPS = ("__iter__", "__next__", "__reversed__", "__getitem__", "__aiter__", "__anext__")
_RESULT_STEPS = ("__call__", "__await__", "__enter__", "__aenter__")
_COMPARISONS = ("eq", "lt", "contains", "sub")
_EVERYTHING = "*"
_SWALLOW = "swallow"


class Precedent(Struct):
    """What the solution gave the checks, and what its objects were asked."""

    places: set[Place] = set()
    plain: set[Place] = set()
    asked: set[tuple[Place, str]] = set()
    classes: set[str] = set()
    """The names of the solution's classes. Their methods are what the checks test."""
    is_whole: bool = False
    """Whether the solution passed. If so, no check needs a place that the solution did not reach."""


class ObjectGuard:
    """The guard of a first run. It allows everything, as pytest does, and notes if a second is needed."""

    def __init__(self) -> None:
        self.needs_second_run = False
        """Whether the run could have gone otherwise with a precedent, or without the one that it had."""

    def allows(self, handle: Any, question: str, by_value: bool) -> bool:
        """Whether the object may be asked. `by_value` says that the other operand is a check's own value."""
        self.needs_second_run = True
        return True

    def may_swallow(self, handle: Any) -> bool:
        """Whether the object's `__exit__` may suppress an exception."""
        self.needs_second_run = True
        return True

    def tested_classes(self) -> tuple[str, ...] | None:
        """The names of the classes whose `__eq__` is believed. None means all classes."""
        return None

    def is_plain(self, handle: Any) -> bool:
        """Whether the solution gives plain data at the handle's place."""
        return False

    def is_guessing(self, handle: Any) -> bool:
        """Whether no solution has shown what belongs at the handle's place."""
        return False

    def onward(self, handle: Any, step: str) -> set[Place]:
        """The places of what an attribute or a special method of the handle gives."""
        return set()

    def arrived(self, places: set[Place], value: Any, is_inside: bool = False) -> None:
        """Note that a value and its contents have reached a check. With `is_inside`, only the contents."""

    def made(self, instance: Any) -> None:
        """Note that the check has made this object by calling its class."""


class _Tracker(ObjectGuard):
    """Gives each handle the places at which it has reached a check."""

    def __init__(self, precedent: Precedent) -> None:
        super().__init__()
        self.precedent = precedent

    def onward(self, handle: Any, step: str) -> set[Place]:
        return {self._next(place, step) for place in link_of(handle).places or [NOWHERE]}

    def _next(self, place: Place, step: str) -> Place:
        if step in _ITEM_STEPS:
            return place[0], "[]"
        if step in _RESULT_STEPS:
            return place[0], place[1] or "()"
        return f"__{OPERATORS[step]}__" if step in OPERATORS else step, ""

    def arrived(self, places: set[Place], value: Any, is_inside: bool = False) -> None:
        if not is_inside:
            self._note(places, value)
        inner = {self._next(place, "__iter__") for place in places}
        for item in contents_of(value):
            self._note(inner, item)

    def _note(self, places: set[Place], value: Any) -> None:
        if is_handle(value):
            link_of(value).places |= places


class Learner(_Tracker):
    """The guard of the solution's run. It allows everything, and writes the precedent."""

    def allows(self, handle: Any, question: str, by_value: bool) -> bool:
        self.precedent.asked.update((place, _worded(question, by_value)) for place in link_of(handle).places)
        return True

    def may_swallow(self, handle: Any) -> bool:
        return self.allows(handle, _SWALLOW, False)

    def onward(self, handle: Any, step: str) -> set[Place]:
        self.allows(handle, step, False)
        return super().onward(handle, step)

    def _note(self, places: set[Place], value: Any) -> None:
        super()._note(places, value)
        if value is None:  # which may stand in for an object as well as for plain data
            return
        self.precedent.places |= places
        if is_handle(value):
            self.precedent.classes.add(type(value).__name__)
        # A named tuple is compared as a tuple is, without being asked.
        if not is_handle(value) or _is_built_on_data(value):
            self.precedent.plain |= places

    def made(self, instance: Any) -> None:
        # The class is what is being tested, whichever methods the solution's version of it does without.
        self.precedent.asked.update((place, _EVERYTHING) for place in link_of(instance).places)


class Enforcer(_Tracker):
    """The guard of a student's second run. It allows only what the precedent allows."""

    def __init__(self, precedent: Precedent, is_visible: bool) -> None:
        """`is_visible` says that the student is shown the expected values anyway."""
        super().__init__(precedent)
        self._is_visible = is_visible
        self._tested: set[type] = set()

    def allows(self, handle: Any, question: str, by_value: bool) -> bool:
        is_allowed = self._allows(handle, question, by_value)
        self.needs_second_run |= not is_allowed
        return is_allowed

    def may_swallow(self, handle: Any) -> bool:
        asked = self.precedent.asked
        is_allowed = self.is_guessing(handle) or any(
            (place, _SWALLOW) in asked for place in link_of(handle).places
        )
        self.needs_second_run |= not is_allowed
        return is_allowed

    def tested_classes(self) -> tuple[str, ...]:
        return tuple(self.precedent.classes)

    def _allows(self, handle: Any, question: str, by_value: bool) -> bool:
        precedent, places = self.precedent, link_of(handle).places
        questions = (_worded(question, by_value), _EVERYTHING)
        if any((place, each) in precedent.asked for place in places for each in questions):
            return True
        if self.is_guessing(handle):
            is_tested = self._is_visible or not self._tested.isdisjoint(type(handle).__mro__)
            return is_tested or not (by_value and question in _COMPARISONS)
        if self.is_plain(handle):
            return False
        # `in` goes through the items of an object that does not answer it, as a generator does not.
        return not by_value or (question != "contains" and bool(places & precedent.places))

    def is_plain(self, handle: Any) -> bool:
        places = link_of(handle).places
        return WITHHELD in places or not places.isdisjoint(self.precedent.plain)

    def is_guessing(self, handle: Any) -> bool:
        places = link_of(handle).places
        return not (self.precedent.is_whole or WITHHELD in places or places & self.precedent.places)

    def _next(self, place: Place, step: str) -> Place:
        following, known = super()._next(place, step), self.precedent.places
        strays = place in self.precedent.plain or (place in known and step in _ITEM_STEPS)
        return WITHHELD if place == WITHHELD or (strays and following not in known) else following

    def made(self, instance: Any) -> None:
        self._tested.add(type(instance))


def _worded(question: str, by_value: bool) -> str:
    return f"{question} a value" if by_value else question


def _is_built_on_data(handle: Any) -> bool:
    return not issubclass(type(handle), type | BaseException) and foundation(type(handle)) is not object
