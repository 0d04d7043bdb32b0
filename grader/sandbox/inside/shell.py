"""IPython's own shell, set up as a Jupyter kernel that has no screen, no network and no other programs."""

import ast
import asyncio
import os
import re
import sys
from collections.abc import Callable
from contextvars import copy_context
from functools import cached_property
from importlib import import_module
from types import CodeType, ModuleType
from typing import Any

from IPython.core.compilerop import CachingCompiler
from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.formatters import DisplayFormatter
from IPython.core.interactiveshell import InteractiveShell
from IPython.core.profiledir import ProfileDir
from IPython.extensions.storemagic import StoreMagics
from IPython.utils.text import SList
from traitlets.config import Config

from grader.sandbox.inside import figures, stand_ins

# These start a program, or belong to Jupyter or Colab and not to IPython.
_IDLE_LINE_MAGICS = (
    *("pip", "conda", "mamba", "micromamba", "uv", "tensorflow_version", "autosave", "connect_info"),
    *("qtconsole", "clear", "less", "more", "man", "edit", "debug", "pdb", "gui"),
)
_IDLE_CELL_MAGICS = (
    *("script", "bash", "sh", "shell", "cmd", "perl", "ruby", "pypy", "python", "python2", "python3"),
)
_TIMEIT_OPTIONS = re.compile(r"(?: *-(?:[nrp] *\d+|v +\w+|[tcqo]+\b))*")
# IPython imports these when they are first used. The fork server does so once for all.
for _name in (
    *("magics.execution", "magics.osm", "magics.pylab", "magics.extension", "magics.config"),
    *("completer", "completerlib", "logger", "oinspect", "application"),
):
    import_module(f"IPython.core.{_name}")
for _name in ("bdb", "importlib.metadata", "importlib.readers"):
    import_module(_name)


def _do_nothing(*args: Any, **kwargs: Any) -> None:
    pass


def _one_round(line: str) -> str:
    """The arguments of %timeit, with its own numbers of rounds replaced."""
    options = _TIMEIT_OPTIONS.match(line)[0]  # type: ignore[index]
    return "-n1 -r1 " + re.sub(r"-[nr] *\d+", "", options) + line[len(options) :]


class _Compiler(CachingCompiler):
    """Numbers each cell's lines as the script of cells does, so that the notebook is traced as one file."""

    path = ""
    cell = ""
    line = 1
    on_parse: Callable[[ast.AST], None]

    def cache(self, *args: Any, **kwargs: Any) -> str:
        return self.path

    def ast_parse(self, source: str, filename: str = "", symbol: str = "exec") -> ast.AST:
        # IPython drops a cell's leading empty lines, and a magic such as %%time parses a piece of the cell.
        start = self.cell.find(source.partition("\n")[0].strip())
        offset = (
            self.line - 1 + self.cell.count("\n", 0, max(start, len(self.cell) - len(self.cell.lstrip())))
        )
        try:
            tree = ast.increment_lineno(super().ast_parse(source, "<cell>", symbol), offset)
        except SyntaxError as error:
            last = self.line + self.cell.count("\n")
            error.filename, error.lineno = self.path, min((error.lineno or 1) + offset, last)
            raise
        self.on_parse(tree)
        if "colab" in self.cell:
            stand_ins.note_cell(tree)
        return tree

    def __call__(self, source: Any, filename: str, symbol: str, **options: Any) -> CodeType:
        return super().__call__(source, self.path, symbol, **options)


class _Formatter(DisplayFormatter):
    def format(self, obj: Any, include: Any = None, exclude: Any = None) -> tuple[Any, Any]:
        figures.note_shown(obj)
        return {}, {}


class _Publisher(DisplayPublisher):
    publish = clear_output = _do_nothing


class _Hook(DisplayHook):
    write_output_prompt = _do_nothing


