"""What the student's code may do with the objects that a check hands to it.

It may use them as the check's author meant: call a callback, read a field, use a mock or a file. It may
not travel from them to the rest of the trusted process, where the checks and expected values are.
"""

import os
import sys
from collections.abc import Callable
from enum import Enum
from functools import cache, wraps
from importlib import import_module
from types import (
    BuiltinFunctionType,
    CodeType,
    FrameType,
    FunctionType,
    MethodDescriptorType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any

from grader.sandbox.wire.handles import ALWAYS, MACHINERY, SPECIAL, is_handle

Step = Callable[[list[Any]], Any]

_DESCRIPTIVE = frozenset(
    {"__name__", "__qualname__", "__module__", "__doc__", "__class__"}
    | {
        "__annotations__",
        "__dataclass_fields__",
        "__match_args__",
        "__defaults__",
        "__kwdefaults__",
        "__slots__",
    }
)
_NEVER = frozenset(
    {"format", "format_map", "vformat", "get_field"}  # which walk attributes
    | {"mro", "obj", "base", "fget", "fset", "fdel"}  # which lead to more than was handed over
    | {"set_authorizer", "enable_load_extension"}  # which would let SQL open files
)
# The parts of the standard library whose objects do all their work while they are being asked.
_PASSIVE = """
abc argparse array ast asyncio.Future asyncio.Task asyncio.locks asyncio.queues builtins bz2 calendar codecs
collections concurrent.futures._base.Future configparser contextlib._GeneratorContextManager
contextlib.closing contextlib.nullcontext contextlib.suppress contextvars csv dataclasses datetime decimal
difflib email enum fractions functools gettext graphlib gzip hashlib hmac html http.cookies inspect io
ipaddress itertools json logging.Filter logging.Filterer logging.Formatter logging.Handler logging.LogRecord
logging.Logger logging.LoggerAdapter logging.NullHandler logging.RootLogger logging.StreamHandler lzma mmap
nt.DirEntry numbers operator optparse os._Environ os.stat_result pathlib posix.DirEntry pprint queue random
re shlex sqlite3 statistics string struct subprocess.CompletedProcess tarfile tempfile textwrap thread
threading.Barrier threading.BoundedSemaphore threading.Condition threading.Event threading.Semaphore time
traceback types typing unittest urllib.parse uuid warnings wave weakref.ReferenceType
weakref.WeakKeyDictionary weakref.WeakValueDictionary weakrefset xml zipfile zlib zoneinfo
"""
_PASSIVE_PREFIXES = tuple(f"{name}." for name in _PASSIVE.split())
_NEVER_PREFIXES = ("gi_", "cr_", "ag_", "tb_")
_COMPARING = ("__eq__", "__ne__", "__repr__")
_CODE_FIELDS = ("name", "flags", "argcount", "posonlyargcount", "kwonlyargcount")


def serving(steps: list[Step]) -> Any:
    """Run the next step. Each frame that this one calls counts as the student's request."""
    return steps.pop()(steps)


@cache  # so that a method which is read twice is equal to itself
def _as_students_request(method: Any) -> Any:
    """Wrap a method, so that it counts as the student's request whenever and wherever it is called."""
    return wraps(method, updated=())(lambda *args, **kwargs: serving([lambda _: method(*args, **kwargs)]))


def _is_active(kind: type) -> bool:
    """Whether objects of this class may act later, as an event loop, a pool or a log handler does."""
    if issubclass(kind, BaseException | Enum | tuple):
        return False
    module = str(kind.__module__)
    name = f"{module.lstrip('_')}.{kind.__qualname__}."
    return module.partition(".")[0] in sys.stdlib_module_names and not name.startswith(_PASSIVE_PREFIXES)


class AccessPolicy:
    def __init__(self, folder: str | None = None) -> None:
        self.classes_handed_over: set[int] = set()
        """The ids of the classes that a check has passed as arguments. The student's code may change these.
        """
        self.refused: BaseException | None = None
        """The last error that the student's code got here, and would not have got in one process."""
        self.library_objects: set[str] = set()
        """The class names of library objects that were handed over. C code may refuse their handles."""
        self._prefix = None if folder is None else os.path.join(folder, "")

    def is_teachers_file(self, filename: object) -> bool:
        return self._prefix is not None and isinstance(filename, str) and filename.startswith(self._prefix)

    def is_at_students_request(self, frame: FrameType | None, *others: CodeType) -> bool:
        """Whether the student asked for this, with no teacher's code, import or `others` in between."""
        while frame is not None and (code := frame.f_code) is not serving.__code__:
            # A frame without a module stands for one of the student's, and may have any name.
            if "__name__" in frame.f_globals and (
                code in others
                or self.is_teachers_file(code.co_filename)
                or code.co_filename.startswith("<frozen importlib")
            ):
                return False
            frame = frame.f_back
        return frame is not None

    def is_teachers(self, kind: type) -> bool:
        return self._is_teachers_module(kind.__module__)

    def _is_teachers_module(self, name: str) -> bool:
        module = sys.modules.get(name)
        return type(module) is ModuleType and self.is_teachers_file(vars(module).get("__file__"))

    def note(self, value: Any) -> None:
        """Note the class of a value that a check is handing to the student's code."""
        kind = type(value)
        # C code takes anything that acts as a function, an iterator or a file does.
        is_ordinary = kind.__module__ in ("builtins", "itertools", "_io", "unittest.mock")
        if kind is memoryview or not (is_ordinary or issubclass(kind, type) or self.is_teachers(kind)):
            self.library_objects.add(kind.__name__)

    def library_name(self, value: Any) -> tuple[str, str] | None:
        """A library's function, class or module is sent by name, and the student's side uses its own."""
        if type(value) is ModuleType:
            module, qualname = value.__name__, ""
        elif issubclass(type(value), type | FunctionType | BuiltinFunctionType) and not is_handle(value):
            module, qualname = value.__module__, value.__qualname__
        elif type(value) is MethodDescriptorType:
            module, qualname = value.__objclass__.__module__, value.__qualname__
        else:
            return None
        if (
            type(module) is not str
            or module.partition(".")[0] in MACHINERY
            or self._is_teachers_module(module)
        ):
            return None
        found: Any = sys.modules.get(module)
        if type(found) is not ModuleType:
            return None
        for name in filter(None, qualname.split(".")):
            found = getattr(found, name, None)
        return (module, qualname) if found is value else None

    def perform(
        self, operations: dict[str, Callable[..., Any]], operation: str, args: tuple[Any, ...]
    ) -> Any:
        target = args[0]
        if operation == "special" and args[2] in _COMPARING and type(target).__name__.startswith("Approx"):
            return operations[operation](*args)
        if operation == "bind" or self._is_closed(target):
            raise self.refusal("the check's own machinery is out of reach")
        if _is_active(type(target)):
            raise self.refusal(f"a {type(target).__name__} could act outside the sandbox")
        if operation in ("getattr", "setattr", "delattr"):
            name = args[1]
            if type(name) is not str:
                raise TypeError("attribute name must be a string")
            if operation == "getattr" and name in ("__dict__", "__signature__", "__code__"):
                return self._described(target, name)
            if not (self._may_read if operation == "getattr" else self._may_write)(target, name):
                error = AttributeError(f"{type(target).__name__!r} object has no attribute {name!r}")
                raise self.refusal(str(error)) if operation != "getattr" or name in dir(target) else error
        elif (
            operation == "special"
            and args[2] in ("__set__", "__delete__", "__set_name__")
            and type(target) is not property
        ):
            raise self.refusal(args[2])
        value = operations[operation](*args)
        if operation == "getattr" and type(value) in (MethodType, BuiltinFunctionType):
            is_teachers = type(value) is MethodType and self._is_teachers_module(value.__module__)
            if not (is_teachers or self.library_name(value)):
                return _as_students_request(value)
        return value

    def refusal(self, message: str) -> BaseException:
        self.refused = AttributeError(message)
        return self.refused

    def _described(self, target: Any, name: str) -> Any:
        """A reduced `__code__`, `__signature__` or `__dict__`, which leads to no other object."""
        if name == "__code__":
            code = target.__code__
            count = code.co_argcount + code.co_kwonlyargcount + (code.co_flags >> 2 & 3).bit_count()
            fields = {f"co_{field}": getattr(code, f"co_{field}") for field in _CODE_FIELDS}
            return SimpleNamespace(**fields, co_varnames=code.co_varnames[:count])
        if name == "__signature__":
            try:
                return import_module("inspect").signature(target)
            except (TypeError, ValueError):
                raise AttributeError(name) from None
        own = target.__dict__
        shown = {key: item for key, item in own.items() if self._may_read(target, key)}
        return own if len(shown) == len(own) and self.is_teachers(type(target)) else shown

    def _is_closed(self, target: Any) -> bool:
        if is_handle(target) or self.library_name(target) is not None:  # the student's side has its own
            return True
        if issubclass(type(target), type):
            return not self.is_teachers(target)  # such as the class of a file, which opens any other
        package = str(type(target).__module__).partition(".")[0]
        return package in MACHINERY and package != "unittest"

    def _may_read(self, target: Any, name: str) -> bool:
        if type(target).__module__.startswith(("sklearn.", "dataclasses")) and (
            name[:2] != "__" or name.startswith("__sklearn")
        ):
            return True  # their functions read an estimator's or a field's private parts
        if name.startswith("__"):
            if name in ALWAYS:
                method = getattr(target if issubclass(type(target), type) else type(target), name)
                return self.is_teachers_file(getattr(getattr(method, "__code__", None), "co_filename", None))
            return name in _DESCRIPTIVE or (
                name in SPECIAL and name not in ("__get__", "__set__", "__delete__")
            )
        kind = target if issubclass(type(target), type) else type(target)
        mock = sys.modules.get("unittest.mock")
        if mock is not None and issubclass(kind, mock.NonCallableMock):
            # A mock's own interface could forge its record of calls, or set any attribute anywhere.
            return not name.startswith(("_mock", "_spec", "method_calls")) and not hasattr(mock.Mock, name)
        if "_mock_delegate" in dir(getattr(target, "mock", None)) if kind is FunctionType else False:
            return False  # an autospecced function carries the same interface
        definer = next((base for base in kind.__mro__ if name in vars(base)), kind)
        if self.is_teachers(definer) or kind is FunctionType:
            return not (name.startswith("_") and any(base.__name__ == "TestCase" for base in kind.__mro__))
        if definer.__module__ in ("unittest.case", "functools") or _is_active(definer):
            return False
        is_field = name in getattr(target, "__dict__", ()) and kind is not target
        return not name.startswith("_") and (
            is_field or not (name.startswith(_NEVER_PREFIXES) or name in _NEVER)
        )

    def _may_write(self, target: Any, name: str) -> bool:
        if id(target) in self.classes_handed_over:
            return name[:2] != "__" or name in SPECIAL or name in ALWAYS
        is_ordinary = name[:2] != "__" or name in ("__name__", "__qualname__", "__doc__")
        return not issubclass(type(target), type) and is_ordinary and self._may_read(target, name)
