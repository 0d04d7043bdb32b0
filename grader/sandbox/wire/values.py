"""The standard library's value types: how each is taken apart, and how it is built from untrusted parts.

The table is keyed by name, so that a module is imported only when one of its values crosses.
"""

from collections.abc import Callable
from functools import reduce
from importlib import import_module
from operator import or_
from types import GenericAlias, MappingProxyType
from typing import Any, NamedTuple

from grader.sandbox.wire.frames import TooBig

MAX_FRACTION_BITS = 1 << 18  # reducing a fraction takes quadratic time


class ValueType(NamedTuple):
    parts: Callable[[Any], tuple[Any, ...]]
    """Raises `NotPlain` for a value that must stay behind a handle after all."""
    build: Callable[..., Any]


class NotPlain(Exception):
    pass


def _by_fields(module: str, name: str, *fields: str, keyword: str = "") -> ValueType:
    """A type whose constructor takes its fields in order, with perhaps one more by keyword."""
    every = (*fields, keyword) if keyword else fields

    def build(*parts: Any) -> Any:
        return getattr(import_module(module), name)(
            *parts[: len(fields)], **({keyword: parts[-1]} if keyword else {})
        )

    return ValueType(lambda value: tuple(getattr(value, field) for field in every), build)


def _by_text(module: str, name: str) -> ValueType:
    return ValueType(
        lambda value: (str(value),), lambda text: getattr(import_module(module), name)(str(text))
    )


def _wrapper(name: str, field: str) -> ValueType:
    """A `collections` type that keeps its contents in one attribute, which crosses as shared data."""

    def build(contents: Any) -> Any:
        if type(contents) not in (list, dict, str):
            raise TypeError(name)
        wrapper = object.__new__(getattr(import_module("collections"), name))
        setattr(wrapper, field, contents)
        return wrapper

    return ValueType(lambda value: (getattr(value, field),), build)


def _clock(name: str, *fields: str) -> ValueType:
    plain = _by_fields("datetime", name, *fields, "tzinfo", keyword="fold")

    def parts(value: Any) -> tuple[Any, ...]:
        *numbers, zone, fold = plain.parts(value)
        if zone is not None and type_name(type(zone)) not in VALUES:
            # A hand-written tzinfo cannot cross, but the offset that it gives at this moment can.
            zone = import_module("datetime").timezone(value.utcoffset())
        return (*numbers, zone, fold)

    return ValueType(parts, plain.build)


def _fraction(numerator: int, denominator: int) -> Any:
    if max(numerator.bit_length(), denominator.bit_length()) > MAX_FRACTION_BITS:
        raise TooBig
    return import_module("fractions").Fraction(numerator, denominator)


def _signature(signature: Any) -> tuple[Any, ...]:
    parameters = ((p.name, int(p.kind), p.default, p.annotation) for p in signature.parameters.values())
    return (signature.return_annotation, *parameters)


def _build_signature(returns: Any, *parameters: tuple[str, int, Any, Any]) -> Any:
    inspect = import_module("inspect")
    built = [inspect.Parameter(name, kind, default=d, annotation=a) for name, kind, d, a in parameters]
    return inspect.Signature(built, return_annotation=returns)


def _alias(alias: Any) -> tuple[Any, ...]:
    """An annotation such as `List[int]`, as a name in `typing` and what goes in its brackets."""
    typing = import_module("typing")
    name = (
        "Union"
        if type(alias).__name__ == "_UnionGenericAlias"
        else getattr(alias.__origin__, "_name", alias._name)
    )
    if name not in typing.__all__:
        raise NotPlain
    arguments = typing.get_args(alias)
    if name == "Callable" and arguments and type(arguments[0]) is list:
        return name, tuple(arguments[0]), arguments[1]
    return name, *arguments


def _build_alias(name: str, *arguments: Any) -> Any:
    typing = import_module("typing")
    form = getattr(typing, typing.__all__[typing.__all__.index(name)])
    if name != "Union" and not type(form).__name__.startswith(
        "_"
    ):  # a function or a class, and no special form
        raise ValueError(name)
    if name == "Callable" and arguments and type(arguments[0]) is tuple:
        arguments = (list(arguments[0]), *arguments[1:])
    return form[arguments if len(arguments) > 1 else arguments[0]] if arguments else form


def _slot(method: Any) -> tuple[Any, ...]:
    """Send a method of `object` by name, so that `Point.__repr__ is object.__repr__` works."""
    name = method.__name__
    if _SLOTS.get(name) is not method:
        raise NotPlain
    return (name,)


