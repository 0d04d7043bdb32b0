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
from _pytest.tmpdir import tmppath_result_key

from grader.grading import facts, showing
from grader.grading.checks import failures, names, process_state, skips
from grader.grading.checks.bridge import Bridge
from grader.grading.checks.collection import Collection
from grader.grading.checks.imported import Placeholder, source_of
from grader.grading.checks.plugin import Plugin
from grader.grading.checks.surroundings import AmongChecks
from grader.grading.checks.worker import UNCOLLECTED, Pipes
from grader.grading.facts import Facts, is_failure
from grader.sandbox import scratch
from grader.sandbox.fork_server import ForkServer
from grader.sandbox.session import Plan, Session
from grader.sandbox.trouble import Trouble

MAX_SUBMISSIONS = 500
_TEACHERS = {"cause": "teacher"}
_SURVIVABLE = ("missing", "liar", "earlier")


class Runner:
    def __init__(
        self, pipes: Pipes, fork_server: ForkServer, bridge: Bridge, plugin: Plugin, checks: Collection
    ) -> None:
        self._pipes = pipes
        self._fork_server = fork_server
        self._bridge = bridge
        self._plugin = plugin
        self._checks = checks
        self._reference: Session | None = None
        self._doubt_at_collection: Facts = {}
        self._is_spent = False
        """A check was cut short, perhaps in the middle of a patch or a fixture, so a new fork must go on."""
        plugin.reference_session = self._reference_session
        if sys.platform != "win32":
            signal.signal(signal.SIGPROF, self._out_of_time)

    def serve(self) -> bool:
        """Check submissions while that is safe in one process. Returns False once no more will come."""
        for _ in range(MAX_SUBMISSIONS):
            if (job := self._pipes.receive()) is None:
                return False
            self._check(job)
            is_as_new = (
                not (self._is_spent or any(each.host.has_been_reached for each in self._sessions()))
                and self._checks.is_as_new()
            )
            if not is_as_new or self._fork_server.control is None:
                break
        return True

    def _check(self, job: dict[str, Any]) -> None:
        self._job, self._reference = job, None
        self._session = session = AmongChecks(
            self._fork_server, Plan(*job["plan"]), self._bridge.folder
        ).session
        session.keeps_figures, session.timeouts = not job["stop_early"], job["timeouts"]
        self._plugin.values = job["variables"]
        self._bridge.enter(session, job["reference"][0] if job["reference"] else {}, job["can_load"])
        try:
            # In the student's folders, so that files which a check makes are within their reach.
            os.chdir(session.folder)
            tempfile.tempdir = session.scratch
            self._run_all()
        finally:
            self._set_alarms(on=False)
            self._bridge.session = None
            os.chdir(self._bridge.folder)  # Windows cannot remove the current folder
            for each in self._sessions():
                each.close()
        self._pipes.send(("done", (session.figures, session.timeouts, self._bridge.can_load)))

    def _sessions(self) -> list[Session]:
        return [self._session] if self._reference is None else [self._session, self._reference]

    def _reference_session(self) -> Session:
        if self._job["reference"] is None:
            raise Trouble("broken", note="it uses the `reference` fixture, but the exercise has no solution")
        if self._reference is None:
            plan = Plan(*self._job["reference"])
            self._reference = AmongChecks(self._fork_server, plan, self._bridge.folder, self._session).session
            self._reference.keeps_figures = False
        return self._reference

    def _run_all(self) -> None:
        checks = self._checks
        fault = facts.EARLIER if self._job["skip"] else self._bind()
        titles = self._job["titles"] or checks.titles or UNCOLLECTED
        if fault is None and not checks.titles:
            fault = {"cause": "broken", "note": "checks.py has no checks; their names must start with `test`"}
        elif fault is None and checks.titles != titles:
            fault = {"cause": "crashed", "note": "it behaves differently each time it is loaded"}
        if not self._job["titles"]:
            self._pipes.send(("titles", titles, fault is None and not checks.is_reusable))
        has_failed = self._job["start"] > 0
        for position in range(self._job["start"], len(titles)):
            if fault is None:
                found = self._run(position)
            elif position < len(checks.items) and skips.is_set_aside(checks.items[position]):
                found = _TEACHERS
            else:
                found, fault = fault, fault if fault["cause"] == "broken" else facts.EARLIER
            if found.pop("unless_earlier", False) and has_failed:
                found = facts.EARLIER  # it may rely on what an earlier check should have left behind
            has_failed |= is_failure(found) and found["cause"] != "broken"
            self._pipes.send(("facts", found))
            if self._is_spent or (self._job["stop_early"] and is_failure(found)):
                break
        with suppress(BaseException):  # the fixtures that later checks would have used
            checks.tear_down()

    def _bind(self) -> Facts | None:
        """Give the checks a process. Returns why that failed, if it did."""
        self._set_alarms()
        process_state.seed_checks()
        try:
            self._checks.bind()
        except BaseException as error:
            if (trouble := self._session.end()) is not None:
                return facts.of_trouble(trouble)
            return failures.of_collection(error, self._session, self._bridge)
        self._doubt_at_collection = (
            {} if self._checks.is_reusable else skips.doubt(self._session, self._bridge)
        )
        if self._session.is_loaded:
            # A check that reads a data file must not get what the student's code wrote there as it loaded.
            data = {name: text for name, text in self._session.plan.files.items() if not name.endswith(".py")}
            with suppress(OSError):
                scratch.lay_out(self._session.folder, data)
        return None

    def _run(self, position: int) -> Facts:
        item, plugin = self._checks.items[position], self._plugin
        following = self._checks.items[position + 1 : position + 2]
        self._set_alarms()
        for each in self._sessions():
            each.begin()
        plugin.errors, plugin.comparison, self._bridge.absent, self._bridge.in_check = [], None, None, True
        errors, hooks = plugin.errors, item.ihook
        made = item.config._tmp_path_factory._basetemp  # type: ignore[attr-defined]
        if made is not None:
            made.mkdir(parents=True, exist_ok=True)  # the student's code may have removed it
        item._initrequest()  # type: ignore[attr-defined]
        item.stash[tmppath_result_key] = {}  # pytest would set this as it made its reports
        try:
            if item.get_closest_marker("xfail") and skips.is_set_aside(item):
                pytest.skip()
            hooks.pytest_runtest_setup(item=item)
            if self._bridge.lacks_names and not skips.is_set_aside(item):
                self._require_names(item)
            with _warning_filters(item):
                item.runtest()
        except BaseException as error:
            errors.append(error)
        errors += [info.value for info in vars(item).pop("_excinfo", ())]  # unittest's failures
        found = self._judge(errors)
        if found == _TEACHERS:
            found |= skips.doubt(self._session, self._bridge) or skips.doubt_marks(
                item, self._doubt_at_collection
            )
        try:
            hooks.pytest_runtest_teardown(item=item, nextitem=following[0] if following else None)
        except BaseException as error:
            self._is_spent |= isinstance(error, Trouble)
            found = self._judge([error]) if not is_failure(found) else found
        vars(item).update(_request=False, funcargs=None)  # lets go of the check's handles
        self._bridge.in_check = False
        return found

    def _require_names(self, item: pytest.Item) -> None:
        """`callable(name)` and `name is not None` would hold for a name that is missing, without using it."""
        for value in names.reached(item, self._session.host.surroundings.access_policy.is_teachers_file):
            if type(value) is Placeholder:
                raise self._bridge.missing(source_of(value)[2])

    def _judge(self, errors: list[BaseException]) -> Facts:
        session, reference = self._session, self._reference
        errors.sort(key=failures.is_skip)  # a skipped subtest does not excuse a failed one
        # The solution may have been given what the student's code returned.
        blame = "unusable" if session.record.calls else "broken"
        if reference is not None and (theirs := reference.end()) is not None:
            self._is_spent = True
            if theirs.cause == "broken":
                return facts.of_trouble(theirs)
            return {"cause": blame, "note": f"the solution could not finish it ({theirs.cause})"}
        if (trouble := session.end()) is not None:
            self._is_spent |= trouble.cause not in _SURVIVABLE
            found = facts.of_trouble(trouble)
        elif not errors:
            return {}
        elif reference is not None and reference.is_students(errors[0]):
            found = {"cause": blame, "note": f"the solution raised {type(errors[0]).__name__}"}
        else:
            found = failures.explain(errors[0], session, self._bridge, self._plugin.comparison)
        if found["cause"] in ("teacher", "broken", "earlier") or found.get("loading"):
            return found
        record = session.record
        return {
            "call": None if record.last_call is None else showing.call_text(record.last_call),
            "stdin": record.stdin,
            "printed": record.output,
            "behaviour": showing.behaviour(found["cause"], *(value for _, value in record.calls)),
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
        if self._session.syncing_seconds > self._session.plan.seconds:
            trouble = Trouble(
                "broken", note="it makes too many calls while both sides hold a great deal of data"
            )
        elif self._session.record.was_used:
            trouble = Trouble("cpu")
        else:
            trouble = Trouble("broken", note="the check does not end")
        self._session.abandon(trouble)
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
