"""One submission in the sandbox: its scratch folder, and a process for its code whenever one is needed."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from grader.sandbox import scratch
from grader.sandbox.exposure import Exposure
from grader.sandbox.inside.confine import SECOND_USER
from grader.sandbox.lending import PATHS, Lender
from grader.sandbox.nursery import Nursery
from grader.sandbox.remote import Attribute, Call, Remote, read_facts
from grader.sandbox.trouble import Trouble
from grader.sandbox.wire.frames import WireError
from grader.sandbox.wire.handles import is_handle, link_of

IMPORT_SECONDS = 120
MAX_FULL_TIMEOUTS = 12
"""After this many timeouts in one function, calls to it get a twentieth of the time."""
_FLOOD_BYTES = 200_000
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


class Ran(NamedTuple):
    error: BaseException | None
    output: str
    errors: str


class Session:
    def __init__(self, nursery: Nursery, plan: Plan, exposure: Exposure | None = None) -> None:
        self.plan = plan
        self.exposure = exposure or Exposure()
        self.operators = plan.operators
        self.scratch = os.path.join(nursery.settings["base"], os.urandom(8).hex())
        self.folder = os.path.join(self.scratch, "work")
        self.figures: list[bytes] = []
        self.means: list[str] = []
        self.ambient: Callable[[Remote], list[tuple[Any, ...]]] | None = None
        self.echo: Callable[[str, str], None] | None = None
        self.repeat: Callable[[Any], None] | None = None
        self.lender: Lender | None = None
        self.stopped: dict[str, Any] | None = None
        """Where loading the file stopped early, if it did."""
        self._nursery = nursery
        self._remote: Remote | None = None
        self._module: Any = None
        self._programs: list[Remote] = []
        self._started = 0
        self._can_draw = self._module_was_loaded = False
        self.has_reached_in = False
        """Whether the student's code has used an object of the checks' process."""
        self.has_starred = False
        self._timeouts: Counter[str] = Counter()
        self._lay_out()
        self.begin()

    def _lay_out(self) -> None:
        os.mkdir(self.scratch, 0o700)
        os.mkdir(self.folder)
        scratch.lay_out(self.folder, self.plan.files)

    def begin(self, more_output: int = 0) -> None:
        """Start a check."""
        self._end_programs()
        self.trouble: Trouble | None = None
        self.calls: list[tuple[Call, Any]] = []
        """The check's first calls and its last one, each with its value or the type of what it raised."""
        self.last_call: Call | None = None
        self.stdin = ""
        self._output: list[bytes] = []
        self._errors: list[bytes] = []
        self._function = ""
        self.was_used = False
        """Whether the check has had anything to do with the student's code."""
        self._room = self._output_bytes = self.plan.output_bytes + more_output
        if self.is_loaded and self._remote is not None:
            self._remote.begin(self.plan.seconds, self._output_bytes)

    def end(self) -> Trouble | None:
        """End a check, and return what went wrong in it, whether or not the check noticed."""
        for remote in self._remotes():
            if remote.process.is_over_time():
                remote.fail(Trouble("cpu"))
        trouble = self.trouble
        if trouble is not None and trouble.cause in ("cpu", "wall"):
            self._timeouts[self._function] += 1
            if self._output_bytes - self._room > _FLOOD_BYTES:  # which limit came first is a matter of speed
                trouble = Trouble("too_much_output", **trouble.facts)
        if trouble is not None and trouble.cause == "disk":
            self._close_processes()
            scratch.remove(self.scratch)
            self._lay_out()
        return trouble

    @property
    def is_loaded(self) -> bool:
        return self._module is not None and self._remote is not None and self._remote.trouble is None

    @property
    def has_lost_process(self) -> bool:
        return self._module_was_loaded and not self.is_loaded

    def abandon(self, trouble: Trouble) -> None:
        self.failed(trouble)
        self._close_processes()

    @property
    def output(self) -> str:
        return b"".join(self._output).decode(errors="replace")

    def module(self) -> Any:
        """The student's module, loaded in a new process if there is none. Raises what loading raises."""
        if not self.is_loaded:
            self._close_processes()
            self._remote = self._start()
            echo, self.echo, ambient, self.ambient = self.echo, None, self.ambient, None
            try:
                self.load(self.plan.main)
            finally:
                self.echo, self.ambient = echo, ambient
            if self._remote.process.is_over_time():
                raise self._remote.fail(Trouble("cpu"))
            self._output, self._room, self._module_was_loaded = [], self._output_bytes, True
            self._remote.begin(self.plan.seconds, self._output_bytes)
        return self._module

    def load(self, name: str, stop_at_input: bool = True) -> Any:
        """Run a file again, in the process that is there."""
        assert self._remote is not None
        reply = self._remote.request("load", name, stop_at_input)
        if type(reply) is not tuple or len(reply) != 3 or not is_handle(reply[0]):
            raise self._remote.fail(WireError())
        link_of(reply[0]).origin = ""
        if name == self.plan.main:
            self._module, self.stopped, self._can_draw = (
                reply[0],
                read_facts(reply[1]) or None,
                reply[2] is True,
            )
        return reply[0]

    def request(self, operation: str, *args: Any) -> Any:
        return link_of(self.module()).peer.request(operation, *args)

    def names(self) -> list[str]:
        """What the student's module defines."""
        names = self.request("names", self.module())
        return [name[:200] for name in names[:200] if type(name) is str] if type(names) is tuple else []

    def evaluate(self, statements: str, expression: str, stdin: str) -> Any:
        module = self.module()
        assert self._remote is not None
        self._name_function(self._remote, expression.partition("(")[0])
        fed, self._remote.told["stdin"] = self._remote.told.get("stdin", ""), stdin
        return self._remote.request(
            "evaluate", module, statements, expression, stdin if stdin or fed else None
        )

    def run(self, stdin: str, arguments: tuple[str, ...] = ()) -> Ran:
        """Run the file as a program, in a process of its own."""
        self._end_programs()
        self._programs.append(remote := self._start())
        self._name_function(remote, "__main__")
        self.last_call, self.stdin, self._output, self._errors = None, stdin, [], []
        echo, self.echo = self.echo, None
        try:
            remote.request("run", stdin, tuple(self.lend(arguments)))
            error = None
        except WireError:
            raise
        except BaseException as raised:
            if not remote.is_from_here(raised):
                raise
            error = raised
        finally:
            self.echo = echo
        if remote.process.is_over_time():
            raise remote.fail(Trouble("cpu"))
        ran = Ran(error, self.output, b"".join(self._errors).decode(errors="replace"))
        self.called(Call("__main__", (stdin,), {}), ran.output)
        return ran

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

    def close(self, keep_figures: bool = True) -> None:
        self._can_draw &= keep_figures
        self._end_programs(keep_figures)
        if self._can_draw and self._remote is not None:
            self._keep_figures(self._remote)
        self._close_processes()
        scratch.remove(self.scratch)

    def _start(self) -> Remote:
        plan = self.plan
        job = {
            "scratch": self.scratch,
            "folder": self.folder,
            "modules": list(top_modules(plan.files)),
            # Seeded, so that grades repeat; differently each time, so that two runs of a game differ.
            "seed": self._nursery.seed * 1000 + self._started,
            **{key: getattr(plan, key) for key in ("main", "imports", "megabytes", "steps")},
        }
        self._started += 1
        process = None
        try:
            process = self._nursery.start()
            process.folder, process.starter_bytes = self.scratch, sum(map(len, plan.files.values()))
            process.channel.send(job)
            process.greet()
            process.start_clock(IMPORT_SECONDS)
            self.means = process.channel.receive()[0]
        except (WireError, OSError) as error:
            if process is not None:
                process.close()
            trouble = Trouble("broken", note=f"the sandbox did not start ({error!r})")
            self.failed(trouble)
            raise trouble from None
        process.limit_memory(plan.megabytes)
        remote = Remote(process, self)
        remote.begin(plan.seconds, self._output_bytes)
        return remote

    def _remotes(self) -> list[Remote]:
        return [remote for remote in (self._remote, *self._programs) if remote and remote.trouble is None]

    def _end_programs(self, keep_figures: bool = True) -> None:
        for remote in self._programs:
            if keep_figures and any(
                name.startswith(("matplotlib", "seaborn", "pandas")) for name in self.plan.imports
            ):
                self._keep_figures(remote)
            _retire(remote)
        self._programs = []

    def _close_processes(self) -> None:
        for remote in filter(None, (self._remote, *self._programs)):
            _retire(remote)
        self._remote, self._module, self._programs = None, None, []

    def _keep_figures(self, remote: Remote) -> None:
        if len(self.figures) >= 4 or remote.trouble is not None:
            return
        trouble = self.trouble
        remote.begin(5, self._output_bytes)
        with suppress(WireError, Exception):
            for picture in remote.request("figures")[:4]:
                if type(picture) is bytes and picture.startswith(_PNG) and len(picture) < 2 << 20:
                    self.figures = list(dict.fromkeys([*self.figures, picture]))[:4]
        self.trouble = trouble

    def _name_function(self, remote: Remote, name: str) -> None:
        self._function = name
        if self._timeouts.get(name, 0) >= MAX_FULL_TIMEOUTS:
            remote.process.shorten(max(self.plan.seconds / 20, 0.05))

    # What a `Remote` reports and asks.

    def news(self, remote: Remote) -> list[tuple[Any, ...]]:
        self.was_used = True
        if self.ambient is None:
            return []
        if "a second user" in self.means:  # what a check has just written must be the student's to use
            scratch.hand_over(self.scratch, SECOND_USER)
        return self.ambient(remote)

    def printed(self, output: bytes, errors: bytes) -> None:
        fits = self._room >= len(output) + len(errors)
        self._output.append(output[: max(self._room, 0)])
        self._room -= len(output) + len(errors)
        if not fits:
            raise Trouble("too_much_output")
        self._errors.append(errors)
        if self.echo is not None:
            self.echo(output.decode(errors="replace"), errors.decode(errors="replace"))

    def calling(self, remote: Remote, call: Call) -> None:
        self.last_call = call
        self._name_function(remote, call.of.name if type(call.of) is Attribute else "")

    def called(self, call: Call, outcome: Any) -> None:
        self.last_call = None if call.of == "__main__" else call
        self.calls[20:] = [(call, outcome)]
        if self.lender is not None and type(outcome) in PATHS:
            self.lender.heard(outcome)

    def noticed(self, notices: list[Any]) -> None:
        for notice in notices if self.repeat is not None else ():
            self.repeat(notice)  # type: ignore[misc]

    def lend(self, values: Sequence[Any]) -> Sequence[Any]:
        lender = self.lender
        return values if lender is None else [lender.lend(v) if type(v) in PATHS else v for v in values]

    def failed(self, trouble: Trouble) -> None:
        self.trouble = self.trouble or trouble

    def stand_in(self, value: Any) -> Any:
        resolve = getattr(type(value), "__grader_resolve__", None) if not is_handle(value) else None
        return value if resolve is None else resolve(value)


def top_modules(names: Iterable[str]) -> set[str]:
    """The top-level modules and packages among these files."""
    return {name.partition("/")[0].removesuffix(".py") for name in names if name.endswith(".py")}


def _retire(remote: Remote) -> None:
    remote.trouble = remote.trouble or Trouble(
        "broken", note="it kept an object from a process that has ended"
    )
    remote.process.close()