_SLOT_NAMES = ("repr", "str", "init", "hash", "eq", "ne", "lt", "le", "gt", "ge")
_SLOTS = {f"__{name}__": vars(object)[f"__{name}__"] for name in _SLOT_NAMES}
_ALIASES = (
    "_GenericAlias", "_SpecialGenericAlias", "_UnionGenericAlias", "_LiteralGenericAlias",
    "_CallableGenericAlias", "_TupleType", "_CallableType",
)  # fmt: skip
_VIEWS = {
    "keys": ValueType(lambda view: (dict.fromkeys(view),), dict.keys),
    "values": ValueType(lambda view: (dict(enumerate(view)),), dict.values),
    "items": ValueType(lambda view: (dict(view),), dict.items),
}
_FORWARD = ValueType(
    lambda name: (name.__forward_arg__,), lambda text: import_module("typing").ForwardRef(text[:200])
)
_DAY = ("year", "month", "day")
_TIME = ("hour", "minute", "second", "microsecond")

VALUES: dict[str, ValueType] = {
    "builtins.complex": _by_fields("builtins", "complex", "real", "imag"),
    "builtins.range": _by_fields("builtins", "range", "start", "stop", "step"),
    "builtins.slice": _by_fields("builtins", "slice", "start", "stop", "step"),
    **{f"builtins.{kind}_{name}": view for kind in ("dict", "odict") for name, view in _VIEWS.items()},
    "builtins.mappingproxy": ValueType(lambda view: (dict(view),), MappingProxyType),
    "types.GenericAlias": ValueType(lambda alias: (alias.__origin__, alias.__args__), GenericAlias),
    "types.UnionType": ValueType(lambda union: union.__args__, lambda *kinds: reduce(or_, kinds)),
    # From Python 3.14, `int | None` and `Optional[int]` are one type, and `ForwardRef` has moved.
    "typing.Union": ValueType(lambda union: union.__args__, lambda *kinds: _build_alias("Union", *kinds)),
    **dict.fromkeys(("typing.ForwardRef", "annotationlib.ForwardRef"), _FORWARD),
    **{f"typing.{name}": ValueType(_alias, _build_alias) for name in _ALIASES},
    "builtins.wrapper_descriptor": ValueType(_slot, _SLOTS.__getitem__),
    "collections.ChainMap": _wrapper("ChainMap", "maps"),
    "collections.UserDict": _wrapper("UserDict", "data"),
    "collections.UserList": _wrapper("UserList", "data"),
    "collections.UserString": _wrapper("UserString", "data"),
    "decimal.Decimal": _by_text("decimal", "Decimal"),
    "fractions.Fraction": ValueType(lambda value: (value.numerator, value.denominator), _fraction),
    "datetime.date": _by_fields("datetime", "date", *_DAY),
    "datetime.time": _clock("time", *_TIME),
    "datetime.datetime": _clock("datetime", *_DAY, *_TIME),
    "datetime.timedelta": _by_fields("datetime", "timedelta", "days", "seconds", "microseconds"),
    "datetime.timezone": ValueType(
        lambda zone: zone.__getinitargs__(), lambda *parts: import_module("datetime").timezone(*parts)
    ),
    "zoneinfo.ZoneInfo": _by_fields("zoneinfo", "ZoneInfo", "key"),
    "uuid.UUID": _by_text("uuid", "UUID"),
    "re.Pattern": _by_fields("re", "compile", "pattern", "flags"),
    "inspect.Signature": ValueType(_signature, _build_signature),
    **{
        f"pathlib.{name}": _by_text("pathlib", name)
        for name in ("PosixPath", "WindowsPath", "PurePosixPath", "PureWindowsPath")
    },
}

SINGLETONS = {
    # by the name of their type: where to find the values that are compared by identity
    "builtins.ellipsis": ("builtins", ("Ellipsis",)),
    "builtins.NotImplementedType": ("builtins", ("NotImplemented",)),
    "dataclasses._FIELD_BASE": ("dataclasses", ("_FIELD", "_FIELD_CLASSVAR", "_FIELD_INITVAR")),
    "dataclasses._MISSING_TYPE": ("dataclasses", ("MISSING",)),
    "pandas.NAType": ("pandas", ("NA",)),
    "pandas.NaTType": ("pandas", ("NaT",)),
}


def type_name(kind: type) -> str:
    """The top-level package and the name: libraries move classes between their private modules."""
    return f"{str(kind.__module__).partition('.')[0]}.{kind.__qualname__}"
