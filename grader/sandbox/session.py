"""One submission in the sandbox: its scratch folder, and a process for its code whenever one is needed."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from grader.sandbox import scratch
from grader.sandbox.fork_server import ForkServer
from grader.sandbox.host import Call, Host, Record, Surroundings
from grader.sandbox.inside.libraries import MAX_FIGURES
from grader.sandbox.remote import Remote, read_facts
from grader.sandbox.trouble import Trouble
from grader.sandbox.wire.frames import WireError
from grader.sandbox.wire.handles import is_handle, link_of

IMPORT_SECONDS = 120
MAX_FULL_TIMEOUTS = 12
"""After this many timeouts in one function, calls to it get a twentieth of the time."""
_FLOOD_BYTES = 200_000
_DRAWING = ("matplotlib", "seaborn", "pandas")
_PNG = b"\x89PNG\r\n\x1a\n"


class Plan(NamedTuple):
    files: Mapping[str, bytes]
    main: str
    """The graded module's name."""
    imports: tuple[str, ...]
    """The libraries that the files import."""
    seconds: float
    megabytes: int
    output_bytes: int
    steps: int | None = None
    operators: tuple[str, ...] | None = None
    """Those by which the student's objects may compare themselves with plain data; None for any."""
    redefined: tuple[str, ...] | None = None
    """The built-in names that, in a case, mean the student's own; None for any that is callable."""


