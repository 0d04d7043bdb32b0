"""One submission in the sandbox: its scratch folder, and a process for its code whenever one is needed."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from time import time
from typing import Any

from msgspec.structs import replace

from grader.sandbox import machine, scratch
from grader.sandbox.context import Call, Given, Record, Surroundings
from grader.sandbox.fork_server import Sandbox
from grader.sandbox.guarded import GuardedRemote
from grader.sandbox.inside.figures import MAX_FIGURES
from grader.sandbox.inside.libraries import SHELL
from grader.sandbox.object_guard import ObjectGuard
from grader.sandbox.session import Plan, Session, top_modules
from grader.sandbox.settings import Launch
from grader.sandbox.trouble import (
    Lines,
    Raised,
    Traced,
    Trouble,
    machine_fault,
    read_report,
)
from grader.sandbox.wire.frames import WireError
from grader.sandbox.wire.handles import is_handle, link_of

IMPORT_SECONDS = 120
_FLOOD_BYTES = 200_000
_DRAWING = ("matplotlib", "seaborn", "pandas")
_PNG = b"\x89PNG\r\n\x1a\n"


class ConfinedSession(Session):
    def __init__(self, sandbox: Sandbox, plan: Plan, guard: ObjectGuard | None = None) -> None:
        super().__init__(plan, guard)
        self.context.may_finalize = any(b"open" in text or b"__del__" in text for text in plan.files.values())
        self.scratch = os.path.join(sandbox.settings.base, os.urandom(8).hex())
        self.folder = os.path.join(self.scratch, "work")
        self.place = self.folder
        """The folder that the next process starts in. Within `giving`, it may differ from `folder`."""
        self.shared: list[str] = []
        """Other folders that the student's processes may use."""
        self.means: list[str] = []
        """The means of confinement, as the last process reported them."""
        self._sandbox = sandbox
        self._caps: list[str] = []
        self._since = time()
        self._loaded: GuardedRemote | None = None
        self._program: GuardedRemote | None = None
        self._evaluators: list[GuardedRemote] = []
        self._module: Any = None
        self._started = 0
        self._lines_of_loading: Lines = frozenset()
        self._lay_out()
        self.begin()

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
        self._program = self._end(self._program)
        self.context.record = Record(self.plan.output_bytes + more_output)
        for remote in self._remotes():
            remote.begin(self.plan.seconds)

    def end(self) -> Trouble | None:
        for remote in self._remotes():
            if remote.process.is_over_time():
                remote.fail(Trouble("cpu"))
            self._note_lines(remote)
        if self.context.recorded == "check" and self._loaded is not None and self.is_loaded:
            with suppress(WireError, Exception):
                self._keep_steps(self._loaded)
        record, trouble = self.record, self.record.trouble
        if trouble and trouble.cause in ("cpu", "wall") and record.output_bytes - record.room > _FLOOD_BYTES:
            return Trouble("too_much_output", stuck=trouble.stuck)  # which limit came first is down to speed
        if trouble and trouble.cause == "disk":
            self.close()
            self._lay_out()
        return trouble

    def record_check(self) -> None:
        self.context.recorded = "check"
        if self._loaded is not None and self.is_loaded:
            self._loaded.request("record")

    def _keep_steps(self, remote: GuardedRemote) -> None:
        steps = read_report(remote.request("recorded"), tuple[Traced, ...])
        self.context.steps = steps or self.context.steps

    def lines(self) -> Lines:
        return frozenset() if self.record.trouble else self.record.lines | self._lines_of_loading

    def _note_lines(self, remote: GuardedRemote) -> None:
        if self.plan.notes_lines and remote.trouble is None:
            with suppress(WireError, Exception):
                self.record.lines |= read_report(remote.request("lines"), Lines) or set()

    def machine_fault(self, cause: str, raised: Raised | None) -> Trouble | None:
        may_hide = bool(self._caps) and any(b"except" in text for text in self.plan.files.values())
        note = machine.fault(self._sandbox.settings.base, self._since, self._caps, cause, raised, may_hide)
        return machine_fault(note) if note else None

    def module(self) -> Any:
        if not self.is_loaded:
            self._loaded = self._module = self._end(self._loaded)
            # A file loads in the same way for every check, whatever that check has patched.
            surroundings, self.context.surroundings = self.context.surroundings, Surroundings()
            try:
                remote = self._load_main()
            finally:
                self.context.surroundings = surroundings
            remote.hold_to_time()
            self._note_lines(remote)
            self._lines_of_loading = self.record.lines
            self.record.forget_output()
            self.record.room = self.record.output_bytes
            remote.begin(self.plan.seconds)
            if self.context.recorded == "check":
                remote.request("record")
        return self._module

    def _load_main(self) -> GuardedRemote:
        self._loaded = self._start()
        with self._recording(self._loaded, "load"):
            self.load(self.plan.main)
        return self._loaded

    def load(self, name: str, stop_at_input: bool = True, afresh: bool = True) -> Any:
        assert self._loaded is not None
        reply = self._loaded.request("load", name, stop_at_input, afresh)
        if type(reply) is not tuple or len(reply) != 2 or not is_handle(reply[0]):
            raise self._loaded.fail(WireError())
        link_of(reply[0]).origin = ""
        if name == self.plan.main:
            self._module, self.stopped = reply[0], read_report(reply[1], Raised)
        return reply[0]

    def request(self, operation: str, *args: Any) -> Any:
        return link_of(self.module()).peer.request(operation, *args)

    def names(self) -> tuple[str, ...]:
        names = self.request("names", self.module())
        return tuple(n[:200] for n in names[:200] if type(n) is str) if type(names) is tuple else ()

    def shown_figures(self) -> tuple[Any, ...]:
        assert self._loaded is not None
        found = self._loaded.request_at({("figures", "()")}, "figures")
        return found if type(found) is tuple else ()

    @contextmanager
    def giving(self, given: Given) -> Iterator[None]:
        """If files are given, the code gets a new folder, and the module is loaded again there."""
        self.record.given = given
        if given.files is None:
            yield
            return
        self._program = self._end(self._program)
        outer = self.plan, self.place, self._loaded, self._module
        self.plan = self.plan._replace(files={**self.plan.files, **given.files}, cuts={})
        self.place, self._loaded, self._module = os.path.join(self.scratch, "case"), None, None
        try:
            scratch.remove(self.place)
            self._lay_out()
            yield
            if self._loaded is not None:
                self._loaded.hold_to_time()
        finally:
            self._end(self._loaded)
            self.plan, self.place, self._loaded, self._module = outer

    @contextmanager
    def _typing(self) -> Iterator[str | None]:
        """Yield the text for `stdin`. Code that is left waiting in a conversation has not failed."""
        stdin, conversation, *_ = self.record.given
        self.context.conversation = conversation
        try:
            yield None if conversation else stdin
        except Trouble as trouble:
            if not (conversation and conversation.is_waiting and trouble.cause == "input"):
                raise
            conversation.place = trouble.raised
            self.record.trouble = None if self.record.trouble is trouble else self.record.trouble
        finally:
            self.context.conversation = None

    def evaluate(self, statements: str, expression: str) -> Any:
        module = self.module()
        assert self._loaded is not None
        places = {(statements + expression, "")}
        with self._typing() as stdin, self._recording(self._loaded):
            return self._loaded.request_at(places, "evaluate", module, statements, expression, stdin)

    def execute(self, source: str | bytes, mode: str, scope: dict[str, Any]) -> Any:
        self._evaluators.append(remote := self._start(is_students=False))
        try:
            return remote.request_at({("eval", "()")}, "execute", source, mode, scope)
        finally:
            if not remote.codec.holds_handles():
                self._end(self._evaluators.pop())

    def run(self) -> BaseException | None:
        self._program = self._end(self._program)
        record, error = self.record, None
        record.last_call = None
        record.forget_output()
        self.context.is_echoing = False
        try:
            with self._typing() as stdin:
                self._run_main(stdin, record.given.arguments)
        except BaseException as raised:
            if self._program is None or not self._program.is_from_here(raised):
                raise
            error = raised
        finally:
            self.context.is_echoing = True
        assert self._program is not None
        self._program.hold_to_time()
        record.called(Call("__main__", (record.given.stdin,), {}), record.output)
        return error

    def _run_main(self, stdin: str | None, arguments: tuple[str, ...]) -> None:
        self._program = self._start()
        with self._recording(self._program):
            self._program.request_at({("__main__", "()")}, "run", stdin, *arguments)

    @contextmanager
    def _recording(self, remote: GuardedRemote, what: str = "run") -> Iterator[None]:
        """Record the steps of the block, if they are wanted. A process that ends early sends them itself."""
        is_wanted = self.context.recorded == what or (self.context.recorded and remote is self._program)
        if is_wanted:
            remote.request("record")
        try:
            yield
        finally:
            if is_wanted and remote.trouble is None:
                self._keep_steps(remote)

    def new_files(self) -> list[str]:
        names = self._last().request("files")
        found = (name for name in names if type(name) is str) if type(names) is tuple else ()
        return sorted(set(found) - set(self._files()))

    def read(self, name: str) -> bytes | None:
        most = self.record.output_bytes
        content = self._last().request("read", name, most + 1)
        if type(content) is bytes and len(content) > most:
            raise self.record.failed(Trouble("too_much_output", name[:200]))
        return content if type(content) is bytes else None

    def _last(self) -> GuardedRemote:
        remote = self._program or self._loaded
        assert remote is not None
        return remote

    def is_students(self, error: BaseException) -> bool:
        return any(remote.is_from_here(error) for remote in self._remotes())

    def explain(self, error: BaseException) -> Raised:
        raised = None
        for remote in self._remotes():
            if remote.is_from_here(error):
                with suppress(WireError, Exception):
                    raised = read_report(remote.request("explain", error), Raised)
        return replace(raised or Raised(type=""), type=type(error).__name__[:200])

    def let_go(self) -> None:
        for remote in self._remotes():
            remote.let_go()

    def abandon(self, trouble: Trouble) -> None:
        for remote in self._remotes():
            remote.fail(trouble)
        self.record.failed(trouble)

    def close(self) -> None:
        self._program, self._loaded = self._end(self._program), self._end(self._loaded)
        while self._evaluators:
            self._end(self._evaluators.pop())
        scratch.remove(self.scratch)

    def _files(self) -> dict[str, bytes]:
        return dict(self.plan.files)

    def _lay_out(self) -> None:
        try:
            os.makedirs(self.scratch, 0o700, exist_ok=True)
            os.mkdir(self.place)
            scratch.lay_out(self.place, self._files())
        except OSError as error:
            scratch.remove(self.scratch)
            temporary = os.path.dirname(self._sandbox.settings.base)
            raise machine_fault(f"the work cannot be written to {temporary} ({error.strerror})") from None

    def _start(self, is_students: bool = True) -> GuardedRemote:
        plan = self.plan
        launch = Launch(
            scratch=self.scratch,
            folder=self.place,
            shared=self.shared,
            modules=list(top_modules(plan.files)) if is_students else [],
            main=plan.main,
            is_exported=SHELL in plan.imports and not plan.cells,
            imports=plan.imports,
            megabytes=plan.megabytes,
            steps=plan.steps,
            redefined=plan.redefined,
            # Seeded, so that grades repeat; differently each time, so that two runs of a game differ.
            seed=self._sandbox.settings.seed * 1000 + self._started,
        )
        self._started += 1
        if self._started > 1 and not os.path.isdir(self.place):  # the student's code has removed it
            scratch.remove(self.scratch)
            self._lay_out()
        process = None
        try:
            process = self._sandbox.start()
            process.folder, process.starter_bytes = self.scratch, 2 * sum(map(len, plan.files.values()))
            process.channel.send(launch)
            process.start_clock(IMPORT_SECONDS)
            self.means, self._caps = process.channel.receive()[0]
        except (WireError, OSError) as error:
            if process is not None:
                process.close()
            raise self.record.failed(machine_fault(f"the sandbox did not start ({error!r})")) from None
        process.limit_memory(plan.megabytes)
        remote = GuardedRemote(process, self.context)
        remote.begin(plan.seconds)
        return remote

    def _remotes(self) -> list[GuardedRemote]:
        remotes = (self._loaded, self._program, *self._evaluators)
        return [remote for remote in remotes if remote and remote.trouble is None]

    def _end(self, remote: GuardedRemote | None) -> Any:
        """End a process and keep its figures. Returns None, for the caller to assign in its place."""
        if remote is None:
            return
        self._note_lines(remote)
        wanted = self.keeps_figures and len(self.figures) < MAX_FIGURES and remote.trouble is None
        if wanted and any(name.startswith(_DRAWING) for name in self.plan.imports):
            record, self.context.record = self.record, Record(self.plan.output_bytes)  # no check does this
            remote.begin(5)
            with suppress(WireError, Exception):
                drawn = remote.request("pictures", not self.plan.runs_as_program)[:MAX_FIGURES]
                pictures = [p for p in drawn if type(p) is bytes and p.startswith(_PNG) and len(p) < 2 << 20]
                self.figures = list(dict.fromkeys(self.figures + pictures))[:MAX_FIGURES]
            self.context.record = record
        remote.retire()
