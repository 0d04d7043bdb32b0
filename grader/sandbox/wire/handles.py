"""Handles: local stand-ins for objects and classes that live in the other process.

Each remote class gets a local mirror with the same ancestry and the same special methods, and a handle
is an instance of its class's mirror. So `isinstance`, `except`, `callable` and operators need no tricks.
"""

import io
import sys
import types
from collections.abc import Generator, Mapping
from typing import Any, Protocol

BINARY = (
    *("add", "sub", "mul", "matmul", "truediv", "floordiv", "mod", "divmod", "pow"),
    *("lshift", "rshift", "and", "xor", "or"),
)
_OTHER = (
    "eq ne lt le gt ge hash bool len iter next reversed contains getitem setitem delitem missing call "
    "neg pos abs invert complex int float index round trunc floor ceil bytes fspath enter exit "
    "aiter anext aenter aexit await get set delete set_name"
)
SPECIAL = frozenset(
    [f"__{side}{name}__" for name in BINARY for side in ("", "r", "i")]
    + [f"__{name}__" for name in _OTHER.split()]
)
"""The special methods that a mirror has if, and only if, its original does."""
ALWAYS = frozenset({"__repr__", "__str__", "__format__", "__dir__", "__init__"})

_OWN_TO_CLASSES = frozenset(
    {"__name__", "__qualname__", "__module__", "__class__", "mro", "__bases__", "__base__"}
    | {"__subclasscheck__", "__instancecheck__", "__init_subclass__", "__copy__"}
)
_OWN_TO_ERRORS = frozenset(
    {"__traceback__", "__context__", "__cause__", "__suppress_context__", "__notes__"}
    | {"with_traceback", "add_note"}
)
_NEVER_FORWARDED = {
    # NumPy and ctypes read raw memory at whatever address these name.
    *("__array_interface__", "__array_struct__", "__cuda_array_interface__", "__dlpack__", "_as_parameter_"),
    # By these an object would answer in place of `numpy.allclose` or of a frame's operators.
    *("__array_function__", "__array_ufunc__", "__array_wrap__", "__array_priority__", "__pandas_priority__"),
}
# An object that passed for one of theirs could steer the run: a skip, say, or a rejected example.
MACHINERY = frozenset({"pytest", "_pytest", "pluggy", "unittest", "hypothesis", "grader", "bdb", "doctest"})
_WRITTEN_IN_PYTHON = 1 << 9  # Py_TPFLAGS_HEAPTYPE
_namespace = vars(type)["__dict__"].__get__  # works while a class is still being made
_picklers: dict[int, "Caller"] = {}
_snapshots: list[Any] = []
# No handle passes for one of these, which the wire and the comparisons tell by their type.
_NEVER_POSED = {
    type(None), bool, int, float, complex, str, bytes, bytearray, tuple, list, dict, set, frozenset,
}  # fmt: skip
_NAMELESS = {
    k.__name__: k for k in vars(types).values() if isinstance(k, type) and k.__module__ == "builtins"
}


