"""Runs the visible checks in this process, through the pytest host's own collection and runner."""

import ast
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from importlib import import_module
from typing import Any
from unittest.mock import patch

import pytest

from grader.course.model import Exercise
from grader.errors import GradeError
from grader.grading import plots
from grader.grading.checks import capturing, pytest_internals
from grader.grading.checks.bridge import PYPLOT, Bridge
from grader.grading.checks.checker import ChecksRun, setup_of
from grader.grading.checks.collection import Collection
from grader.grading.checks.loader import Loader
from grader.grading.checks.messages import Job
from grader.grading.checks.plugin import Plugin
from grader.grading.checks.runner import Runner
from grader.grading.observations import Loading, Report, Row
from grader.live.session import LiveSession, finish
from grader.sandbox.context import Attribute, Call


def run(exercise: Exercise, session: LiveSession) -> Report:
    assert exercise.visible_checks is not None
    bridge = _Bridge(setup_of(exercise, exercise.visible_checks, None))  # type: ignore[arg-type]
    host = _Host(bridge, session, ChecksRun(Job(session.plan, None, {}, part=exercise.only_part)))
    arguments = pytest_internals.options(bridge.folder)
    with _imports_undone(bridge):
        pytest.main(arguments, plugins=[host, host.plugin, capturing])
    if host.error is not None:
        raise host.error
    if (collected := host.run.collected) is None:
        raise GradeError("pytest could not be started in this kernel. Restart the kernel, or use `grade`.")
    rows = [Row(title.text, title.weight, each.seen, title.part) for title, each in host.run.titled().items()]
    fault = collected.fault.seen if collected.fault else None
    return Report(rows or [Row("the checks", Fraction(1), fault)], [], None)


@contextmanager
def _imports_undone(bridge: Bridge) -> Iterator[None]:
    own = (bridge.setup.main, "visible_checks")
    before = {name: sys.modules.pop(name) for name in own if name in sys.modules}
    settings = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": "", "PYTEST_PLUGINS": ""}
    try:
        with (
            patch.object(sys, "meta_path", list(sys.meta_path)),
            patch.object(sys, "path", [*sys.path, bridge.folder]),
            patch.dict(os.environ, settings),
        ):
            yield
    finally:
        for name in own:
            sys.modules.pop(name, None)
        sys.modules.update(before)


class _Bridge(Bridge):
    """Only the notebook is imported through the bridge. Other modules and pyplot are the real ones."""

    def is_students(self, name: str) -> bool:
        return name == self.setup.main

    def handle(self, name: str) -> Any:
        return self.session.module() if name == self.setup.main else import_module(name)


class _Loader(Loader):
    """Records the calls that a check makes. In the sandbox, `GuardedRemote` does this on the wire."""

    def __init__(self, bridge: Bridge, session: LiveSession) -> None:
        super().__init__(bridge)
        self._session, self._doctest = session, None  # the student's own `doctest` stays as it is
        self._origins: dict[int, tuple[Any, Call]] = {}

    def builtins(self) -> dict[str, Any]:
        return {**self.operands.builtins(), "__note__": self._note}

    def rewrite(self, tree: ast.Module) -> None:
        super().rewrite(tree)
        for node in [node for node in ast.walk(tree) if isinstance(node, ast.Call)]:
            node.func = ast.copy_location(ast.Call(ast.Name("__note__", ast.Load()), [node.func], []), node)

    def _note(self, function: Any) -> Any:
        module, owner = getattr(function, "__module__", None), getattr(function, "__self__", None)
        if module not in ("__main__", self._session.plan.main, PYPLOT) and not plots.is_drawn(owner):
            return function
        self._session.reopening.before_call(function)
        holder = self._origins.get(id(owner), (None, None))[1] if owner is not None else ""
        return self._recording(function, Attribute(PYPLOT if module == PYPLOT else holder, function.__name__))

    def _recording(self, function: Any, origin: Attribute) -> Callable[..., Any]:
        def recorded(*args: Any, **kwargs: Any) -> Any:
            call = Call.before(origin, args, kwargs)
            value = self._session.record.make_call(call, lambda: function(*args, **kwargs))
            self._origins[id(value)] = value, call
            return value

        return recorded


class _Runner(Runner):
    def _set_alarms(self, on: bool = True) -> None:
        """No alarm is set in a kernel, because `LiveSession` enforces the time limit."""


class _Host:
    """A pytest plugin that runs the visible checks in place of pytest's own collection."""

    def __init__(self, bridge: Bridge, session: LiveSession, run: ChecksRun) -> None:
        self.plugin, self.run = Plugin(bridge, finish), run
        self.error: BaseException | None = None
        self._bridge, self._session = bridge, session

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> None:
        pytest_internals.without_debugger(session)
        try:
            self._bridge.install()
            checks = Collection(session, self._bridge, _Loader(self._bridge, self._session))
            self._bridge.loading = Loading(self._session)
            while not self.run.is_over:  # the runner stops after a check that was cut short
                job = self.run.job._replace(start=len(self.run.outcomes))
                self._session.begin()
                _Runner(self.run.hear, self._bridge, self.plugin, checks).check(job, self._session)
        except BaseException as error:
            self.error = error
        pytest.exit("the checks have run")
