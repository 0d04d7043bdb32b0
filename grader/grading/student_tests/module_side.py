"""The process that holds one version of the teacher's module, and answers the student's tests.

It is the trusted end of the wire, as a check's process is. It is confined too, since the tests choose its
arguments. Its source is never on the disk.
"""

import ast
import builtins
import io
import logging
import os
import sys
from collections.abc import Callable
from functools import cached_property
from importlib import import_module, reload
from importlib.machinery import ModuleSpec
from types import FrameType, ModuleType
from typing import Any, NoReturn

from grader.grading.checks.remote_module import spec_among
from grader.grading.student_tests import seeding
from grader.grading.student_tests.disguise import DECORATOR, Disguise, added_names
from grader.grading.student_tests.module_policy import ModulePolicy
from grader.sandbox.inside import notices
from grader.sandbox.inside.child import Child
from grader.sandbox.wire.frames import Garbled
from grader.sandbox.wire.peer import Peer

_FIRST_REPORT = 1024
_APPLIED = {
    "os": ("chdir", "environ.pop", "environ.__setitem__"),
    "random": ("setstate",),
    "numpy": ("seterr", "set_printoptions"),
    "numpy.random": ("set_state",),
}
_WRITING = os.O_WRONLY | os.O_RDWR
_CHANGES_FILES = ("os.remove", "os.rename", "os.mkdir", "os.rmdir", "os.truncate", "sqlite3.connect")


def main(child: Child) -> NoReturn:
    try:
        # Where an object lies in memory would otherwise tell how much code was compiled before it.
        _padding = [bytes(size) for size in range(0, 512, 16) for _ in range(os.urandom(1)[0] % 64)]
        seeding.repeat(1)
        server = _Server(child, *child.channel.receive()[0])
        with server.lock:
            while True:
                body = server.receive()[1]
                server.lock.release()  # so that the module's threads can call back
                reply = server.answer(*body)
                server.lock.acquire()
                server.send(*reply)
    finally:
        os._exit(0)


