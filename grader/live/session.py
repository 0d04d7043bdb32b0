"""A session that runs the student's code in this kernel, so that the usual cases and checks work here."""

import asyncio
import builtins
import ctypes
import io
import json
import linecache
import sys
import time
from collections.abc import Coroutine, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from importlib import import_module
from inspect import iscoroutine
from math import inf
from threading import Event, Lock, Thread, get_ident
from traceback import walk_tb
from typing import Any
from unittest.mock import patch

import msgspec
from IPython.utils.capture import capture_output

from grader.live.history import CellRun, History
from grader.sandbox.context import Given, Record
from grader.sandbox.inside import figures, module_names
from grader.sandbox.inside.tracing import Tracer, public
from grader.sandbox.notebook import importing_cell
from grader.sandbox.process import most_sleep
from grader.sandbox.session import Plan, Session
from grader.sandbox.trouble import Cause, CellFailure, Raised, Stuck, Trouble


class _OutOfTime(Trouble):
    def __init__(self) -> None:
        super().__init__("cpu")


class _CellTracer(Tracer):
    """Reports a line of one of the kernel's cells as a line of the script that holds them all."""

    def __init__(self, history: History, plan: Plan) -> None:
        super().__init__("")
        self._history, self._main = history, f"{plan.main}.py"
        self._cells = {cell.number: cell for cell in plan.cells}
        self._offsets: dict[str | None, int | None] = {None: None}

    def _offset(self, filename: str | None) -> int | None:
        if filename not in self._offsets:
            cell = self._cells.get(self._history.number_of(str(filename)) or 0)
            # IPython drops a cell's leading empty lines.
            start = cell and cell.source[: len(cell.source) - len(cell.source.lstrip())]
            self._offsets[filename] = cell.line - 1 + str(start).count("\n") if cell else None
        return self._offsets[filename]

    def owns(self, filename: str | None) -> bool:
        return self._offset(filename) is not None

    def place(self, filename: str, line: int) -> tuple[str, int]:
        return self._main, line + (self._offset(filename) or 0)

    def text(self, filename: str, line: int) -> str:
        return linecache.getline(filename, line)


class _Output(io.TextIOBase):
    def __init__(self, session: Session, is_errors: bool) -> None:
        self._session, self._is_errors = session, is_errors

    def write(self, text: str) -> int:
        data, record = text.encode(errors="replace"), self._session.record
        try:
            record.printed(*((b"", data) if self._is_errors else (data, b"")))
        except Trouble as trouble:
            raise record.failed(trouble) from None
        return len(text)


class LiveSession(Session):
    def __init__(self, history: History, plan: Plan, runs: list[CellRun]) -> None:
        super().__init__(plan)
        self.reopening = figures.Reopening()
        self._shell, self._module = history.shell, None
        self._tracer = _CellTracer(history, plan)
        self._thread, self._lock = get_ident(), Lock()
        self._since_begin: tuple[float, float] | None = None
        numbered = {cell.number: cell for cell in plan.cells}
        self.failed_cells = [
            CellFailure(numbered[run.number], None, self.explain(run.error)) for run in runs if run.error
        ]

    @contextmanager
    def running(self, shown: list[figures.ShownFigure]) -> Iterator[None]:
        """Takes over the streams and the figures, and watches the time."""
        done, self._module = Event(), None
        self.begin()
        Thread(target=self._watch, args=(done,), daemon=True).start()
        with (
            capture_output(stdout=False, stderr=False),
            redirect_stdout(_Output(self, False)),
            redirect_stderr(_Output(self, True)),
            patch.object(builtins, "input", _input),
            patch.object(sys, "stdin", io.StringIO()),
            figures.set_aside(shown),
        ):
            try:
                for cell in importing_cell(self.plan):
                    sys.modules.pop(self.plan.main, None)  # the cell may have been run again
                    with suppress(Exception):
                        exec(cell.source, self._shell.user_ns)
                yield
            finally:
                done.set()
                self.end()

    def _watch(self, done: Event) -> None:
        """The kernel's libraries may use several cores, so time is up only once both clocks say so."""
        while not done.wait(0.05):
            with self._lock:
                cpu, wall = self._since_begin or (inf, inf)
                cpu, wall, seconds = time.process_time() - cpu, time.monotonic() - wall, self.plan.seconds
                cause: Cause = "cpu" if cpu > seconds else "wall"
                is_over = wall > seconds + (most_sleep(seconds) if cause == "wall" else 0)
                if is_over and (stuck := self._tracer.innermost(sys._current_frames()[self._thread])):
                    self.record.failed(Trouble(cause, stuck=msgspec.convert(stuck, Stuck)))
                    _raise_in(self._thread, _OutOfTime)

    @property
    def is_loaded(self) -> bool:
        return self._module is not None

    def begin(self, more_output: int = 0) -> None:
        self.context.record = Record(self.plan.output_bytes + more_output)
        self.reopening.new_check()
        self._since_begin = time.process_time(), time.monotonic()

    def end(self) -> Trouble | None:
        with self._lock:
            self._since_begin = None
            _raise_in(self._thread, None)
        return self.record.trouble

    def module(self) -> Any:
        self._module, self.record.was_used = self._shell.user_module, True
        return self._module

    def request(self, operation: str, *args: Any) -> Any:
        operations: dict[str, Any] = {"import": import_module, "exports": module_names.exports}
        if operation not in operations:
            raise self._needs_process()
        return operations[operation](*args)

    def names(self) -> tuple[str, ...]:
        return tuple(public(name for name in vars(self.module()) if name not in self._shell.user_ns_hidden))

    def shown_figures(self) -> tuple[Any, ...]:
        return figures.shown()

    @contextmanager
    def giving(self, given: Given) -> Iterator[None]:
        if given.files is not None or given.conversation:
            raise self._needs_process()
        self.record.given = given
        yield

    def evaluate(self, statements: str, expression: str) -> Any:
        sys.stdin = io.StringIO(self.record.given.stdin)
        value = module_names.evaluate(self.module(), statements, expression, self.plan.redefined)
        return finish(value) if iscoroutine(value) else value

    def is_students(self, error: BaseException) -> bool:
        """Whether the error came from a case or from the student's code. Ctrl-C is raised again."""
        if type(error) is KeyboardInterrupt:
            raise error
        files = [frame.f_code.co_filename for frame, _ in walk_tb(error.__traceback__)]
        is_recorded = any(outcome is type(error) for _, outcome in self.record.calls[-1:])
        return not isinstance(error, Trouble) and (
            is_recorded or module_names.CASE in files or any(map(self._tracer.owns, files))
        )

    def explain(self, error: BaseException) -> Raised:
        return msgspec.json.decode(json.dumps(self._tracer.explain(error)), type=Raised)


def finish(coroutine: Coroutine[Any, Any, Any]) -> Any:
    """Run a coroutine in another thread, since the kernel's event loop is busy with this cell."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, coroutine).result()


def _input(prompt: object = "", /) -> str:
    if not (line := sys.stdin.readline()):
        raise EOFError("EOF when reading a line")
    return str(line.removesuffix("\n"))


def _raise_in(thread: int, kind: type[BaseException] | None) -> None:
    """Raise an exception in another thread. None cancels one that has not been raised yet."""
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), kind and ctypes.py_object(kind))
