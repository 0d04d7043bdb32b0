"""Immutable values are copied, yet `is` can tell a copy from its original. So recent ones are numbered."""

import sys
from collections import deque
from typing import Any

MOST_REMEMBERED = 2000
MOST_ITEMS = 1000
"""A longer list or tuple of scalars crosses in one piece, and its items lose their identity."""


class Remembered:
    def __init__(self) -> None:
        self.values: dict[int, Any] = {}
        self.numbers: dict[int, int] = {}
        self._own = deque[int]()

    @property
    def has_room(self) -> bool:
        return len(self._own) < 2 * MOST_REMEMBERED

    def add(self, number: int, value: Any, is_own: bool) -> None:
        self.values[number], self.numbers[id(value)] = value, number
        if is_own:
            self._own.append(number)

    def forget(self, number: int) -> None:
        if number in self.values and self.numbers.get(identity := id(self.values.pop(number))) == number:
            del self.numbers[identity]

    def expire(self) -> list[int]:
        """Forget the oldest of this side's, and return their numbers for the other side to forget."""
        expired = [self._own.popleft() for _ in range(len(self._own) - MOST_REMEMBERED)]
        for number in expired:
            self.forget(number)
        return expired


def is_interned(value: Any) -> bool:
    """Whether an equal literal in the other side's code would be this very text, as `name is "ada"` needs."""
    return type(value) is str and len(value) < 100 and sys.intern((value + ".")[:-1]) is value