class _Server(Peer):
    """The module's end of the wire. It is also the finder and loader of the module's files."""

    trusted = True

    def __init__(
        self,
        child: Child,
        folder: str,
        offered: list[str],
        files: dict[str, str],
        right: dict[str, str],
        most_steps: int | None,
    ) -> None:
        super().__init__(child.channel)
        self._child, self._folder, self._files, self._right = child, folder, files, right
        self._most_steps, self._steps, self._reported = most_steps, 0, _FIRST_REPORT
        self._offered, self._has_written = offered, False
        self._policy = ModulePolicy(folder)
        self._disguise = Disguise()
        self._builtins = {**vars(builtins), DECORATOR: self._disguise.signed_like}
        self.operations |= {"subclass": child.operations["subclass"], "import": self._import}
        self._printed = (io.BytesIO(), io.BytesIO())
        sys.stdout, sys.stderr = self._streams = [
            io.TextIOWrapper(raw, "utf-8", "backslashreplace", "\n", write_through=True)
            for raw in self._printed
        ]
        logging.root.addHandler(logging.NullHandler())  # under pytest, the root logger has handlers
        sys.path.remove(os.getcwd())  # the tests could have the module write a library there
        os.chdir(folder)
        sys.meta_path.insert(0, self)
        sys.addaudithook(self._audit)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        return spec_among(self._files, name, self)

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: Any) -> None:
        file = module.__name__.replace(".", "/") + ("/__init__.py" if hasattr(module, "__path__") else ".py")
        source, right = self._files.get(file, ""), self._right.get(file, "")
        module.__file__ = os.path.join(self._folder, *file.split("/"))
        module.__builtins__ = self._builtins
        try:
            self._policy.hidden[module.__name__] = added_names(source, right)
            exec(self._disguise.compile(source, right, module.__file__), vars(module))
        except BaseException:
            self._tell("unloadable")
            raise

    def perform(self, operation: str, args: tuple[Any, ...]) -> Any:
        if self._depth == 1:
            self._steps = 0
            sys.settrace(self._on_call)
        if operation == "import":
            return self._import(*args)
        # Only what the module has handed over. A plain value's methods include `str.format`.
        is_known = args and (self.codec.numbers.get(id(args[0]), 0) > 0 or issubclass(type(args[0]), type))
        if not is_known and operation != "subclass":
            raise Garbled
        return self._policy.perform(self.operations, operation, args)

    def _import(self, name: Any, again: Any) -> ModuleType:
        if type(name) is not str or spec_among(self._offered, name, self) is None:
            raise Garbled
        return reload(sys.modules[name]) if again else import_module(name)

    def _on_call(self, frame: FrameType, event: str, _: Any) -> Callable[..., Any] | None:
        return self._on_step if self._policy.is_teachers_file(frame.f_code.co_filename) else None

    def _on_step(self, frame: FrameType, event: str, _: Any) -> Callable[..., Any]:
        """All code is on one line, so a step is a call or a round of a loop."""
        self._steps += 1
        if self._steps > self._reported and self._most_steps is None:
            self._reported *= 2
            self._tell("steps", self._reported)
        elif self._most_steps and self._steps > self._most_steps:
            raise BaseException("The call does not end.")  # which `except Exception` does not stop
        return self._on_step

    def _audit(self, event: str, args: tuple[Any, ...]) -> None:
        if not self._has_written and (event in _CHANGES_FILES or (event == "open" and args[2] & _WRITING)):
            self._has_written = True
            self._tell("wrote")

    def _tell(self, event: str, count: int = 0) -> None:
        """Send the grader an event, which it does not pass on to the tests."""
        self.channel.send(f'{{"event": "{event}", "count": {count}}}')

    def aside(self, kind: str) -> Any:
        printed = tuple(raw.getvalue() for raw in self._printed)
        for raw in self._printed:
            raw.truncate(raw.seek(0))
        noticed = notices.take()
        return (*printed, noticed) if any(printed) or noticed else None

    def hear(self, aside: Any) -> None:
        """Apply those changes of the tests' process that cannot be used to read the module's code."""
        for news in aside:
            match news:
                case ("patch", "builtins", str(name), *value) if not name.startswith("_"):
                    self._builtins[name] = value[0] if value else getattr(builtins, name, None)
                case ("patch", str(module), str(name), *_) if self._uses(module, name):
                    self._child.hear([news])
                case ("apply", str(module), str(name), *_) if name in _APPLIED.get(module, ()):
                    self._child.hear([news])
                case ("listen" | "level" | "decimal", *_) | ("generator", "random" | "numpy.random"):
                    self._child.hear([news])

    def _uses(self, module: str, dotted: str) -> bool:
        """Whether the right version names this attribute of a library, or reads it through `input`."""
        *owners, name = dotted.split(".")
        package = "os" if module == os.path.__name__ else module.partition(".")[0]
        packages, names = self._named
        is_named = package in packages and name in names and len(owners) < 2 and "._" not in f".{dotted}"
        return is_named or (module, dotted) in (("sys", "stdin"), ("sys", "argv"))

    @cached_property
    def _named(self) -> tuple[set[str], set[str]]:
        packages, names = set(), set()
        for node in (node for source in self._right.values() for node in ast.walk(ast.parse(source))):
            match node:
                case ast.Import(aliases):
                    packages |= {alias.name.partition(".")[0] for alias in aliases}
                case ast.ImportFrom(str(module), aliases):
                    packages.add(module.partition(".")[0])
                    names |= {alias.name for alias in aliases}
                case ast.Attribute(attr=name):
                    names.add(name)
        return packages, names

    def owns(self, kind: type) -> bool:
        return self._policy.is_teachers(kind)

    def library_name(self, value: Any) -> tuple[str, str] | None:
        return self._policy.library_name(value)
