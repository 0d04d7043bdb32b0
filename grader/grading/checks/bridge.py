"""Makes the student's modules importable by checks, though their code is in another process."""

import builtins
import os
import re
import sys
from collections.abc import Mapping
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from types import CodeType, ModuleType
from typing import Any

from grader.grading import facts
from grader.grading.checks.imported import Placeholder, StudentModule
from grader.grading.checks.process_state import input_is_supplied
from grader.sandbox.session import Session, top_modules
from grader.sandbox.trouble import Trouble
from grader.sandbox.wire.handles import is_handle, link_of

PYPLOT = "matplotlib.pyplot"
# By `from ID import *` these would steer pytest.
_NOT_BY_STAR = re.compile(r"_|pytest|(?i:(set_?up|tear_?down)_?(module|function)?$)")


class NeedsStudent(BaseException):
    """The checks did something that depends on a submission, while there was none."""


class Bridge:
    """The finder and loader of the student's modules."""

    def __init__(self, folder: str, main: str, files: list[str], draws: bool) -> None:
        self.folder = folder
        self.main = main
        self.session: Session | None = None
        self.can_load = True
        self.has_starred = self.lacks_names = False
        self._reference: Mapping[str, bytes] = {}
        self.in_check = False
        self.needed_student = self.is_scanning = False
        self.importers: dict[str, CodeType] = {}
        """The code of each file that has imported a placeholder."""
        self.placeholders: list[Placeholder] = []
        self.absent: str | None = None
        """The last name that a check asked for in vain."""
        # A helper beside the checks is the teacher's, even if the starter has one of the same name.
        self._files = [
            name for name in files if name == main + ".py" or not os.path.exists(os.path.join(folder, name))
        ]
        self._modules = top_modules(self._files)
        self._draws = draws  # then a check's `pyplot` must be the one that the student's code draws on
        self._imported: set[ModuleType] = set()
        self._handles: dict[str, Any] = {}

    def install(self) -> None:
        if self.main in sys.stdlib_module_names:
            self._share_name()
        for name in [name for name in sys.modules if self._is_students(name)]:
            del sys.modules[name]
        sys.meta_path.insert(0, self)

    def _share_name(self) -> None:
        """An id such as `queue` means the student's module in the checks, and Python's own elsewhere."""
        self._modules.discard(self.main)
        ours, ordinary = self.main_module(), builtins.__import__

        def import_(name: str, globals: Any = None, *args: Any, **kwargs: Any) -> Any:
            is_ours = name == self.main and str((globals or {}).get("__file__")).startswith(self.folder)
            return ours if is_ours else ordinary(name, globals, *args, **kwargs)

        builtins.__import__ = import_

    def main_module(self) -> ModuleType:
        return module_from_spec(ModuleSpec(self.main, self))  # type: ignore[arg-type]

    def enter(self, session: Session, reference: Mapping[str, bytes], can_load: bool) -> None:
        self.session, self._reference, self.can_load = session, reference, can_load
        self.absent, self.lacks_names = None, False

    def _is_students(self, name: str) -> bool:
        return name.partition(".")[0] in self._modules or (self._draws and name == PYPLOT)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if not self._is_students(name):
            return None
        stem = name.replace(".", "/")
        is_package = any(file.startswith(stem + "/") for file in self._files)
        if not (is_package or stem + ".py" in self._files or name == PYPLOT):
            return None
        return ModuleSpec(name, self, is_package=is_package)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return StudentModule(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        """An import or a reload inside a check runs the file there and then, as it would in one process."""
        name = module.__name__
        is_reload = module in self._imported
        self._imported.add(module)
        if name == PYPLOT:
            import_module("matplotlib.figure")  # as the real one does
        elif self.in_check and self.session is not None and name + ".py" in self.session.plan.files:
            self.handle(self.main)
            self._handles[name] = self.session.load(name, not input_is_supplied(), afresh=not is_reload)

    def get_code(self, name: str) -> Any:
        """For `runpy.run_module`."""
        return compile("__loader__.run_module(globals())", "<program>", "exec")

    def run_module(self, namespace: dict[str, Any]) -> None:
        self.handle(self.main)
        session, file = self._session(), namespace["__spec__"].name + ".py"
        scope = {"__name__": namespace["__name__"], "__file__": os.path.join(session.folder, file)}
        session.request("execute", session.plan.files[file], "exec", scope)
        namespace.update((name, value) for name, value in scope.items() if name[:2] != "__")

    def _session(self) -> Session:
        if self.session is None:
            self.needed_student = True
            raise NeedsStudent
        return self.session

    def handle(self, name: str) -> Any:
        session = self._session()
        if not session.is_loaded:
            if session.record.trouble is not None:
                raise session.record.trouble
            if not self.can_load:
                raise session.record.failed(Trouble("earlier"))
            if (fault := facts.load(session)) is not None:
                self.can_load, session.record.trouble = False, Trouble(**fault, loading=True)
                raise session.record.trouble
        main = session.module()
        if name == self.main:
            return main
        if name not in self._handles or link_of(self._handles[name]).peer is not link_of(main).peer:
            module = session.request("import", name)
            if not is_handle(module):
                raise ImportError(name)
            link_of(module).origin = name
            self._handles[name] = module
        return self._handles[name]

    def attribute(self, module: str, name: str, caller: Any) -> Any:
        if f"{module.replace('.', '/')}/{name}.py" in self._files:
            return import_module(f"{module}.{name}")
        is_import = not self.in_check and _is_import(caller)
        if self.session is None and is_import:
            self.importers[caller.f_code.co_filename] = caller.f_code
            self.placeholders.append(Placeholder(self, module, name))
            return self.placeholders[-1]
        if self.session is None and not str(caller.f_code.co_filename).startswith(self.folder):
            raise AttributeError(name)  # a library that looks through all modules
        if name == "__all__" and caller.f_code.co_code[caller.f_lasti] in _STAR:
            return self._star(module, caller.f_globals)
        return self.resolve(module, name) if is_import else self._get(module, name, caller)

    def _get(self, module: str, name: str, caller: Any) -> Any:
        try:
            return getattr(self.handle(module), name)
        except AttributeError:
            if not name.startswith("_") and caller.f_globals.get("__name__") != "_pytest.compat":
                self.absent = name  # and not just pytest looking for its own things
            raise

    def resolve(self, module: str, name: str) -> Any:
        """A missing name costs only the checks that use it."""
        try:
            return getattr(self.handle(module), name)
        except AttributeError:
            self.lacks_names = True
            return Placeholder(self, module, name)

    def unsupported(self, note: str) -> Trouble:
        """The check is at fault, even if it swallows this."""
        return self._session().record.failed(Trouble("broken", note=note))

    def missing(self, name: str) -> BaseException:
        session = self._session()
        return session.record.failed(Trouble(**facts.of_missing(session, name)))

    def _star(self, module: str, importer: dict[str, Any]) -> list[str]:
        """The student's names, but none that would replace something the checks rely on."""
        self.has_starred = True
        source = b"\n".join(text for name, text in self._reference.items() if name.endswith(".py")).decode(
            errors="replace"
        )
        names = [
            name for name in dir(self.handle(module)) if type(name) is str and not _NOT_BY_STAR.match(name)
        ]
        known = set(re.findall(r"\w+", source))
        redefined = set(re.findall(r"(?:def|class) +(\w+)", source))
        return [
            name
            for name in names
            if name not in importer
            and (name in redefined if hasattr(builtins, name) else name in known or not known)
        ]


def _opcodes(*names: str) -> frozenset[int]:
    from opcode import opmap

    return frozenset(opmap[name] for name in names if name in opmap)


_FROM, _STAR = _opcodes("IMPORT_FROM"), _opcodes("IMPORT_STAR", "CALL_INTRINSIC_1")


def _is_import(frame: Any) -> bool:
    """Whether the frame is at a plain, top-level `from ... import name`, outside any `try`."""
    code = frame.f_code
    if code.co_name != "<module>" or code.co_code[frame.f_lasti] not in _FROM:
        return False
    if not code.co_exceptiontable:
        return True
    from dis import Bytecode

    return not any(entry.start <= frame.f_lasti < entry.end for entry in Bytecode(code).exception_entries)  # type: ignore[attr-defined]
