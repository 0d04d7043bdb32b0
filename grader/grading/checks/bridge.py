"""Makes the student's modules importable by checks, though their code is in another process."""

import os
import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from types import ModuleType
from typing import Any

from grader.grading.checks.messages import Setup
from grader.grading.checks.process_state import input_is_supplied
from grader.grading.checks.remote_module import RemoteModule, spec_among
from grader.grading.observations import Loading
from grader.sandbox.confined_session import ConfinedSession
from grader.sandbox.session import Session, top_modules
from grader.sandbox.trouble import Trouble
from grader.sandbox.wire.handles import is_handle, link_of

PYPLOT = "matplotlib.pyplot"
PROGRAM = compile("__loader__.run_module(globals())", "<program>", "exec")


class Bridge:
    """The finder and loader of the student's modules."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.folder = os.path.dirname(setup.checks)
        self.loading: Loading | None = None
        """This is None in the pytest host before it forks for a submission."""
        self.in_check = False
        self.absent: str | None = None
        """The last name that a check asked for and the student's module lacks."""
        # A helper beside the checks is the teacher's, even if the starter has one of the same name.
        self._files = [
            name
            for name in setup.files
            if name in setup.never_teachers or not os.path.exists(os.path.join(self.folder, name))
        ]
        self._modules = top_modules(self._files)
        self._imported: set[ModuleType] = set()
        self._handles: dict[str, Any] = {}
        self.main_module = module_from_spec(ModuleSpec(setup.main, self))  # type: ignore[arg-type]

    def install(self) -> None:
        for name in [name for name in sys.modules if self._is_taken_over(name)]:
            del sys.modules[name]
        sys.meta_path.insert(0, self)

    @property
    def session(self) -> Session:
        assert self.loading is not None
        return self.loading.session

    @property
    def confined(self) -> ConfinedSession:
        """The session, for code that runs only in the pytest host."""
        assert isinstance(self.session, ConfinedSession)
        return self.session

    def is_students(self, name: str) -> bool:
        # Where the student's code draws, a check's `pyplot` must be the one that it draws on.
        return name.partition(".")[0] in self._modules or (self.setup.draws and name == PYPLOT)

    def has_standard_name(self, name: str) -> bool:
        """An id such as `queue` means the student's module in the checks, and Python's own elsewhere."""
        return name == self.setup.main and name in sys.stdlib_module_names

    def _is_taken_over(self, name: str) -> bool:
        return self.is_students(name) and not self.has_standard_name(name.partition(".")[0])

    def module(self, name: str) -> ModuleType:
        return self.main_module if self.has_standard_name(name) else import_module(name)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if not self._is_taken_over(name):
            return None
        return spec_among([*self._files, "matplotlib/pyplot.py"], name, self)

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return RemoteModule(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        """An import or a reload inside a check runs the file there and then, as it would in one process."""
        name = module.__name__
        is_reload = module in self._imported
        self._imported.add(module)
        if name == PYPLOT:
            import_module("matplotlib.figure")  # as the real one does
        elif self.in_check and name + ".py" in self.session.plan.files:
            self.handle(self.setup.main)
            self._handles[name] = self.session.load(name, not input_is_supplied(), afresh=not is_reload)

    def get_code(self, name: str) -> Any:
        """Give `runpy.run_module` code that runs the file in the student's process."""
        return PROGRAM

    def run_module(self, namespace: dict[str, Any]) -> None:
        self.handle(self.setup.main)
        session, file = self.session, namespace["__spec__"].name + ".py"
        scope = {"__name__": namespace["__name__"], "__file__": os.path.join(session.folder, file)}
        session.request("execute", session.plan.files[file], "exec", scope)
        namespace.update((name, value) for name, value in scope.items() if name[:2] != "__")

    def handle(self, name: str) -> Any:
        assert self.loading is not None
        session = self.session
        if not session.is_loaded:
            if session.record.trouble is not None:
                raise session.record.trouble
            if self.loading.attempt() is not None:
                session.record.trouble = Trouble("load")
                raise session.record.trouble
        main = session.module()
        if name == self.setup.main:
            return main
        if name not in self._handles or link_of(self._handles[name]).peer is not link_of(main).peer:
            module = session.request("import", name)
            if not is_handle(module):
                raise ImportError(name)
            link_of(module).origin = name
            self._handles[name] = module
        return self._handles[name]

    def attribute(self, module: str, name: str) -> Any:
        if f"{module.replace('.', '/')}/{name}.py" in self._files:
            return import_module(f"{module}.{name}")
        if self.loading is None:
            raise AttributeError(name)  # for a library that looks through all modules
        try:
            return getattr(self.handle(module), name)
        except AttributeError:
            self.absent = self.absent if name.startswith("_") else name
            raise

    def unsupported(self, note: str) -> Trouble:
        """Mark the check as broken, even if it catches the trouble that this returns."""
        return self.session.record.failed(Trouble("broken", note))
