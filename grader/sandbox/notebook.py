"""A session for a notebook. It runs the cells one request each, so that a cell's trouble is its own.

A cell that raises leaves its process alive. One that breaks a limit or crashes does not. The notebook is then
started again, and that cell stops before the statement that it was in, as an interrupt would stop it in
Jupyter. Such cuts are remembered for the whole submission, so that nothing is waited for twice.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from grader.cells import TEST, Cell, label, labelled, position
from grader.sandbox import scratch
from grader.sandbox.confined_session import IMPORT_SECONDS, ConfinedSession
from grader.sandbox.context import Given, Record
from grader.sandbox.fork_server import Sandbox
from grader.sandbox.guarded import GuardedRemote
from grader.sandbox.object_guard import ObjectGuard
from grader.sandbox.session import Plan
from grader.sandbox.trouble import CellFailure, Raised, Trouble, read_report
from grader.sandbox.wire.frames import WireError
from grader.sandbox.wire.handles import is_handle, link_of

MOST_CUTS = 20


def session_for(sandbox: Sandbox, plan: Plan, guard: ObjectGuard | None = None) -> ConfinedSession:
    return (NotebookSession if plan.cells else ConfinedSession)(sandbox, plan, guard)


class _Restart(Exception):
    """A new process is needed: a cell has ended this one, or it has run past the wanted cell."""


class _Progress:
    """How far one process has come in the cells. If they run as a program, `given` is its input."""

    def __init__(self, remote: GuardedRemote, plan: Plan, given: str | None) -> None:
        self.remote, self.given = remote, given
        self.cells = plan.cells if given is not None else (*plan.cells, *importing_cell(plan))
        self.position = 0
        self.replaced: set[int] = set()
        """The positions at which a check has run in place of the cell."""
        self.failures: list[CellFailure] = []


def importing_cell(plan: Plan) -> list[Cell]:
    """If the notebook writes the graded file, one extra cell that adds that file's names to its own."""
    source = f"globals().update(vars(__import__({plan.main!r})) | globals())"
    writers = [cell for cell in plan.cells if cell.written_module == f"{plan.main}.py"]
    return [cell._replace(source=source, labels=()) for cell in writers[-1:]]


class NotebookSession(ConfinedSession):
    _run: _Progress | None = None
    _stop: str | None = None
    _instead = False

    def stop_before(self, cell: str | None, instead: bool = False) -> None:
        self._stop, self._instead = cell and label(cell), instead
        if self.is_loaded and self._run is not None:
            try:
                self._advance(self._run)
            except _Restart:
                self._loaded = self._module = self._end(self._loaded)

    def load(self, name: str, stop_at_input: bool = True, afresh: bool = True) -> Any:
        if name != self.plan.main:
            return super().load(name, stop_at_input, afresh)
        for cell in () if stop_at_input else self.plan.cells:  # the check types to it, so it is a program
            self.request("cell", cell.source, cell.line, -1, self.plan.prelude)
        return self._module

    def _load_main(self) -> GuardedRemote:
        while True:
            if self._run is not None:
                self._renew_folder()
            self._loaded = self._start()
            module = self._open(self._loaded, "")
            self._run = run = _Progress(self._loaded, self.plan, None)
            with suppress(_Restart):
                self._advance(run)
                self._module, link_of(module).origin = module, ""
                return run.remote

    def _run_main(self, stdin: str | None, arguments: tuple[str, ...]) -> None:
        conversation = self.context.conversation
        given = repr((conversation.lines if conversation else stdin, arguments))
        while True:
            self._program = self._start()
            with suppress(_Restart):
                self._open(self._program, stdin, *arguments)
                with self._recording(self._program):
                    self._advance(_Progress(self._program, self.plan, given))
                self._program.request("end")
                return
            self.record.forget_output()
            if conversation:
                conversation.restart()
            if self.place != self.folder:
                self._renew_folder()

    def _renew_folder(self) -> None:
        """Lay the folder out again, so that a cell which appends to a file does not do so twice."""
        with suppress(OSError):
            scratch.clear(self.place)
            scratch.lay_out(self.place, self._files())

    @contextmanager
    def giving(self, given: Given) -> Iterator[None]:
        outer = self._run
        try:
            with super().giving(given):
                yield
        finally:
            self._run = self._run if given.files is None else outer

    def _files(self) -> dict[str, bytes]:
        """The notebook's code is stored as `ID.ipynb`, because a cell may write `ID.py`."""
        files, main = super()._files(), self.plan.main
        files[f"{main}.ipynb"] = files.pop(f"{main}.py")
        return files

    def _open(self, remote: GuardedRemote, stdin: str | None, *arguments: str) -> Any:
        remote.begin(IMPORT_SECONDS)
        if not is_handle(module := remote.request("notebook", stdin, *arguments)):
            raise remote.fail(WireError())
        return module

    def _advance(self, run: _Progress) -> None:
        """Run the cells up to the stop. Each has its own limits and record, so its trouble fails no check."""
        cells, record = run.cells, self.record
        stop = self._stop if run.given is None else None
        if self._instead and (until := position(cells, stop)) is not None:
            run.replaced.add(until)
        else:
            until = labelled(cells, stop)
        if run.position > until:
            raise _Restart
        if run.position == until:
            return
        try:
            while run.position < until:
                self.context.record = Record(record.output_bytes)
                self._step(run)
                if run.given is not None:
                    record.printed(self.record.output.encode(), self.record.errors.encode())
        except Trouble as trouble:
            if trouble.cause == "input" and run.given is not None:  # what it showed as it waited counts
                record.printed(self.record.output.encode(), self.record.errors.encode())
            raise record.failed(trouble) from None
        finally:
            self.context.record, self.failed_cells = record, run.failures
        run.remote.begin(self.plan.seconds)

    def _step(self, run: _Progress) -> None:
        remote, cuts, key = run.remote, self.plan.cuts, (run.given, run.position)
        assert cuts is not None
        cell, cut = run.cells[run.position], cuts.get(key)
        if run.position not in run.replaced and (cut is None or cut.statements):
            remote.progress = 0
            remote.begin(self.plan.cell_seconds)
            try:
                report = remote.request(
                    "cell", cell.source, cell.line, cut.statements if cut else -1, self.plan.prelude
                )
                remote.hold_to_time()
            except Trouble as trouble:
                conversation = self.context.conversation
                is_over = (conversation and conversation.is_waiting) or self.context.recorded
                if is_over or trouble.cause == "broken" or sum(k == run.given for k, _ in cuts) >= MOST_CUTS:
                    raise
                # A cell that fails again is left out, or each of its statements could cost a restart.
                statements = 0 if cut else max(0, min(remote.progress, sys.maxsize))
                cuts[key] = CellFailure(
                    cell, trouble.cause, trouble.raised, trouble.stuck, trouble.note, statements
                )
                raise _Restart from None
            if report is not None:
                cut = CellFailure(cell, None, read_report(report, Raised) or Raised(type="Exception"))
        run.position += 1
        run.failures += [cut] if cut and TEST not in cell.labels else []
