"""One run of the student's tests against one version of the module.

Every message between the two passes through here. So the grader knows what the module said, whatever the
tests claim, and holds both processes to their limits.
"""

import sys
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from typing import Any, Literal

from msgspec import Struct

from grader.course.model import Files
from grader.sandbox.confined_session import ConfinedSession
from grader.sandbox.fork_server import Sandbox
from grader.sandbox.remote import Remote
from grader.sandbox.session import Plan
from grader.sandbox.trouble import Raised, Trouble, read_report
from grader.sandbox.wire.frames import Garbled, TooBig, WireError

TESTS_SIDE = "grader.grading.student_tests.tests_side"
MODULE_SIDE = "grader.grading.student_tests.module_side"
MOST_FAILURES = 20


class _Event(Struct):
    """What a process tells the grader itself. It comes as text, and the wire's messages as lists."""

    event: Literal["start", "passed", "failed", "end", "steps", "wrote", "unloadable", "stop"] = "stop"
    test: str = ""
    names: tuple[str, ...] = ()
    raised: Raised | None = None
    asserted: bool = False
    """The failure is that of an assertion."""
    count: int = 0
    cause: Literal["cpu", "too_much_output"] = "cpu"
    """Why the process has stopped itself."""


class Test(Struct, frozen=True):
    name: str = ""
    """Empty while the tests are being collected."""
    uses: tuple[str, ...] = ()
    """The names of its function and of its fixtures."""


class Served(Struct, frozen=True):
    """One version of the module."""

    offered: list[str]
    """The files that the tests may import."""
    files: Files
    right: Files
    most_steps: int | None
    """A call that takes more is ended with an exception."""
    most_messages: int | None
    """A run that takes more is ended: the module does not let the tests leave a loop."""


@dataclass
class SuiteRun:
    has_passed: bool = False
    has_asserted: bool = False
    """A test that asserts something has passed."""
    catches: int = 0
    """How many tests that assert something have failed."""
    failed: list[tuple[Test, Raised | None]] = field(default_factory=list)
    """The first failures."""
    last: Test = field(default_factory=Test)
    status: int | None = None
    """pytest's exit code, if it came to its end."""
    trouble: Trouble | None = None
    messages: list[int] = field(default_factory=list)
    """A hash of each message between the two. They take turns, and the tests begin."""
    acted: bool = False
    """The module did something that its messages do not show: it changed a file, or broke a limit."""
    unloadable: bool = False
    steps: int = 0
    """About the most that the module took for one call."""

    @property
    def is_green(self) -> bool:
        return self.status == 0 and not self.failed


class _Side(ConfinedSession):
    def become(self, module: str, *setup: Any) -> Remote:
        """Start a process, and let the `main` of that module take it over."""
        remote = self._loaded = self._start()
        self.keeps_figures = False
        try:
            remote.send("ask", "become", None, module)
            remote.channel.send(setup)
        except WireError as error:
            raise remote.fail(error) from None
        return remote


def run(
    sandbox: Sandbox, plan: Plan, served: Served | None, asserts: Callable[[Test], bool], enough: int
) -> SuiteRun:
    """Run the tests until `enough` that assert have failed. Without `served`, `plan` holds the module."""
    found = SuiteRun()
    with ExitStack() as stack:
        tests = stack.enter_context(closing(_Side(sandbox, plan)))
        sides = [tests.become(TESTS_SIDE, f"{plan.main}.py", served.offered if served else [])]
        if served:
            # Where processes are spawned, this one need not wait for pytest.
            preload = [name for name in sandbox.settings.preload if name != TESTS_SIDE]
            lighter = sandbox._replace(settings=sandbox.settings._replace(preload=preload))
            module = stack.enter_context(closing(_Side(lighter, plan._replace(files={}, imports=()))))
            module.shared = [tests.scratch]
            texts = [
                {name: text.decode() for name, text in files.items()}
                for files in (served.files, served.right)
            ]
            sides.append(module.become(MODULE_SIDE, tests.folder, served.offered, *texts, served.most_steps))
        _relay(sides, found, asserts, enough, (served and served.most_messages) or sys.maxsize)
        if not found.is_green:
            cause = found.trouble.cause if found.trouble else "raised"
            raised = found.failed[0][1] if found.failed else None
            if fault := tests.machine_fault(cause, raised):
                raise fault
    if found.trouble and found.trouble.cause == "broken":
        raise found.trouble
    return found


def _relay(
    sides: list[Remote], found: SuiteRun, asserts: Callable[[Test], bool], enough: int, most: int
) -> None:
    """Pass messages between the two processes. They take turns, and the tests begin."""
    turn = 0
    try:
        while found.status is None and found.catches < enough:
            message, blob = sides[turn].channel.receive()
            if sides[turn].process.overrun or len(found.messages) > most:
                raise Trouble("cpu")
            if type(message) is list and len(sides) > 1:
                found.messages.append(hash((repr(message), blob)))
                turn = 1 - turn
                sides[turn].channel.send(message, blob)
            elif (event := read_report(message, _Event)) is None:
                raise Garbled
            elif event.event == "stop":
                raise Trouble(event.cause)
            elif turn:
                _hear_module(event, found)
            else:
                _hear_tests(event, found, asserts)
    except (WireError, RecursionError) as error:
        found.trouble = sides[turn].fail(error if isinstance(error, WireError) else TooBig())
        found.acted |= bool(turn)


def _hear_module(event: _Event, found: SuiteRun) -> None:
    found.steps = max(found.steps, event.count)
    found.acted |= event.event == "wrote"
    found.unloadable |= event.event == "unloadable"


def _hear_tests(event: _Event, found: SuiteRun, asserts: Callable[[Test], bool]) -> None:
    if event.event == "start":
        found.last = Test(event.test, event.names)
    elif event.event == "passed":
        found.has_passed = True
        found.has_asserted |= asserts(found.last)
    elif event.event == "failed":
        found.failed = [*found.failed, (found.last, event.raised)][:MOST_FAILURES]
        found.catches += event.asserted or asserts(found.last)
    elif event.event == "end":
        found.status = event.count