class Shell(InteractiveShell):
    error: BaseException | None = None
    """The first error that the present cell has raised."""
    kernel = stand_ins.Nothing()
    _may_run: Callable[[], bool] = staticmethod(lambda: True)

    @classmethod
    def start(cls, module: ModuleType, path: str, home: str, on_parse: Callable[[ast.AST], None]) -> "Shell":
        """`path` is the file that holds the code, and `home` a folder for IPython's own files."""
        shell: Shell = cls.instance(
            config=Config(HistoryManager={"enabled": False}),
            ipython_dir=home,
            profile_dir=ProfileDir(location=os.path.join(home, "ipython")),
            user_module=module,
            compiler_class=_Compiler,
            display_pub_class=_Publisher,
            displayhook_class=_Hook,
        )
        shell.compile.path, shell.compile.on_parse = path, on_parse
        for kind, names in (("line", _IDLE_LINE_MAGICS), ("cell", _IDLE_CELL_MAGICS)):
            for name in names:
                shell.register_magic_function(_do_nothing, kind, name)
        timeit = shell.find_line_magic("timeit")
        # One round sets the same names as the million that %timeit would choose.
        shell.register_magic_function(
            lambda line, *cell: timeit(_one_round(line), *cell), "line_cell", "timeit"
        )
        # As a cell of its own, each statement of a %%time cell keeps what it did if a later one is stopped.
        shell.register_magic_function(lambda _, cell: _do_nothing(shell.run_cell(cell)), "cell", "time")
        shell.loop_runner = shell._run_in_loop
        if "pandas" in sys.modules:  # which chose its width for a terminal, before there was a shell
            sys.modules["pandas"].set_option("display.max_columns", 20)
        shell.register_magics(StoreMagics)  # which a kernel loads as an extension
        shell.events.register("post_execute", figures.end_cell)
        stand_ins.install()
        return shell

    def run_one(self, source: str, line: int, may_run: Callable[[], bool]) -> BaseException | None:
        """Run a cell, and return what it raised. `may_run` is asked before each of its statements."""
        self.compile.cell, self.compile.line, self._may_run, self.error = source, line, may_run, None
        stand_ins.note_cell(ast.Module([], []))
        with figures.in_a_cell():
            result = self.run_cell(source, store_history=True)
        error = self.error or result.error_before_exec or result.error_in_exec
        if (
            isinstance(error, SyntaxError)
            and error is result.error_before_exec
            and error.filename != self.compile.path
        ):
            error.filename, error.lineno = self.compile.path, line + (error.lineno or 1) - 1
        return error

    async def run_code(self, *args: Any, **kwargs: Any) -> bool:
        return not self._may_run() or bool(await super().run_code(*args, **kwargs))

    def should_run_async(self, raw_cell: str, **details: Any) -> bool:
        """In a kernel an event loop is always running, so a cell can make tasks without an `await`."""
        return not self._loop.is_running() or bool(super().should_run_async(raw_cell, **details))

    def _run_in_loop(self, cell: Any) -> Any:
        context = copy_context()
        try:
            return self._loop.run_until_complete(self._loop.create_task(cell, context=context))
        finally:
            for variable, value in context.items():  # such as the settings of `decimal` and NumPy
                variable.set(value)

    @cached_property
    def _loop(self) -> asyncio.AbstractEventLoop:
        asyncio.set_event_loop(loop := asyncio.new_event_loop())
        return loop

    def init_user_ns(self) -> None:
        super().init_user_ns()
        self.user_ns.pop("open", None)  # IPython's own would hide a check's patch of the built-in one
        for names in (self.user_ns, self.user_ns_hidden):
            names.update(exit=_do_nothing, quit=_do_nothing)  # in a kernel, too, the cell goes on

    def init_display_formatter(self) -> None:
        self.display_formatter = _Formatter(parent=self)

    def showtraceback(self, exc_tuple: Any = None, *args: Any, **kwargs: Any) -> None:
        self.error = self.error or (exc_tuple[1] if exc_tuple else sys.exception())

    def showsyntaxerror(self, *args: Any, **kwargs: Any) -> None:
        self.showtraceback()

    showindentationerror = showsyntaxerror

    def _format_exception_for_storage(self, exception: BaseException) -> dict[str, Any]:
        return {}  # the history that would hold the traceback is not kept

    def enable_matplotlib(self, gui: Any = None) -> tuple[str, str]:
        figures.interactive()
        return "inline", "inline"

    def getoutput(self, *args: Any, **kwargs: Any) -> SList:
        return SList()

    system = system_raw = system_piped = enable_gui = _do_nothing
