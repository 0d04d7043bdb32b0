"""Mutable data that both sides hold a copy of, kept in step so that it acts as one object.

Before each message a side compares its shared containers with how it last saw them, and sends the ones
that changed. A container that only one side still holds can surprise nobody, and is forgotten.
"""

from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable
from importlib import import_module
from operator import eq, is_
from sys import getrefcount
from time import thread_time
from types import SimpleNamespace
from typing import Any, NamedTuple

from grader.sandbox.wire.frames import TooBig

HASHING_SECONDS = 5
GRACE = 3
_CHUNK = 128


def _identical(old: list[Any], new: list[Any]) -> bool:
    return len(old) == len(new) and all(map(is_, old, new))


class Container(NamedTuple):
    """How one type of mutable container is made, read and refilled."""

    make: Callable[..., Any]
    """Makes an empty one from what `shell` gave."""
    contents: Callable[[Any], list[Any]]
    refill: Callable[[Any, list[Any]], None]
    shell: Callable[[Any], tuple[Any, ...]] = lambda _: ()
    same: Callable[[list[Any], list[Any]], bool] = _identical
    memory: Callable[[Any], Any] | None = None
    """For a kind that has views: the object that owns a value's memory."""
    alias: Callable[[Any, "Ledger", bool], tuple[Any, ...]] = lambda *_: ()
    """More arguments for `make`, if the value is a view. The flag says whether this side is trusted."""


def add_hashed(update: Callable[[Iterable[Any]], object], items: list[Any]) -> None:
    """Fill a set or dict a little at a time, since keys chosen to collide take quadratic time."""
    if len(items) <= _CHUNK:
        update(items)
        return
    deadline = thread_time() + HASHING_SECONDS
    for start in range(0, len(items), _CHUNK):
        update(items[start : start + _CHUNK])
        if thread_time() > deadline:
            raise TooBig


# These go through the base type's own methods, since the value may be of a subclass that overrides them.
def _sequence(base: Any, make: Any, shell: Any = lambda _: ()) -> Container:
    def refill(value: Any, items: list[Any]) -> None:
        base.clear(value)
        base.extend(value, items)

    contents = list.copy if base is list else lambda value: list(base.__iter__(value))
    return Container(make, contents, refill, shell)


def _mapping(base: Any, make: Any, shell: Any = lambda _: (), inner: Any = lambda value: value) -> Container:
    def refill(value: Any, flat: list[Any]) -> None:
        half, target = len(flat) // 2, inner(value)
        base.clear(target)
        add_hashed(lambda pairs: base.update(target, pairs), list(zip(flat[:half], flat[half:], strict=True)))

    return Container(
        make, lambda value: [*base.keys(inner(value)), *base.values(inner(value))], refill, shell
    )


def _refill_set(value: set[Any], items: list[Any]) -> None:
    set.clear(value)
    add_hashed(lambda some: set.update(value, some), items)


def _refill_bytes(value: Any, contents: list[bytes]) -> None:
    bytearray.__setitem__(value, slice(None), memoryview(contents[0]))


def _refill_array(value: Any, contents: list[bytes]) -> None:
    del value[:]
    value.frombytes(contents[0])


CONTAINERS: dict[str, Container] = {
    "builtins.list": _sequence(list, list),
    "builtins.dict": _mapping(dict, dict),
    "builtins.set": Container(lambda: set(), lambda value: list(set.__iter__(value)), _refill_set),
    "builtins.bytearray": Container(
        lambda: bytearray(), lambda v: [bytes(memoryview(v))], _refill_bytes, same=eq
    ),
    "collections.deque": _sequence(deque, lambda maxlen: deque(maxlen=maxlen), lambda v: (v.maxlen,)),
    "collections.OrderedDict": _mapping(OrderedDict, lambda: OrderedDict()),
    "collections.Counter": _mapping(dict, lambda: Counter()),
    "collections.defaultdict": _mapping(dict, lambda make: defaultdict(make), lambda v: (v.default_factory,)),
    "types.SimpleNamespace": _mapping(dict, lambda: SimpleNamespace(), inner=vars),
    "array.array": Container(
        lambda code: import_module("array").array(code),
        lambda value: [value.tobytes()],
        _refill_array,
        lambda value: (value.typecode,),
        eq,
    ),
}


class LedgerEntry:
    __slots__ = ("container", "grace", "number", "seen", "value")

    def __init__(self, number: int, value: Any, container: Container) -> None:
        self.number = number
        self.value = value
        self.container = container
        self.grace = 0
        """For how many more messages a long, unused container is kept, since it is often passed again."""
        self.seen: list[Any] | None = None
        """The contents as both sides last agreed on them. None until they have crossed."""


def _is_large(entry: LedgerEntry) -> bool:
    return entry.container.same is not _identical or len(entry.seen or ()) > 100


class Ledger:
    """The containers that both sides hold, each with its contents as they last crossed."""

    def __init__(self) -> None:
        self.by_number: dict[int, LedgerEntry] = {}
        self.by_identity: dict[int, LedgerEntry] = {}
        self.by_memory: dict[int, LedgerEntry] = {}
        """The largest entry in each block of memory, by the identity of its owner."""
        self.seconds = 0.0
        """CPU time spent on comparing much data: work that is the wire's, not the student's."""

    def add(self, number: int, value: Any, container: Container) -> LedgerEntry:
        entry = self.by_number[number] = self.by_identity[id(value)] = LedgerEntry(number, value, container)
        if container.memory is not None:
            other = self.by_memory.setdefault(memory := id(container.memory(value)), entry)
            self.by_memory[memory] = max(other, entry, key=lambda each: each.value.nbytes)
        return entry

    def received(self, number: int) -> LedgerEntry:
        """Return the entry that the other side has named or filled, and keep it a while longer."""
        entry = self.by_number[number]
        entry.grace = GRACE
        return entry

    def forget(self, number: int) -> None:
        if entry := self.by_number.pop(number, None):
            del self.by_identity[id(entry.value)]
            entry.seen = None
            if (
                entry.container.memory
                and self.by_memory.get(memory := id(entry.container.memory(entry.value))) is entry
            ):
                del self.by_memory[memory]

    def _is_held(self, entry: LedgerEntry) -> bool:
        """Whether anything else refers to the container, or to memory of which it is the largest view."""
        if getrefcount(entry.value) > 2:  # the entry's reference, and this call's
            return True
        owner = entry.container.memory
        if owner is None or owner(entry.value) is entry.value:
            return False
        return self.by_memory.get(id(owner(entry.value))) is entry and getrefcount(owner(entry.value)) > 2

    def review(self) -> tuple[list[tuple[int, list[Any]]], list[int]]:
        """Return the new contents of what changed here, and the numbers of what is no longer held here."""
        changed, dropped = [], []
        is_much = len(self.by_number) > 4 or any(map(_is_large, self.by_number.values()))
        start = thread_time() if is_much else 0
        # A container comes before those inside it, so forgetting it frees them in the same pass.
        for entry in list(self.by_number.values()):
            if entry.seen is None:
                continue
            now = entry.container.contents(entry.value)
            if not entry.container.same(entry.seen, now):
                entry.seen = now
                changed.append((entry.number, now))
            entry.grace = entry.grace - 1 if len(now) >= 1000 else -1
            del now
            if entry.grace < 0 and not self._is_held(entry):
                dropped.append(entry.number)
                self.forget(entry.number)
                entry.value = None
        self.seconds += thread_time() - start if is_much else 0
        return changed, dropped
