"""The process in which pytest runs the student's tests. Nothing that it says is trusted.

It is started in the same way for every version of the module, and is never told which one it faces.
"""

import json
import os
import sys
import time
import traceback
import unittest.mock  # noqa: F401  # its patches can be watched only once it is there
from collections.abc import Generator
from importlib import import_module
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType, TracebackType
from typing import Any, NoReturn

import pytest

from grader.grading.checks import capturing, process_state, pytest_internals
from grader.grading.checks.remote_module import RemoteModule, spec_among
from grader.grading.student_tests import seeding
from grader.sandbox.inside.child import Child
from grader.sandbox.wire.peer import Peer

_SESSION = pytest_internals.started_session()  # in the fork server, so that no run pays for it


def main(child: Child) -> NoReturn:
    try:
        file, served = child.channel.receive()[0]
        folder = os.getcwd()
        seeding.repeat(2)
        client = _Client(child, folder)
        sys.meta_path.insert(0, _Importer(client, served))
        process_state.install(folder, time.process_time)
        sys.addaudithook(_audit)
        _watch_libraries()
        reporter = _Reporter(client, folder)
        if served and not _may_hook_in(Path(folder, "conftest.py")):
            status = pytest_internals.finish(_SESSION, folder, file, reporter)
        else:
            status = pytest.main([*pytest_internals.options_for_tests(folder), file], plugins=[reporter])
        client.tell("end", count=int(status))
    finally:
        os._exit(0)


def _may_hook_in(conftest: Path) -> bool:
    """Whether conftest.py may define hooks, which need pytest to start from the beginning."""
    return conftest.is_file() and b"pytest_" in conftest.read_bytes()


def _audit(event: str, args: tuple[Any, ...]) -> None:
    if event in ("os.putenv", "os.unsetenv"):
        process_state.note_environment(*args)


def _watch_libraries() -> None:
    process_state.watch_libraries(RuntimeError)
    if "hypothesis" in sys.modules:
        process_state.configure_hypothesis()


class _Importer:
    """The finder and loader of the module, whose files are in the other process."""

    def __init__(self, client: Peer, files: list[str]) -> None:
        self._client, self._files = client, files
        self._handles: dict[str, Any] = {}

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        return spec_among(self._files, name, self)

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return RemoteModule(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        self._handles[name] = self._client.request("import", name, name in self._handles)

    def handle(self, name: str) -> Any:
        return self._handles[name]

    def attribute(self, module: str, name: str) -> Any:
        if self.find_spec(f"{module}.{name}"):
            return import_module(f"{module}.{name}")
        return getattr(self._handles[module], name)


class _Client(Peer):
    def __init__(self, child: Child, folder: str) -> None:
        super().__init__(child.channel)
        self.operations |= {name: child.operations[name] for name in ("getattr", "pickle", "unpickle")}
        self.owns, self.from_library = child.owns, child.from_library  # type: ignore[method-assign]
        self._told: dict[Any, Any] = {"folder": folder}
        self._notices: list[Any] = []

    def tell(self, event: str, **facts: Any) -> None:
        """Send the grader an event, which it does not pass on to the module."""
        with self.lock:
            self.channel.send(json.dumps({"event": event, **facts}, ensure_ascii=False))

    def request(self, operation: str, *args: Any) -> Any:
        try:
            return super().request(operation, *args)
        finally:  # only now, since a warning may be turned into an exception
            notices, self._notices = self._notices, []
            for notice in notices:
                capturing.repeat(notice)

    def aside(self, kind: str) -> Any:
        news = process_state.news(self._told)
        if (folder := os.getcwd()) != self._told["folder"]:
            self._told["folder"] = folder
            news.append(("apply", "os", "chdir", (folder,)))
        return tuple(news) or None

    def hear(self, aside: Any) -> None:
        output, errors, self._notices[len(self._notices) :] = aside
        capturing.echo(output.decode(errors="replace"), errors.decode(errors="replace"))

    def stand_in(self, value: Any) -> Any:
        if type(value) is TracebackType:  # `contextlib` needs a real one, which the wire then makes
            return None
        return value.__grader_resolve__() if type(value) is RemoteModule else value


class _Reporter:
    """A pytest plugin. It says which test runs, and how each one ends."""

    def __init__(self, client: _Client, folder: str) -> None:
        self._client, self._folder = client, Path(folder)

    def pytest_collection_finish(self) -> None:
        _watch_libraries()

    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        names = [getattr(item, "originalname", item.name), *getattr(item, "fixturenames", ())]
        self._client.tell("start", test=item.nodeid.partition("::")[2][:200], names=names)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if report.failed:
            self._failed(call.excinfo and call.excinfo.value, report)
        elif report.passed and call.when == "call":
            self._client.tell("passed")
        return report

    def pytest_exception_interact(self, call: pytest.CallInfo[None], report: pytest.CollectReport) -> None:
        if call.when == "collect":
            self._failed(call.excinfo and call.excinfo.value, report)

    def _failed(self, error: BaseException | None, report: pytest.TestReport | pytest.CollectReport) -> None:
        if isinstance(error, pytest.Collector.CollectError):
            error = error.__cause__ or error
        places = [(frame.filename, frame.lineno) for frame in _frames(error)]
        message = str(report.longrepr) if error is None else str(error)
        if isinstance(error, SyntaxError):
            places, message = [(error.filename or "", error.lineno)], error.msg
        elif isinstance(error, pytest.FixtureLookupError):
            message = f"There is no fixture {error.argname!r}."
        frames = [
            {"file": Path(file).relative_to(self._folder).as_posix(), "line": line or 1, "function": ""}
            for file, line in places
            if Path(file).is_relative_to(self._folder)
        ]
        kind = "Failed" if error is None else type(error).__name__
        raised = {"type": kind, "message": message[:1000], "frames": frames[-1:]}
        self._client.tell("failed", raised=raised, asserted=_is_assertion(error))


def _is_assertion(error: BaseException | None) -> bool:
    """Whether a test failed by its own assertion, and not by an error from the module."""
    frames = traceback.walk_tb(getattr(error, "__traceback__", None))
    is_modules = any(frame.f_code is Peer.request.__code__ for frame, _ in frames)
    return isinstance(error, AssertionError | pytest.fail.Exception | None) and not is_modules


def _frames(error: BaseException | None) -> traceback.StackSummary:
    frames = traceback.walk_tb(getattr(error, "__traceback__", None))
    return traceback.StackSummary.extract(frames, lookup_lines=False)
