"""Runs the checks on one submission, in a fork that ends before it could affect another."""

import faulthandler
import os
import signal
import sys
import tempfile
from _thread import get_ident
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import pytest
from msgspec.structs import replace

from grader.grading import expectations, observations, showing
from grader.grading.checks import process_state, pytest_internals, stalls
from grader.grading.checks.bridge import Bridge
from grader.grading.checks.collection import Collection
from grader.grading.checks.failures import Failures, is_skip
from grader.grading.checks.messages import Collected, Finished, Job, Outcome
from grader.grading.checks.plugin import Plugin
from grader.grading.checks.surroundings import open_session
from grader.grading.observations import SET_ASIDE, Loading, is_failure
from grader.grading.verdict import Observation
from grader.sandbox import scratch
from grader.sandbox.confined_session import ConfinedSession
from grader.sandbox.object_guard import Enforcer, Learner, ObjectGuard, Precedent
from grader.sandbox.process import most_sleep
from grader.sandbox.session import Session
from grader.sandbox.trouble import Trouble

_NO_CHECKS = observations.broken("the file has no checks; their names must start with `test`")
_IMPORTS_TOO_SOON = observations.broken(
    "importing the student's names runs every cell, so a file with `before_cell` needs the `student` fixture"
)


class Runner:
    def __init__(
        self, send: Callable[[Any], None], bridge: Bridge, plugin: Plugin, checks: Collection
    ) -> None:
        self._send = send
        self._bridge = bridge
        self._plugin = plugin
        self._checks = checks
        self._failures = Failures(bridge, checks.loader)
        self._reference: ConfinedSession | None = None
        self._is_spent = False
        """Whether a check was cut short, perhaps inside a patch or a fixture. A new fork must then go on."""
        self._stall: Trouble | None = None
        self._cell: str | None = None
        plugin.reference_session = self._reference_session

    def serve(self, job: Job) -> None:
        """Check a submission in the sandbox."""
        guard = _guard(job)
        try:
            session = open_session(self._bridge.setup, job.plan, guard)
        except Trouble as trouble:
            self._send(Collected([], False, Outcome(observations.of_trouble(trouble))))
            self._send(Finished([], None, None, False))
            return
        session.keeps_figures = job.draws and not (job.stop_early or job.is_solution)
        if sys.platform != "win32":
            signal.signal(signal.SIGPROF, self._out_of_time)
            session.context.before_serving = partial(
                stalls.watch, most_sleep(job.plan.seconds), partial(self._stalled, get_ident())
            )
        self._session: Session = session
        self._bridge.loading = Loading(session, job.load_failure)
        try:
            # In the student's folders, so that files which a check makes are within their reach.
            os.chdir(session.folder)
            tempfile.tempdir = session.scratch
            self.check(job, session)
            cells = observations.of_cells(session)
        finally:
            self._set_alarms(on=False)
            self._bridge.loading = None
            os.chdir(self._bridge.folder)  # Windows cannot remove the current folder
            for each in self._sessions():
                each.close()
        learnt = job.precedent if job.is_solution else None
        failure, again = self._loading.failure, guard.needs_second_run
        self._send(Finished(session.figures, failure, learnt, again, cells, job.plan.cuts))

    def _sessions(self) -> list[Session]:
        return [self._session] if self._reference is None else [self._session, self._reference]

    def _reference_session(self) -> ConfinedSession:
        if self._job.reference is None:
            why = (
                "students have no solution"
                if self._bridge.setup.is_visible
                else "the exercise has no solution"
            )
            raise Trouble("broken", f"it uses the `reference` fixture, but {why}")
        if self._reference is None:
            self._reference = open_session(
                self._bridge.setup, self._job.reference, ObjectGuard(), self._session
            )
            self._reference.keeps_figures = False
            self._reference.stop_before(self._cell)
        return self._reference

    def check(self, job: Job, session: Session) -> None:
        """Send `Collected`, and an `Outcome` for each check up to one that is cut short."""
        assert self._bridge.loading is not None
        self._job, self._session, self._loading = job, session, self._bridge.loading
        checks, self._plugin.values = self._checks, job.variables
        fault = Outcome(self._loading.failure) if self._loading.is_hopeless else self._bind()
        fault = fault or (None if checks.titles else Outcome(_NO_CHECKS))
        self._send(Collected(checks.titles, checks.is_personal, fault))
        self._failures.has_failed = self._job.start > 0
        for position in range(self._job.start, len(checks.items)):
            if fault is None and self._is_wanted(position):
                outcome = self._run(position)._replace(lines=session.lines())
            elif _is_surely_set_aside(checks.items[position]):
                outcome = Outcome(SET_ASIDE)
            else:
                outcome = fault if fault and self._is_wanted(position) else Outcome(None)
            self._failures.has_failed |= is_failure(outcome.seen) and outcome.if_shared is None
            self._send(outcome)
            if self._is_spent or (self._job.stop_early and is_failure(outcome.seen)):
                break
        with suppress(BaseException):  # the fixtures that later checks would have used
            pytest_internals.tear_down(checks.pytest_session)

    def _is_wanted(self, position: int) -> bool:
        return self._job.part in ("", self._checks.titles[position].part)

    def _bind(self) -> Outcome | None:
        """Give the checks a process. Returns why that failed, if it did."""
        self._set_alarms()
        process_state.seed_checks()
        try:
            self._checks.bind()
        except BaseException as error:
            trouble = self._session.end()
            return self._finished(
                self._failures.of_error(trouble) if trouble else self._failures.of_import(error)
            )
        if (trouble := self._session.end()) is not None:
            return self._finished(self._failures.of_error(trouble))
        self._failures.note_collection(self._checks.is_personal)
        if self._session.is_loaded and any(map(_cell_of, self._checks.items)):
            return Outcome(_IMPORTS_TOO_SOON)
        if self._session.is_loaded:
            # A check that reads a data file must not get what the student's code wrote there as it loaded.
            data = {name: text for name, text in self._session.plan.files.items() if not name.endswith(".py")}
            with suppress(OSError):
                scratch.lay_out(self._session.folder, data)
        return None

    def _run(self, position: int) -> Outcome:
        items = self._checks.items
        item, title = items[position], self._checks.titles[position].text
        following = next((items[n] for n in range(position + 1, len(items)) if self._is_wanted(n)), None)
        self._set_alarms()
        for each in self._sessions():
            each.begin()
        self._checks.loader.operands.last, self._bridge.absent, self._bridge.in_check = None, None, True
        errors = self._plugin.errors = []
        self._cell = _cell_of(item)
        hooks = item.config.hook
        with pytest_internals.running(item):
            try:
                for each in self._sessions():
                    each.stop_before(self._cell, _is_instead(item))
                if self._session.plan.recorded and self._session.plan.recorded == title:
                    self._session.record_check()
                if item.get_closest_marker("xfail") and pytest_internals.is_set_aside(item):
                    pytest.skip()
                if item in self._checks.lacking and not pytest_internals.is_set_aside(item):
                    raise Trouble("missing", self._checks.lacking[item])
                hooks.pytest_runtest_setup(item=item)
                hooks.pytest_runtest_call(item=item)
            except BaseException as error:
                errors.append(error)
            outcome = self._judge(item, errors + pytest_internals.unittest_errors(item))
            try:
                hooks.pytest_runtest_teardown(item=item, nextitem=following)
            except BaseException as error:
                self._is_spent |= isinstance(error, Trouble)
                outcome = outcome if is_failure(outcome.seen) else self._judge(item, [error])
        self._bridge.in_check = False
        return outcome

    def _judge(self, item: pytest.Item, errors: list[BaseException]) -> Outcome:
        reference = self._reference
        errors.sort(key=is_skip)  # a skipped subtest does not excuse a failed one
        if reference is not None and (theirs := reference.end()) is not None:
            self._is_spent = True
            if theirs.cause == "broken":
                return Outcome(observations.of_trouble(theirs))
            outcome = self._failures.of_reference(f"the solution could not finish it ({theirs.cause})")
        elif (trouble := self._session.end()) is not None:
            self._is_spent |= trouble.cause != "missing"
            outcome = self._failures.of_error(trouble)
        elif not errors:
            return Outcome(None)
        elif reference is not None and reference.is_students(errors[0]):
            outcome = self._failures.of_reference(f"the solution raised {type(errors[0]).__name__}")
        elif is_skip(errors[0]):
            outcome = self._failures.of_skip(errors[0], item)
        else:
            outcome = self._failures.of_error(errors[0], getattr(item, "fixturenames", ()))
        return self._finished(outcome)

    def _finished(self, outcome: Outcome) -> Outcome:
        """Add the call that went wrong, unless the machine is to blame."""
        assert outcome.seen is not None
        if outcome.seen is self._loading.failure:
            return outcome
        if (seen := observations.unless_machines_fault(self._session, outcome.seen)).transient:
            return Outcome(seen)
        if self._session.record.doubt and seen.cause != "liar":
            return Outcome(observations.broken(self._session.record.doubt))
        own = outcome.if_own and self._with_call(outcome.if_own)
        return outcome._replace(seen=own if seen is outcome.if_own else self._with_call(seen), if_own=own)

    def _with_call(self, seen: Observation) -> Observation:
        if seen.cause in ("teacher", "broken", "earlier"):
            return seen
        record = self._session.record
        return replace(
            expectations.with_run(seen, record),
            call=None if record.last_call is None else showing.call_text(record.last_call),
            behaviour=showing.behaviour(seen.cause, seen.behaviour, *(value for _, value in record.calls)),
            steps=self._session.context.steps,
        )

    def _set_alarms(self, on: bool = True) -> None:
        """Bound the check's own work. The student's process has limits of its own, which come first."""
        plan = self._session.plan
        seconds = plan.seconds + 1 if on else 0
        longest = 200 * seconds + 3 * plan.cell_seconds * len(plan.cells) * on
        if sys.platform != "win32":
            signal.setitimer(signal.ITIMER_PROF, 10 * seconds, 1)
            signal.alarm(min(int(longest), 1 << 30))  # ends this process, wherever it is
        elif on:
            faulthandler.dump_traceback_later(longest, exit=True, file=2)

    def _stalled(self, thread: int, has_threads: bool) -> None:
        if has_threads or any(b"thread" in text.lower() for text in self._session.plan.files.values()):
            self._stall = Trouble(
                "broken", "a thread waits in an object of the check's, but calls take turns"
            )
        else:
            self._stall = Trouble("wall")
        if sys.platform != "win32":
            signal.pthread_kill(thread, signal.SIGPROF)

    def _out_of_time(self, *_: object) -> None:
        if self._stall is not None:
            trouble = self._stall
        elif self._bridge.confined.syncing_seconds > self._session.plan.seconds:
            trouble = Trouble("broken", "it makes too many calls while both sides hold a great deal of data")
        elif self._session.record.was_used:
            trouble = Trouble("cpu")
        else:
            trouble = Trouble("broken", "the check does not end")
        self._bridge.confined.abandon(trouble)
        raise trouble


def _cell_of(item: pytest.Item) -> str | None:
    mark = item.get_closest_marker("before_cell")
    return str(mark.args[0]) if mark and mark.args else None


def _is_instead(item: pytest.Item) -> bool:
    mark = item.get_closest_marker("before_cell")
    return bool(mark and mark.kwargs.get("instead"))


def _guard(job: Job) -> ObjectGuard:
    precedent: Precedent | None = job.precedent
    if precedent is None:
        return ObjectGuard()
    return Learner(precedent) if job.is_solution else Enforcer(precedent, is_visible=False)


def _is_surely_set_aside(item: pytest.Item) -> bool:
    """Whether marks skip the check. A condition that needs the student's code counts as no."""
    with suppress(BaseException):
        return pytest_internals.is_set_aside(item)
    return False
