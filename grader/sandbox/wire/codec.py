"""Values to tagged JSON and back. Decoding builds plain data and handles, and runs nothing it is sent.

None, booleans, floats, text and ordinary integers are themselves. Everything else is `[tag, ...]`.
The contents of mutable containers travel beside the value, so cycles and depth need no recursion.
"""

import sys
from importlib import import_module
from types import CodeType, CoroutineType, FrameType, TracebackType
from typing import Any, Protocol

from grader.sandbox.wire import errors
from grader.sandbox.wire.frames import MAX_ITEMS, Garbled, TooBig
from grader.sandbox.wire.handles import SPECIAL, Caller, Link, Mirror, is_handle, link_of, local_class, mirror
from grader.sandbox.wire.identity import MOST_ITEMS, Remembered, is_interned
from grader.sandbox.wire.kinds import (
    ALL_CONTAINERS,
    ALL_VALUES,
    BASES,
    ERRORS,
    FROZEN_BASES,
    LARGE,
    MARKERS,
    MUTABLE_BASES,
    SCALARS,
    foundation,
    is_flat,
    is_plain_class,
    plain_name,
)
from grader.sandbox.wire.shared import CONTAINERS, GRACE, Ledger, LedgerEntry, add_hashed
from grader.sandbox.wire.values import SINGLETONS, NotPlain, type_name

MAX_HANDLES = 1_000_000
MAX_CLASSES = 20_000
MAX_INTEGER_DIGITS = 1 << 22

_LIST = CONTAINERS["builtins.list"]
_MOST_PINNED = 200
_NOTHING = ["tuple"]


class End(Caller, Protocol):
    """What the codec needs of its end of the wire. `Peer` explains each method."""

    shows_causes: bool

    def owns(self, kind: type) -> bool: ...
    def stand_in(self, value: Any) -> Any: ...
    def library_name(self, value: Any) -> tuple[str, str] | None: ...
    def from_library(self, module: str, qualname: str) -> Any: ...
    def spend(self, size: int) -> None: ...


