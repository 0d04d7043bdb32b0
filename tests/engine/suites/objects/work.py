import abc
import asyncio
import contextlib
import dataclasses
import enum
import functools
import itertools
import json
import typing
from collections import namedtuple

LIMIT = 3
Pair = namedtuple("Pair", "left right")


class Overdrawn(ValueError):
    def __init__(self, amount):
        super().__init__("overdrawn", amount)
        self.amount = amount


class Account:
    """Holds money."""

    opened = 0

    def __init__(self, balance=0):
        self._balance = balance
        self.history = []
        Account.opened += 1

    @property
    def balance(self):
        return self._balance

    def withdraw(self, amount: float, *, note: str = "") -> list[int]:
        if amount > self._balance:
            raise Overdrawn(amount) from KeyError("funds")
        self._balance -= amount
        self.history.append(amount)
        return self.history

    @classmethod
    def empty(cls):
        return cls()


class Savings(Account):
    pass


@functools.total_ordering
class Money:
    def __init__(self, cents):
        self.cents = cents

    def __eq__(self, other):
        return self.cents == getattr(other, "cents", other)

    def __lt__(self, other):
        return self.cents < getattr(other, "cents", other)

    def __hash__(self):
        return hash(self.cents)

    def __add__(self, other):
        return Money(self.cents + getattr(other, "cents", other))

    __radd__ = __add__

    def __sub__(self, other):
        return Money(self.cents - getattr(other, "cents", other))

    def __abs__(self):
        return Money(abs(self.cents))

    def __format__(self, spec):
        return format(self.cents / 100, spec)


class Shape(abc.ABC):
    def __init__(self, name):
        self.name = name

    @abc.abstractmethod
    def area(self): ...

    def describe(self):
        return f"{self.name} of {self.area()}"


class Colour(enum.Enum):
    RED = 1
    BLUE = 2


class Level(enum.IntEnum):
    LOW = 1


class Bag(dict):
    def __missing__(self, key):
        return 0

    def add(self, key):
        self[key] += 1


@dataclasses.dataclass
class Point:
    x: int
    y: int = 0


def naturals():
    yield from itertools.count()


def running_total():
    total = 0
    while (amount := (yield total)) is not None:
        total += amount
    return total


@contextlib.contextmanager
def ignoring(kind, log):
    log.append("in")
    try:
        yield "resource"
    except kind:
        log.append("ignored")


class Guard:
    def __enter__(self):
        return self

    def __exit__(self, kind, error, traceback):
        self.saw = kind


def twice(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        return function(function(*args, **kwargs))

    return wrapper


async def slowly(value):
    await asyncio.sleep(0.001)
    return value


def parse(text):
    return json.loads(text)


def leave():
    raise SystemExit(3)


class Measurable(typing.Protocol):
    def area(self): ...


Measurable = typing.runtime_checkable(Measurable)


class Positive:
    def __set_name__(self, owner, name):
        self.name = "_" + name

    def __get__(self, instance, owner=None):
        return getattr(instance, self.name)

    def __set__(self, instance, value):
        setattr(instance, self.name, abs(value))


def tagged(kind):
    kind.tag = kind.__name__
    return kind


def typed(a: "Point", b: int | None, c: typing.Callable[[int], str]) -> typing.Sequence[int]:
    """
    >>> Point(1).x + 1
    2
    """


def countdown(n):
    return n and countdown(n - 1)


def several():
    error = KeyError("inner")
    error.code = 4
    error.add_note("a note")
    try:
        raise ExceptionGroup("both", [Overdrawn(1), error])
    except ExceptionGroup:
        raise TypeError from None


def test_looks_like_a_check():
    raise AssertionError
