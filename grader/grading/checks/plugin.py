"""The pytest plugin: the fixtures that checks get, and the hooks that change how pytest runs them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from inspect import iscoroutinefunction
from typing import Any

import pytest

from grader.grading.checks import programs, pytest_internals
from grader.grading.checks.bridge import Bridge
from grader.grading.checks.remote_module import RemoteModule
from grader.sandbox.session import Session
from grader.sandbox.trouble import Trouble
from grader.sandbox.wire.handles import is_handle


class ModuleFixture:
    """The `student` and `reference` fixtures: a module's attributes, and `run`."""

    __slots__ = ("_get", "_session")  # with no `__dict__` of its own, `monkeypatch` finds the module's

    def __init__(self, get: Callable[[], Any], session: Callable[[], Session]) -> None:
        object.__setattr__(self, "_get", get)
        object.__setattr__(self, "_session", session)

    def __grader_resolve__(self) -> Any:
        return self._session().module()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._get(), name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._get(), name, value)

    def __delattr__(self, name: str) -> None:
        delattr(self._get(), name)

    def __dir__(self) -> Any:
        return dir(self._get())

    def __repr__(self) -> str:
        return "student"

    def run(self, stdin: str = "", args: Iterable[object] = (), **keys: Any) -> programs.Output:
        """Run the file as a program. It takes the keys of a case. What the program raises is raised here."""
        return programs.run(self._session(), stdin, args, keys)


class Figures(Sequence[Any]):
    """The `figures` fixture: those that the student's code has shown up to now, then those still open."""

    def __init__(self, shown: Callable[[], Sequence[Any]]) -> None:
        self._shown = shown

    def __getitem__(self, index: Any) -> Any:
        return list(self._shown())[index]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._shown())

    def __len__(self) -> int:
        return len(self._shown())

    def __repr__(self) -> str:
        return "figures"


class Plugin:
    def __init__(self, bridge: Bridge, run_coroutine: Callable[[Any], Any] | None = None) -> None:
        self._run_coroutine = run_coroutine
        self.values: Mapping[str, Any] = {}
        self.reference_session: Any = None
        """Gives the session of the reference solution."""
        self.errors: list[BaseException] = []
        """What subtests have raised."""
        self._bridge = bridge

    @pytest.fixture(scope="session")
    def student(self) -> ModuleFixture:
        return ModuleFixture(lambda: self._bridge.main_module, lambda: self._bridge.session)

    @pytest.fixture(scope="session")
    def reference(self) -> ModuleFixture:
        def module() -> Any:
            session: Session = self.reference_session()
            try:
                return session.module()
            except Exception as error:
                raise Trouble("broken", f"the solution does not load: {error!r}") from None

        return ModuleFixture(module, self.reference_session)

    @pytest.fixture(scope="session")
    def figures(self) -> Figures:
        def shown() -> Sequence[Any]:
            self._bridge.handle(self._bridge.setup.main)
            return self._bridge.session.shown_figures()

        return Figures(shown)

    @pytest.fixture(scope="session")
    def variables(self) -> Mapping[str, Any]:
        return self.values

    @pytest.fixture(scope="session")
    def record_property(self) -> Callable[[str, object], None]:
        """Do nothing. pytest's own fixture writes to a report that is not made here."""
        return lambda name, value: None

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, obj: object) -> list[Any] | None:
        return (
            [] if is_handle(obj) or type(obj) is RemoteModule else None
        )  # whatever its name, it is no check

    @pytest.hookimpl(tryfirst=True)
    def pytest_pyfunc_call(self, pyfuncitem: pytest.Function) -> bool | None:
        if not iscoroutinefunction(pyfuncitem.obj):
            return None
        import asyncio

        (self._run_coroutine or asyncio.run)(pyfuncitem.obj(**pytest_internals.arguments(pyfuncitem)))
        return True

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: Any) -> pytest.TestReport:
        """Keep a subtest's error. pytest's own report would format the check's source, which is secret."""
        if call.excinfo is not None:
            self.errors.append(call.excinfo.value)
        return pytest.TestReport(item.nodeid, ("", 0, ""), {}, "passed", None, call.when)