class Codec:
    def __init__(self, peer: End, sign: int) -> None:
        self.peer = peer
        self.ledger = Ledger()
        self.objects: dict[int, Any] = {}
        """Both sides' objects by number: the originals here, and the stand-ins for theirs."""
        self.numbers: dict[int, int] = {}
        self.refilled: list[list[Any]] = []
        """The contents of the containers that the last message changed in place."""
        self._remembered = Remembered()
        self._is_in_header = False
        self._sign = sign  # one side counts up and the other down
        self._last = 0
        self._mirrors: dict[type, int] = {}
        self._classes = 0
        self._names: dict[type, str | None] = {}
        self._unsent: list[LedgerEntry] = []
        self._blob = bytearray()
        self._received = b""

    def pack(self, values: tuple[Any, ...], header: int = 0) -> tuple[list[Any], bytes]:
        """Encode a message. The first `header` values are the wire's own, so their identity is not kept."""
        changed, dropped = self.ledger.review() if self.ledger.by_number else ([], [])
        self._unsent, self._blob = [], bytearray()
        dropped += self._remembered.expire()
        try:
            self._is_in_header = True
            body = self._encode_all(values[:header])
            self._is_in_header = False
            body = [*body, *self._encode_all(values[header:])]
            fills = [[number, self._encode_all(contents)] for number, contents in changed]
            for entry in self._unsent:  # which grows as nested containers are met
                entry.seen = entry.container.contents(entry.value)
                fills.append([entry.number, self._encode_all(entry.seen)])
        except RecursionError:
            raise TooBig from None
        blob, self._unsent, self._blob = bytes(self._blob), [], bytearray()
        return [body, fills, dropped], blob

    def unpack(self, message: Any, blob: bytes) -> list[Any]:
        outer, self._received = self._received, blob  # hashing a handle sends a message of its own
        try:
            body, fills, dropped = message
            values = self._decode_all(body)
            filled = [(self.ledger.received(number), self._decode_all(raw)) for number, raw in fills]
            refilled = [contents for entry, contents in filled if entry.seen is not None]
            for number in dropped:
                self._remembered.forget(number)
            for entry, contents in filled:
                entry.seen = None
                entry.container.refill(entry.value, contents)
                entry.seen = entry.container.contents(entry.value)
            for number in dropped:
                self.ledger.forget(number)
            self.refilled = refilled
        except (RecursionError, MemoryError):
            raise TooBig from None
        except Exception as error:
            raise Garbled from error
        finally:
            self._received = outer
        return values

    def unused(self) -> tuple[int, ...]:
        """Forget the handles that nothing here holds any more, and return their numbers."""
        objects = self.objects
        numbers = tuple(
            number
            for number in objects
            if number * self._sign < 0 and sys.getrefcount(objects[number]) <= 2  # the table's, the call's
        )
        self.release(numbers)
        return numbers

    def holds_handles(self) -> bool:
        return any(map(is_handle, self.objects.values()))

    def release(self, numbers: tuple[int, ...]) -> None:
        for number in numbers:
            self.numbers.pop(id(self.objects.pop(number)), None)

    def _next(self) -> int:
        self._last += self._sign
        return self._last

    def _keep(self, value: Any, number: int) -> int:
        if len(self.objects) > MAX_HANDLES:
            raise TooBig
        self.objects[number] = value
        self.numbers[id(value)] = number
        return number

    def _encode_all(self, values: Any) -> Any:
        if len(values) > MOST_ITEMS and is_flat(values):
            return values
        return [self._encode(value) for value in values]

    def _encode(self, value: Any) -> Any:
        kind, identity, remembered = type(value), id(value), self._remembered
        if value is None or kind is bool or (kind is int and -5 <= value <= 256):  # Python has one of each
            return value
        if identity in remembered.numbers:
            return ["same", remembered.numbers[identity]]
        if identity in self.numbers:
            known = ["known", self.numbers[identity]]
            if kind in ERRORS and self.numbers[identity] * self._sign < 0:  # a copy, which may have changed
                return ["raised", known, *self._encode_all(errors.details(value, True, False))]
            return known
        if identity in self.ledger.by_identity:
            return ["shared", self.ledger.by_identity[identity].number]
        if kind is list and len(value) > MOST_ITEMS and is_flat(value):
            entry = self.ledger.add(self._next(), value, _LIST)
            entry.seen = value.copy()
            return ["list", entry.number, entry.seen]
        encoded = self._encode_new(value)
        if self._is_in_header or not self._is_worth_remembering(value, encoded):
            return encoded
        remembered.add(number := self._next(), value, is_own=True)
        return ["new", number, encoded, self.peer.trusted and is_interned(value)]

    def _is_worth_remembering(self, value: Any, encoded: Any) -> bool:
        if not self._remembered.has_room or encoded is _NOTHING:
            return False
        if type(value) in (str, bytes, tuple, frozenset) and len(value) > MOST_ITEMS:
            return False
        if type(encoded) is list and encoded[0] in ("tuple", "value"):
            # It keeps the containers in it alive, and each of those is compared at every message.
            return len(self.ledger.by_number) < _MOST_PINNED or (type(value) is tuple and is_flat(value))
        return type(value) in (int, float, str, bytes, frozenset)

    def _encode_new(self, value: Any) -> Any:
        kind = type(value)
        if kind in SCALARS:
            return value if kind is not int or -LARGE < value < LARGE else ["int", hex(value)]
        if kind is tuple:
            return ["tuple", *self._encode_all(value)] if value else _NOTHING
        if kind is bytes:
            self._blob += value
            return ["bytes", len(self._blob) - len(value), len(self._blob)]
        if kind is frozenset:
            return ["frozenset", *self._encode_all(tuple(value))]
        if kind not in self._names:
            self._names[kind] = plain_name(kind)
        if (name := self._names[kind]) is not None:
            try:
                return self._encode_plain(name, value)
            except NotPlain:
                pass
        return self._encode_object(value)

    def _encode_plain(self, name: str, value: Any) -> Any:
        if name in ALL_CONTAINERS:
            container = ALL_CONTAINERS[name]
            shell = (*container.shell(value), *container.alias(value, self.ledger, self.peer.trusted))
            encoded = self._encode_all(shell)  # first, since it may hold a container that this one is in
            return ["container", name, self._share(name, value), *encoded]
        if type(value) is range and not self.peer.trusted and value[MAX_ITEMS:]:
            raise NotPlain  # walking it must cost the student's time, and not the grader's memory
        if name in ALL_VALUES:
            return ["value", name, *self._encode_all(ALL_VALUES[name].parts(value))]
        module, names = SINGLETONS[name]
        for each in names:
            if getattr(sys.modules[module], each) is value:
                return ["singleton", name, each]
        raise NotPlain

    def _share(self, name: str, value: Any) -> int:
        entry = self.ledger.add(self._next(), value, ALL_CONTAINERS[name])
        self._unsent.append(entry)
        return entry.number

    def _encode_object(self, value: Any) -> Any:
        kind = type(value)
        if self.peer.trusted and kind in (TracebackType, FrameType, CodeType):
            return None
        if (other := self.peer.stand_in(value)) is not value:
            return self._encode(other)
        if issubclass(kind, type) and not is_handle(value) and is_plain_class(value):
            return ["type", value.__module__, value.__qualname__]
        if (place := self.peer.library_name(value)) is not None:
            return ["library", self._keep(value, self._next()), *place]
        if issubclass(kind, type):
            return self._encode_class(value)
        instance = self._encode_instance(value, self._keep(value, self._next()))
        if issubclass(kind, BaseException):
            details = errors.details(value, kind in ERRORS, self.peer.shows_causes)
            return ["raised", instance, *self._encode_all(details)]
        return instance

    def _encode_instance(self, value: Any, number: int) -> Any:
        kind = type(value)
        if kind in ERRORS:
            return ["error", number, *self._encode_all((kind, errors.arguments(value)))]
        base = foundation(kind)
        if base in MUTABLE_BASES:
            contents: Any = self._share(type_name(base), value)
        elif issubclass(base, BaseExceptionGroup):
            contents = self._encode(errors.arguments(value))
        else:
            contents = self._encode(FROZEN_BASES[base](value)) if base in FROZEN_BASES else None
        return ["handle", number, self._encode_class(kind), contents]

    def _encode_class(self, kind: type) -> Any:
        if kind in BASES or kind in ERRORS:
            return ["type", kind.__module__, kind.__name__]
        if is_handle(kind):
            return ["known", link_of(kind).number]
        if kind in self._mirrors:
            return ["known", self._mirrors[kind]]
        bases = [self._encode_class(base) for base in kind.__bases__]
        number = self._mirrors[kind] = self._next()
        library = not self.peer.owns(kind)
        self.objects[number] = kind
        if not is_plain_class(kind) and self.peer.library_name(kind) is None:
            self.numbers[id(kind)] = number
        own = vars(kind)
        specials = SPECIAL.intersection(own)
        description = [
            *(kind.__name__, kind.__qualname__, str(kind.__module__)),
            [name for name in specials if own[name] is not None],
            [name for name in specials if own[name] is None],
            []
            if library
            else [n for n in own if type(n) is str and not (self.peer.trusted and n[:1] == "_")],
            library,
            "iterable" if hasattr(type(kind), "__iter__") else "" if type(kind) is type else "other",
            any("__class__" in vars(base) for base in kind.__mro__ if base not in BASES),
        ]
        return ["class", number, bases, description]

    def _decode_all(self, raw: Any) -> list[Any]:
        if type(raw) is not list:
            raise Garbled
        if len(raw) > 8 and SCALARS.issuperset(map(type, raw)):
            return raw
        return [item if type(item) in SCALARS else _DECODERS[item[0]](self, *item[1:]) for item in raw]

    def _theirs(self, number: int) -> int:
        if type(number) is not int or number * self._sign >= 0 or number in self.objects:
            raise Garbled
        return number

    def _tuple(self, *items: Any) -> tuple[Any, ...]:
        return tuple(self._decode_all(list(items))) if items else ()

    def _new(self, number: int, raw: Any, interned: Any) -> Any:
        (value,) = self._decode_all([raw])
        value = sys.intern(value) if interned and not self.peer.trusted else value
        if len(self._remembered.values) > MAX_HANDLES:
            raise TooBig
        self._remembered.add(self._theirs(number), value, is_own=False)
        return value

    def _list(self, number: int, items: Any) -> Any:
        if type(items) is not list or not SCALARS.issuperset(map(type, items)):
            raise Garbled
        entry = self.ledger.add(self._theirs(number), items, _LIST)
        entry.seen, entry.grace = items.copy(), GRACE
        return items

    def _frozenset(self, *items: Any) -> frozenset[Any]:
        members: set[Any] = set()
        add_hashed(members.update, self._decode_all(list(items)))
        return frozenset(members)

    def _int(self, digits: str) -> int:
        if len(digits) > MAX_INTEGER_DIGITS:
            raise TooBig
        return int(digits, 16)

    def _bytes(self, start: int, end: int) -> bytes:
        value = self._received[start:end]
        self.peer.spend(len(value))  # slices may overlap
        return value

    def _container(self, name: str, number: int, *shell: Any) -> Any:
        value = ALL_CONTAINERS[name].make(*self._decode_all(list(shell)))
        if shell:
            self.peer.spend(getattr(value, "nbytes", 0))
        self.ledger.add(self._theirs(number), value, ALL_CONTAINERS[name])
        return value

    def _value(self, name: str, *parts: Any) -> Any:
        value = ALL_VALUES[name].build(*self._decode_all(list(parts)))
        self.peer.spend(40 * len(value[: 4 * MAX_ITEMS]) if type(value) is range else 0)
        return value

    def _singleton(self, name: str, which: str) -> Any:
        module, names = SINGLETONS[name]
        return getattr(import_module(module), names[names.index(which)])

    def _type(self, module: str, qualname: str) -> type:
        package = module.partition(".")[0]
        if any(name.startswith(f"{package}.") for name in (*ALL_VALUES, *ALL_CONTAINERS, *MARKERS)):
            import_module(package)
        kind = local_class(module, qualname)
        if kind is None or not is_plain_class(kind):
            raise Garbled
        return kind

    def _library(self, number: int, module: str, qualname: str) -> Any:
        value = self.peer.from_library(module, qualname)
        self._keep(value, self._theirs(number))
        return value

    def _error(self, number: int, *parts: Any) -> BaseException:
        kind, arguments = self._decode_all(list(parts))
        if kind not in ERRORS or type(arguments) is not tuple:
            raise Garbled
        error: BaseException = kind(*arguments)
        self._keep(error, self._theirs(number))
        return error

    def _class(self, number: int, raw_bases: Any, description: list[Any]) -> type:
        bases = tuple(self._decode_all(raw_bases))
        self._classes += 1
        if self._classes > MAX_CLASSES or sum(len(base.__mro__) for base in bases) > 500:
            raise TooBig
        if not all(isinstance(base, Mirror) or base in BASES or base in ERRORS for base in bases):
            raise Garbled
        self.peer.spend(0)
        kind = mirror(Link(self.peer, number), bases, description)
        self._keep(kind, self._theirs(number))
        return kind

    def _handle(self, number: int, raw_kind: Any, contents: Any) -> Any:
        (kind,) = self._decode_all([raw_kind])
        if kind is object:  # a bare `object()`, such as a sentinel, has nothing to forward
            handle = object()
            self._keep(handle, self._theirs(number))
            return handle
        if not isinstance(kind, Mirror):
            raise Garbled
        base = foundation(kind)
        if base in FROZEN_BASES:
            (frozen,) = self._decode_all([contents])
            if type(frozen) not in (base,):
                raise Garbled
            handle = base.__new__(kind, frozen)
        else:
            is_group = issubclass(base, BaseExceptionGroup)
            handle = base.__new__(kind, *(self._decode_all([contents])[0] if is_group else ()))
        object.__setattr__(handle, "_link", Link(self.peer, number))
        self._keep(handle, self._theirs(number))
        if base in MUTABLE_BASES:
            self.ledger.add(self._theirs(contents), handle, ALL_CONTAINERS[type_name(base)])
        return _run_there(handle) if type.__getattribute__(kind, "_poses_as") is CoroutineType else handle


async def _run_there(coroutine: Any) -> Any:
    """Wrap the handle of a coroutine in a real coroutine, which is all that an event loop accepts."""
    return await coroutine


_DECODERS: dict[str, Any] = {
    "known": lambda codec, number: codec.objects[number],
    "shared": lambda codec, number: codec.ledger.received(number).value,
    "same": lambda codec, number: codec._remembered.values[number],
    "new": Codec._new,
    "tuple": Codec._tuple,
    "list": Codec._list,
    "frozenset": Codec._frozenset,
    "int": Codec._int,
    "bytes": Codec._bytes,
    "container": Codec._container,
    "value": Codec._value,
    "singleton": Codec._singleton,
    "type": Codec._type,
    "library": Codec._library,
    "error": Codec._error,
    "raised": lambda codec, *parts: errors.with_details(*codec._decode_all(list(parts))),
    "class": Codec._class,
    "handle": Codec._handle,
}