class Session:
    def __init__(self, fork_server: ForkServer, plan: Plan, surroundings: Surroundings | None = None) -> None:
        self.plan = plan
        self.host = Host(surroundings or Surroundings(), plan.operators)
        self.host.shorten = self._shortened
        self.scratch = os.path.join(fork_server.settings["base"], os.urandom(8).hex())
        self.folder = os.path.join(self.scratch, "work")
        self.figures: list[bytes] = []
        self.keeps_figures = True
        self.shared: list[str] = []
        """Other folders that its processes may use."""
        self.means: list[str] = []
        """Of confinement, as the last process reported them."""
        self.stopped: dict[str, Any] | None = None
        """Where loading the file stopped early, if it did."""
        self.timeouts: dict[str, int] = {}
        self._fork_server = fork_server
        self._loaded: Remote | None = None
        self._program: Remote | None = None
        self._module: Any = None
        self._started = 0
        self._lay_out()
        self.begin()

    @property
    def record(self) -> Record:
        return self.host.record

    @property
    def is_loaded(self) -> bool:
        return self._module is not None and self._loaded is not None and self._loaded.trouble is None

    @property
    def cpu_seconds(self) -> float:
        return sum(remote.process.cpu() for remote in self._remotes())

    @property
    def syncing_seconds(self) -> float:
        return sum(remote.codec.ledger.seconds for remote in self._remotes())

    def begin(self, more_output: int = 0) -> None:
        """Start a check."""
        self._program = self._end(self._program)
        self.host.record = Record(self.plan.output_bytes + more_output)
        if self._loaded is not None and self.is_loaded:
            self._loaded.begin(self.plan.seconds)

    def end(self) -> Trouble | None:
        """End a check, and return what went wrong in it, whether or not the check noticed."""
        for remote in self._remotes():
            if remote.process.is_over_time():
                remote.fail(Trouble("cpu"))
        record = self.record
        trouble = record.trouble
        if trouble is not None and trouble.cause in ("cpu", "wall"):
            self.timeouts[record.function] = self.timeouts.get(record.function, 0) + 1
            if record.output_bytes - record.room > _FLOOD_BYTES:  # which limit came first is down to speed
                trouble = Trouble("too_much_output", **trouble.facts)
        if trouble is not None and trouble.cause == "disk":
            self.close()
            self._lay_out()
        return trouble

    def module(self) -> Any:
        """The student's module, loaded in a new process if there is none. Raises what loading raises."""
        if not self.is_loaded:
            self._loaded = self._module = self._end(self._loaded)
            self._loaded = remote = self._start()
            # A file loads in the same way for every check, whatever that check has patched.
            surroundings, self.host.surroundings = self.host.surroundings, Surroundings()
            try:
                self.load(self.plan.main)
            finally:
                self.host.surroundings = surroundings
            remote.hold_to_time()
            self.record.forget_output()
            self.record.room = self.record.output_bytes
            remote.begin(self.plan.seconds)
        return self._module

    def load(self, name: str, stop_at_input: bool = True, afresh: bool = True) -> Any:
        """Run a file, perhaps again, in the process that is there."""
        assert self._loaded is not None
        reply = self._loaded.request("load", name, stop_at_input, afresh)
        if type(reply) is not tuple or len(reply) != 2 or not is_handle(reply[0]):
            raise self._loaded.fail(WireError())
        link_of(reply[0]).origin = ""
        if name == self.plan.main:
            self._module, self.stopped = reply[0], read_facts(reply[1]) or None
        return reply[0]

    def request(self, operation: str, *args: Any) -> Any:
        return link_of(self.module()).peer.request(operation, *args)

    def names(self) -> list[str]:
        """What the student's module defines."""
        names = self.request("names", self.module())
        return [name[:200] for name in names[:200] if type(name) is str] if type(names) is tuple else []

    def evaluate(self, statements: str, expression: str, stdin: str) -> Any:
        module = self.module()
        assert self._loaded is not None
        self._loaded.enter(expression.partition("(")[0])
        return self._loaded.request("evaluate", module, statements, expression, stdin)

    def run(self, stdin: str, arguments: tuple[str, ...] = ()) -> BaseException | None:
        """Run the file as a program, in a process of its own. Returns what it raised."""
        self._program = self._end(self._program)
        self._program = remote = self._start()
        remote.enter("__main__")
        record, error = self.record, None
        record.last_call, record.stdin = None, stdin
        record.forget_output()
        self.host.is_echoing = False
        try:
            remote.request("run", stdin, *arguments)
        except BaseException as raised:
            if not remote.is_from_here(raised):
                raise
            error = raised
        finally:
            self.host.is_echoing = True
        remote.hold_to_time()
        record.called(Call("__main__", (stdin,), {}), record.output)
        return error

    def is_students(self, error: BaseException) -> bool:
        return any(remote.is_from_here(error) for remote in self._remotes())

    def explain(self, error: BaseException) -> dict[str, Any]:
        """Where and why the student's code raised `error`."""
        facts: dict[str, Any] = {}
        for remote in self._remotes():
            if remote.is_from_here(error):
                with suppress(WireError, Exception):
                    facts = read_facts(remote.request("explain", error))
        return facts | {"type": type(error).__name__[:200]}

    def abandon(self, trouble: Trouble) -> None:
        for remote in self._remotes():
            remote.fail(trouble)
        self.record.failed(trouble)

    def close(self) -> None:
        self._program, self._loaded = self._end(self._program), self._end(self._loaded)
        scratch.remove(self.scratch)

    def _lay_out(self) -> None:
        os.mkdir(self.scratch, 0o700)
        os.mkdir(self.folder)
        scratch.lay_out(self.folder, self.plan.files)

    def _start(self) -> Remote:
        plan = self.plan
        job = {
            "scratch": self.scratch,
            "folder": self.folder,
            "shared": self.shared,
            "modules": list(top_modules(plan.files)),
            # Seeded, so that grades repeat; differently each time, so that two runs of a game differ.
            "seed": self._fork_server.seed * 1000 + self._started,
            **{key: getattr(plan, key) for key in ("main", "imports", "megabytes", "steps", "redefined")},
        }
        self._started += 1
        if self._started > 1 and not os.path.isdir(self.folder):  # the student's code has removed it
            scratch.remove(self.scratch)
            self._lay_out()
        process = None
        try:
            process = self._fork_server.start()
            process.folder, process.starter_bytes = self.scratch, sum(map(len, plan.files.values()))
            process.channel.send(job)
            process.greet()
            process.start_clock(IMPORT_SECONDS)
            self.means = process.channel.receive()[0]
        except (WireError, OSError) as error:
            if process is not None:
                process.close()
            raise self.record.failed(
                Trouble("broken", note=f"the sandbox did not start ({error!r})")
            ) from None
        process.limit_memory(plan.megabytes)
        remote = Remote(process, self.host)
        remote.begin(plan.seconds)
        return remote

    def _remotes(self) -> list[Remote]:
        return [remote for remote in (self._loaded, self._program) if remote and remote.trouble is None]

    def _end(self, remote: Remote | None) -> Any:
        """End a process, keeping what it drew. Returns None, to put in its place."""
        if remote is None:
            return
        wanted = self.keeps_figures and len(self.figures) < MAX_FIGURES and remote.trouble is None
        if wanted and any(name.startswith(_DRAWING) for name in self.plan.imports):
            record, self.host.record = self.record, Record(self.plan.output_bytes)  # this is no check's doing
            remote.begin(5)
            with suppress(WireError, Exception):
                drawn = remote.request("figures")[:MAX_FIGURES]
                pictures = [p for p in drawn if type(p) is bytes and p.startswith(_PNG) and len(p) < 2 << 20]
                self.figures = list(dict.fromkeys(self.figures + pictures))[:MAX_FIGURES]
            self.host.record = record
        remote.retire()

    def _shortened(self, function: str) -> float | None:
        return (
            max(self.plan.seconds / 20, 0.05) if self.timeouts.get(function, 0) >= MAX_FULL_TIMEOUTS else None
        )


def top_modules(names: Iterable[str]) -> set[str]:
    """The top-level modules and packages among these files."""
    return {name.partition("/")[0].removesuffix(".py") for name in names if name.endswith(".py")}