class Caller(Protocol):
    """What a handle needs of its end of the wire."""

    trusted: bool

    def request(self, operation: str, *args: Any) -> Any: ...
    def step(self, handle: Any, step: str, operation: str, *args: Any) -> Any: ...
    def attribute(self, handle: Any, name: str) -> Any: ...
    def call(self, handle: Any, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Any: ...
    def special(self, handle: Any, owner: type | None, name: str, args: tuple[Any, ...]) -> Any: ...
    def wait_for(self, handle: Any) -> Generator[Any, None, Any]: ...
    def was_idle(self, seconds: float) -> None: ...


class Link:
    """Which object of which process a handle stands for."""

    __slots__ = ("number", "origin", "peer", "places", "withheld")

    def __init__(self, peer: Caller, number: int) -> None:
        self.peer = peer
        self.number = number
        self.origin: Any = None
        """How the handle was first reached, for those who want to name it."""
        self.places: set[tuple[str, str]] = set()
        """The places at which the object has reached a check, for the object guard."""
        self.withheld: tuple[Any, str] | None = None
        """The owner and the attribute's name, if this is an attribute of an object that may not be asked."""


class Mirror(type):
    """The type of mirrored classes."""

    def __new__(cls, name: str, bases: tuple[type, ...], namespace: dict[str, Any], **options: Any) -> Any:
        # A `class` statement with a mirror among its bases: the real class must be made over there.
        cell = namespace.pop("__classcell__", None)
        namespace.pop("__classdictcell__", None)
        peer = next(link_of(base).peer for base in bases if isinstance(base, Mirror))
        made = peer.request("subclass", name, bases, tuple(namespace.items()), tuple(options.items()))
        if cell is not None:
            cell.cell_contents = made
        return made

    def __init__(cls, *args: Any, **options: Any) -> None:
        pass

    def mro(cls) -> list[type]:
        # Coming after `object`, the local twins of library classes answer `isinstance` and nothing else.
        order = type.mro(cls)
        twins = (_namespace(kind)["_twin"] for kind in order if isinstance(kind, Mirror))
        return list(dict.fromkeys([*order, *(twin for twin in twins if twin is not None)]))

    def __getattribute__(cls, name: str) -> Any:
        if name == "__class__" and _own(cls, "_has_metaclass"):
            return _as_local(_getattr(cls, name))
        if name == "__mro__":
            order = _own(cls, name)
            return order[: order.index(object) + 1]
        if name in _OWN_TO_CLASSES or (name == "__dict__" and _own(cls, "_is_library")):
            return type.__getattribute__(cls, name)
        return _getattr(cls, name)

    def __eq__(cls, other: object) -> bool:
        return cls is other or _as_local(cls) is other

    __hash__ = type.__hash__

    def __instancecheck__(cls, value: Any) -> bool:
        return type.__instancecheck__(cls, value) or _ask_metaclass(cls, "__instancecheck__", value)

    def __subclasscheck__(cls, kind: type) -> bool:
        return type.__subclasscheck__(cls, kind) or _ask_metaclass(cls, "__subclasscheck__", kind)

    def __setattr__(cls, name: str, value: Any) -> None:
        link_of(cls).peer.request("setattr", cls, name, value)

    def __delattr__(cls, name: str) -> None:
        link_of(cls).peer.request("delattr", cls, name)

    def __call__(cls, /, *args: Any, **kwargs: Any) -> Any:
        return link_of(cls).peer.call(cls, args, kwargs)

    def __dir__(cls) -> Any:
        return link_of(cls).peer.request("dir", cls)


def _ask_metaclass(mirror: type, name: str, value: Any) -> bool:
    """Ask the real class. An abstract class or a protocol accepts classes that do not inherit from it."""
    peer = link_of(mirror).peer
    return (
        peer.trusted
        and _own(mirror, "_has_metaclass")
        and peer.request("special", mirror, None, name, value) is True
    )


def _as_local(kind: Any) -> Any:
    """A library's class in place of its mirror."""
    return (_namespace(kind)["_local"] or kind) if issubclass(type(kind), Mirror) else kind


def class_of(value: Any) -> Any:
    """What `type` would give in the process where the value lives."""
    if issubclass(type(value), Mirror):
        return value.__class__ if _own(value, "_has_metaclass") else type
    return _as_local(type(value))


def _on_class(name: str) -> Any:
    return lambda cls, *args: link_of(cls).peer.request("special", cls, None, name, *args)


class EnumMirror(Mirror):
    """The mirror of a class that is itself a collection."""

    __iter__, __reversed__ = _on_class("__iter__"), _on_class("__reversed__")
    __len__, __contains__ = _on_class("__len__"), _on_class("__contains__")
    __getitem__ = _on_class("__getitem__")

    def __bool__(cls) -> bool:
        return True


class _Inherited:
    """An ordinary attribute of a mirror. Only `super()` gets this far: handles forward the rest."""

    def __init__(self, owner: list[type], name: str) -> None:
        self.owner = owner
        self.name = name

    def __get__(self, instance: Any, kind: type) -> Any:
        return link_of(kind).peer.request("bind", instance, kind, self.owner[0], self.name)


def _own(mirror: type, name: str) -> Any:
    return type.__getattribute__(mirror, name)


def is_handle(value: Any) -> bool:
    return issubclass(type(type(value)), Mirror) or issubclass(type(value), Mirror)


def is_librarys(handle: Any) -> bool:
    """Whether the other side says that the object's class is a library's."""
    return isinstance(type(handle), Mirror) and bool(_own(type(handle), "_is_library"))


def link_of(handle: Any) -> Link:
    if issubclass(type(handle), Mirror):
        return type.__getattribute__(handle, "_class_link")  # type: ignore[no-any-return]
    return object.__getattribute__(handle, "_link")  # type: ignore[no-any-return]


def _getattr(handle: Any, name: str) -> Any:
    if name in _NEVER_FORWARDED:
        raise AttributeError(name)
    return link_of(handle).peer.attribute(handle, name)


def _getattribute(handle: Any, name: str) -> Any:
    kind = type(handle)
    if name == "__class__" and not _own(kind, "_disguised"):
        return _own(kind, "_poses_as") or kind
    if name == "_asyncio_future_blocking":  # or a future would pass for one of this side's event loop
        return None
    if name in ("__copy__", "__deepcopy__"):
        return lambda *memo: _copy(handle, bool(memo))
    if name == "__reduce_ex__":
        return lambda protocol: _reduce(handle)
    if name in _OWN_TO_ERRORS and issubclass(kind, BaseException):
        return object.__getattribute__(handle, name)
    return _getattr(handle, name)


def _copy(handle: Any, deep: bool) -> Any:
    link = link_of(handle)
    copy = link.peer.step(handle, "__call__", "copy", handle, deep)
    if is_handle(copy):
        link_of(copy).places |= link.places
    return copy


def _reduce(handle: Any) -> tuple[Any, ...]:
    """A handle is pickled and unpickled where its object lives."""
    peer = link_of(handle).peer
    _picklers[id(peer)] = peer
    if peer.trusted:
        return _unpickle, (id(peer), peer.request("pickle", handle))
    # The trusted side unpickles nothing that has been over here, so it keeps a copy instead.
    _snapshots.append(peer.request("snapshot", handle))
    return _restore, (len(_snapshots) - 1,)


def _restore(number: int) -> Any:
    return _snapshots[number].__deepcopy__({})


def _unpickle(peer: int, data: Any) -> Any:
    return _picklers[peer].request("unpickle", data)


def _setattr(handle: Any, name: str, value: Any) -> None:
    if name in _OWN_TO_ERRORS and issubclass(type(handle), BaseException):
        object.__setattr__(handle, name, value)
    else:
        link_of(handle).peer.request("setattr", handle, name, value)


def _no_attribute(handle: Any, name: str) -> Any:
    raise AttributeError(f"{type(handle).__name__!r} object has no attribute {name!r}")


_COMMON = {
    "__getattribute__": _getattribute,
    "__setattr__": _setattr,
    "__delattr__": lambda handle, name: link_of(handle).peer.request("delattr", handle, name),
    "__copy__": lambda handle: _copy(handle, False),
}


def _forwarder(owner: list[type], name: str) -> Any:
    if name == "__await__":
        return lambda handle: link_of(handle).peer.wait_for(handle)
    if name == "__call__":
        return lambda handle, /, *args, **kwargs: link_of(handle).peer.call(handle, args, kwargs)
    if name == "__init__":
        return _Inherited(owner, name)
    return lambda handle, *args: link_of(handle).peer.special(handle, owner[0], name, args)


def local_class(module: str, qualname: str) -> type | None:
    """The library class of that name, if this process has it loaded already. Nothing is imported."""
    if module.partition(".")[0] in MACHINERY or type(sys.modules.get(module)) is not types.ModuleType:
        return None
    found = vars(sys.modules[module]).get(qualname, _NAMELESS.get(qualname) if module == "builtins" else None)
    return found if issubclass(type(found), type) and not is_handle(found) else None


def mirror(link: Link, bases: tuple[type, ...], description: list[Any]) -> type:
    """Make the mirror of the class that `codec` described."""
    name, qualname, module, specials, unset, names, library, metaclass, disguised = description
    owner: list[type] = []
    local = local_class(module, qualname) if library else None
    local = None if local in _NEVER_POSED else local
    is_harmless = local is not None and local.__flags__ & _WRITTEN_IN_PYTHON and not hasattr(local, "__del__")
    twin = local if is_harmless else None
    inherited = SPECIAL.intersection(vars(twin)) if twin else ()
    namespace: dict[str, Any] = {
        **{key: _Inherited(owner, key) for key in names if not key.startswith("__")},
        **{key: _forwarder(owner, key) for key in SPECIAL.intersection(specials).union(ALWAYS, inherited)},
        **dict.fromkeys(SPECIAL.intersection(unset)),
        **_COMMON,
        "__qualname__": qualname,
        "__module__": module,
        "_class_link": link,
        "_is_library": bool(library),
        "_disguised": bool(disguised),
        "_poses_as": None if local is None or issubclass(local, (type, BaseException)) else local,
        "_twin": twin,
        "_local": local,
        "_has_metaclass": bool(metaclass),
    }
    if twin is not None and hasattr(twin, "__getattr__"):
        namespace["__getattr__"] = _no_attribute
    kind = (
        EnumMirror
        if metaclass == "iterable" or any(isinstance(base, EnumMirror) for base in bases)
        else Mirror
    )
    try:
        owner.append(type.__new__(kind, name, bases, dict(namespace)))
    except TypeError:  # the twin's instances are laid out in another way
        owner.append(type.__new__(kind, name, bases, namespace | {"_twin": None}))
    if local is not None and module == "_io":  # pandas tells text from bytes by these
        for stream in (io.TextIOBase, io.BufferedIOBase, io.RawIOBase):
            if issubclass(local, stream):
                stream.register(owner[0])
    return owner[0]
