"""Runs the checks on a submission, in a process that ends before it could affect another."""

import faulthandler
import os
import signal
import sys
import tempfile
import warnings
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from typing import Any

import pytest
from _pytest.config import parse_warning_filter
from _pytest.skipping import evaluate_skip_marks, evaluate_xfail_marks
from _pytest.tmpdir import tmppath_result_key

from grader.judge import facts, showing
from grader.judge.checks import ambient, capturing, failures
from grader.judge.checks.bridge import Bridge
from grader.judge.checks.collection import Collection
from grader.judge.checks.plugin import Plugin
from grader.judge.checks.worker import Pipes
from grader.judge.facts import Facts
from grader.sandbox import scratch
from grader.sandbox.exposure import Exposure
from grader.sandbox.lending import Lender
from grader.sandbox.nursery import Nursery
from grader.sandbox.session import Plan, Session
from grader.sandbox.trouble import Trouble

MAX_SUBMISSIONS = 500
_ALL = [("the hidden checks", 1, 1)]
_EARLIER = {"cause": "earlier"}


class Runner:
    def __init__(
        self, pipes: Pipes, nursery: Nursery, bridge: Bridge, plugin: Plugin, checks: Collection
    ) -> None:
        self._pipes = pipes
        self._nursery = nursery
        self._bridge = bridge
        self._plugin = plugin
        self._checks = checks
        self._reference: Session | None = None
        self._is_bound = self._is_spent = False
        plugin.reference_session = self._reference_session

    def serve(self) -> bool:
        """Check submissions while that is safe in one process. Returns False once no more will come."""
        for _ in range(MAX_SUBMISSIONS):
            if (job := self._pipes.receive()) is None:
                return False
            self._check(job)
            if self._is_spent or self._nursery.control is None or not self._checks.is_as_new():
                break
        return True

    def _check(self, job: dict[str, Any]) -> None:
        self._job, self._reference, self._is_bound = job, None, False
        self._session = session = Session(self._nursery, Plan(*job["plan"]), Exposure(self._bridge.folder))
        try:
            self._enter(session, job)
            self._run_all()
        finally:
            self._set_alarms(on=False)
            self._bridge.session = None
            os.chdir(self._bridge.folder)  # Windows cannot remove the current folder
            session.close(keep_figures=not job["stop_early"])
            self._is_spent |= session.has_reached_in
            if self._reference is not None:
                self._reference.close(keep_figures=False)
        self._pipes.send(("done", session.figures))

    def _enter(self, session: Session, job: dict[str, Any]) -> None:
        """Work in the student's folders, so that files which a check makes are within their reach."""
        os.chdir(session.folder)
        tempfile.tempdir = session.scratch
        session.ambient, session.echo, session.repeat = ambient.news, capturing.echo, capturing.repeat
        session.lender = Lender(self._bridge.folder, session.scratch)
        self._plugin.values = job["variables"]
        if job["reference"] is not None:
            sources = (text for name, text in job["reference"][0].items() if name.endswith(".py"))
            self._bridge.reference_source = b"\n".join(sources).decode(errors="replace")
        self._bridge.session = session
        if sys.platform != "win32":
            signal.signal(signal.SIGPROF, self._out_of_time)

    def _reference_session(self) -> Session:
        if self._job["reference"] is None:
            raise Trouble("broken", note="it uses the `reference` fixture, but the exercise has no solution")
        if self._reference is None:
            self._reference = Session(
                self._nursery, Plan(*self._job["reference"]), Exposure(self._bridge.folder)
            )
        return self._reference

    def _run_all(self) -> None:
        position, checks = self._job["start"], self._checks
        fault = _EARLIER if self._job["skip"] else self._bind()
        titles = checks.titles or _ALL
        if fault is None and not checks.titles:
            fault = {"cause": "broken", "note": "checks.py has no checks; their names must start with `test`"}
        self._pipes.send(("titles", titles))
        while position < len(titles):
            if fault is None and not self._is_bound:
                fault = self._bind()
                if fault is None and checks.titles != titles:
                    fault = {"cause": "crashed", "note": "it behaves differently each time it is loaded"}
            if fault is None:
                found = self._run(position)
            elif position < len(checks.items) and _is_set_aside(checks.items[position]):
                found = {"cause": "teacher"}
            else:
                found, fault = fault, fault if fault["cause"] == "broken" else _EARLIER
            self._pipes.send(("facts", [found]))
            position += 1
            if self._job["stop_early"] and found and found["cause"] != "teacher":
                break
        with suppress(BaseException):  # the fixtures that later checks would have used
            checks.tear_down()

    def _bind(self) -> Facts | None:
        """Give the checks a process. Returns why that failed, if it did."""
        session = self._session
        self._set_alarms()
        session.begin()
        if self._checks.needs_file_loaded and self._checks.is_reusable and (fault := facts.load(session)):
            return fault | {"loading": True}
        try:
            self._checks.bind()
        except BaseException as error:
            return self._of_collection(error)
        self._restore_data()
        self._is_bound = True
        return None

    def _of_collection(self, error: BaseException) -> Facts:
        if (trouble := self._session.end()) is not None:
            return facts.of_trouble(trouble)
        # pytest wraps what an import raises, and a teacher may wrap it again.
        causes = [error]
        while (cause := causes[-1].__cause__ or causes[-1].__context__) is not None and len(causes) < 10:
            causes.append(cause)
        error = next((each for each in causes if self._session.is_students(each)), causes[-1])
        found = failures.explain(error, self._session, self._bridge, None)
        return {"cause": "broken", "note": "every check is skipped"} if found["cause"] == "teacher" else found

    def _restore_data(self) -> None:
        """A check that reads a data file must not get what the student's code wrote there as it loaded."""
        if self._session.is_loaded:
            data = {name: text for name, text in self._session.plan.files.items() if not name.endswith(".py")}
            with suppress(OSError):
                scratch.lay_out(self._session.folder, data)

    def _run(self, position: int) -> Facts:
        item, session, plugin = self._checks.items[position], self._session, self._plugin
        following = self._checks.items[position + 1 : position + 2]
        self._set_alarms()
        for each in filter(None, (session, self._reference)):
            each.begin()
        plugin.errors, plugin.comparison, self._bridge.absent, self._bridge.in_check = [], None, None, True
        errors, hooks = plugin.errors, item.ihook
        item._initrequest()  # type: ignore[attr-defined]
        item.stash[tmppath_result_key] = {}  # pytest would set this as it made its reports
        try:
            if item.get_closest_marker("xfail") and _is_set_aside(item):
                pytest.skip()
            hooks.pytest_runtest_setup(item=item)
            with _warning_filters(item):
                item.runtest()
        except BaseException as error:
            errors.append(error)
        errors += [
            info.value for info in vars(item).pop("_excinfo", ())
        ]  # where unittest's failures are kept
        found = self._judge(errors)
        # After a restart, what wider fixtures hold is gone, so they are made again.
        has_ended = session.has_lost_process
        try:
            hooks.pytest_runtest_teardown(
                item=item, nextitem=following[0] if following and not has_ended else None
            )
        except BaseException as error:
            found = found or self._judge([error])
        vars(item).update(_request=False, funcargs=None)  # lets go of the check's handles
        self._bridge.in_check = False
        self._is_bound = not session.has_lost_process
        if found.get("cause") == "disk":
            os.chdir(session.folder)
            item.config._tmp_path_factory._basetemp = None  # type: ignore[attr-defined]
        return found

    def _judge(self, errors: list[BaseException]) -> Facts:
        session = self._session
        errors.sort(key=failures.is_skip)  # a skipped subtest does not excuse a failed one
        trouble = session.end()
        if self._reference is not None and (theirs := self._reference.end()) is not None:
            return {"cause": "broken", "note": f"the solution could not finish it ({theirs.cause})"}
        if trouble is not None:
            found = facts.of_trouble(trouble)
        elif not errors:
            return {}
        elif self._reference is not None and self._reference.is_students(errors[0]):
            return {"cause": "broken", "note": f"the solution raised {type(errors[0]).__name__}"}
        else:
            found = failures.explain(errors[0], session, self._bridge, self._plugin.comparison)
        if found["cause"] in ("teacher", "broken") or found.get("loading"):
            return found
        outcomes = (value for _, value in session.calls)
        return {
            "call": None if session.last_call is None else showing.call_text(session.last_call),
            "stdin": session.stdin,
            "printed": session.output,
            "behaviour": showing.behaviour(found["cause"], *outcomes),
        } | found

    def _set_alarms(self, on: bool = True) -> None:
        """Bound the check's own work. The student's process has limits of its own, which come first."""
        seconds = self._session.plan.seconds + 1 if on else 0
        if sys.platform != "win32":
            signal.setitimer(signal.ITIMER_PROF, 10 * seconds, 1)
            signal.alarm(int(200 * seconds))  # ends this process, wherever it is
        elif on:
            faulthandler.dump_traceback_later(200 * seconds, exit=True, file=2)

    def _out_of_time(self, *_: object) -> None:
        session, self._is_spent = self._session, True  # it may have been stopped anywhere
        trouble = Trouble("cpu") if session.was_used else Trouble("broken", note="the check does not end")
        session.abandon(trouble)
        raise trouble


def _warning_filters(item: pytest.Item) -> AbstractContextManager[object]:
    if item.get_closest_marker("filterwarnings") is None:
        return nullcontext()
    stack = ExitStack()
    stack.enter_context(warnings.catch_warnings())
    for marker in item.iter_markers("filterwarnings"):
        for text in marker.args:
            warnings.filterwarnings(*parse_warning_filter(text, escape=False))
    return stack


def _is_set_aside(item: pytest.Item) -> bool:
    """Whether the teacher's marks skip the check, or expect it to fail."""
    skipped = any(getattr(each, "__unittest_skip__", False) for each in (vars(item).get("_obj"), item.cls))  # type: ignore[attr-defined]
    return skipped or bool(evaluate_skip_marks(item) or evaluate_xfail_marks(item))
