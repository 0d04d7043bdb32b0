"""The student's process: confine it, then answer the grader's questions about the student's code.

It holds no check and no expected value. Nothing it says is trusted: it only reports what a call returned,
raised and printed, and the student's code is free to lie about that, as it is free to return anything.
"""

import _thread
import atexit
import builtins
import gc
import io
import json
import os
import sys
import types
from contextlib import suppress
from functools import cache, partial
from importlib import import_module
from importlib.machinery import ModuleSpec, SourceFileLoader
from typing import Any, NoReturn

from grader.sandbox.inside import figures, folder, libraries, module_names, notices, plain_forms, probe
from grader.sandbox.inside.confine import Confiner
from grader.sandbox.inside.recorder import Recorder
from grader.sandbox.inside.streams import Streams
from grader.sandbox.inside.tracing import Tracer, public
from grader.sandbox.inside.watchdog import Watchdog
from grader.sandbox.settings import Launch
from grader.sandbox.wire.frames import Channel, TooBig, WireError
from grader.sandbox.wire.peer import Peer

_RECURSION_LIMIT = 1000
_exit = os._exit


class Child(Peer):
    """Made once, before any fork, because a fork must copy each page of memory that it writes to."""

    def __init__(self, reading: int, writing: int, signals: bool) -> None:
        super().__init__(Channel(partial(os.read, reading), partial(os.write, writing)))
        self._descriptors = max(reading, writing) + 1
        self._signals = signals
        self._streams = Streams(self._stop, self._before_reading)
        self._loading: tuple[types.ModuleType, int] | None = None
        self._shell: Any = None
        self._recorder: Any = None
        self._reopening: figures.Reopening | None = None
        self._originals: dict[tuple[str, str], Any] = {}
        self.operations |= {
            "getattr": _getattr,
            "subclass": _subclass,
            "load": self._load,
            "import": import_module,
            "release": self.codec.release,
            "exports": module_names.exports,
            "pickle": lambda value: import_module("pickle").dumps(value),
            "unpickle": lambda data: import_module("pickle").loads(data),
            "plain_forms": plain_forms.of,
            "equals_nonsense": plain_forms.equals_nonsense,
            "run": self._run,
            "execute": _execute,
            "evaluate": self._evaluate,
            "explain": lambda error: _report(self._tracer.explain(error)),
            "names": self._names,
            "steps_left": lambda: self._tracer.steps_left,
            "lines": lambda: _report(self._tracer.lines_run()),
            "pictures": figures.pictures,
            "figures": figures.shown,
            "notebook": self._open_notebook,
            "cell": self._cell,
            "files": lambda: folder.names(self._launch.folder),
            "read": lambda name, most: folder.read(self._launch.folder, name, most),
            "record": self._record,
            "recorded": self._recorded,
            "end": _end_as_a_program,
            "probe": probe.attempt,
            "become": lambda name: import_module(name).main(self),
        }

    def live(self, confiner: Confiner) -> NoReturn:
        """Confine this process as the first message says, and then answer requests until the end."""
        self._launch = launch = Launch(*self.channel.receive()[0])
        os.chdir(launch.folder)
        for name in ("USERPROFILE", "TEMP") if sys.platform == "win32" else ("HOME", "TMPDIR"):
            os.environ[name] = launch.scratch
        if "tempfile" in sys.modules:
            sys.modules["tempfile"].tempdir = None  # type: ignore[attr-defined]
        self._tracer = Tracer(launch.folder)
        self._streams.open(launch.scratch)
        means = confiner.apply([launch.scratch, *launch.shared], keep=self._descriptors)
        if launch.imports:
            libraries.preload(launch.imports, launch.scratch)
        confiner.limit_memory(launch.megabytes)
        self._forget()
        sys.path.insert(0 if launch.modules else len(sys.path), launch.folder)
        sys.argv = [launch.main + ".py"]
        self._watchdog = Watchdog(self._tracer, self._stop, launch.scratch, self._signals)
        self.channel.send((means, confiner.caps))
        self.serve()

    def serve(self) -> NoReturn:
        self._own_frames = len(list(_frames())) + 5
        self._hear_limit(_RECURSION_LIMIT)
        try:
            self.lock.acquire()
            while True:
                body = self.receive()[1]
                self.lock.release()  # so that the student's threads can call back
                reply = self.answer(*body)
                del body
                if reply[0] == "raise" and isinstance(reply[1], MemoryError):
                    self._stop("memory", raised=self._tracer.explain(reply[1]))
                self.lock.acquire()
                self.send(*reply)
                del reply
        except TooBig:
            self._stop("too_big")
        except MemoryError:
            self._stop("memory")
        except WireError:
            _exit(0)

    def _stop(self, cause: str, raised: object = None, stuck: object = None) -> NoReturn:
        """Tell the grader why the process must stop, and end it. The student's code cannot catch this."""
        try:
            self._watchdog.is_on_the_wire = True  # or a second signal would start a message within this one
            sys.settrace(None)
            if self._streams.is_bypassed:
                cause = "bypassed"
            elif cause == "input":
                raised = self._tracer.here("EOFError")
            elif cause == "too_much_output":
                stuck = self._tracer.innermost(sys._getframe())
            self._streams.room = sys.maxsize
            steps = self._recorder.finish() if self._recorder else ()
            printed = self._streams.take(flush=cause != "too_much_output") or (b"", b"")
            last = {"cause": cause, "raised": raised, "stuck": stuck, "steps": steps}
            self.channel.send(_report(last), printed[0])
        finally:
            _exit(0)

    def send(self, kind: str, *body: Any) -> None:
        if self._streams.is_bypassed:
            self._stop("bypassed")
        self._watchdog.replying()
        super().send(kind, *body)

    def receive(self) -> tuple[Any, list[Any]]:
        message = super().receive()
        self._watchdog.is_on_the_wire = False
        return message

    def aside(self, kind: str) -> Any:
        printed, noticed = self._streams.take(), notices.take()
        if printed is None and not noticed and kind != "ask":
            return None
        return (*(printed or (b"", b"")), noticed, self._tracer.callers() if kind == "ask" else ())

    def hear(self, aside: Any) -> None:
        """Apply the changes that came with a request. Each kind has a `_hear_` method below."""
        for news, *details in aside:
            getattr(self, f"_hear_{news}")(*details)

    def _hear_check(self, output_bytes: int, unused: tuple[int, ...]) -> None:
        self._streams.take()  # what came between two checks belongs to neither
        self._streams.room = output_bytes
        self.codec.release(unused)
        self._watchdog.begin()
        if self._reopening is not None:  # a Python file's figures stay open, as under plain pytest
            self._reopening.new_check()
        if self._launch.steps is not None and self._recorder is None:
            self._tracer.count_steps(self._launch.steps, lambda stuck: self._stop("steps", stuck=stuck))

    def _hear_again(self, files: tuple[tuple[str, bytes], ...]) -> None:
        """Act as a new process would, with these files changed."""
        for name, content in files:
            folder.write(self._launch.folder, name, content)
        self._forget()

    def _forget(self) -> None:
        for name in ("random", "numpy.random"):
            if name in sys.modules:
                sys.modules[name].seed(self._launch.seed)
        for name in self._launch.modules:  # as for a script, the student's own files come before libraries
            sys.modules.pop(name, None)

    def _hear_patch(self, module: str, name: str, *value: Any) -> None:
        """Set an attribute of a library, as a check did on its side; with no value, put it back."""
        *path, last = name.split(".")
        try:
            owner = self.from_library(module, ".".join(path))
        except (ImportError, AttributeError):
            return
        original = self._originals.setdefault((module, name), getattr(owner, last, None))
        setattr(owner, last, value[0] if value else original)

    _hear_listen = staticmethod(notices.listen)
    _hear_level = staticmethod(notices.set_level)
    _hear_generator = staticmethod(notices.watch_generator)

    def _hear_merged(self, is_merged: bool) -> None:
        """The check has sent output and errors to one stream, where their order shows."""
        sys.stderr = sys.stdout if is_merged else sys.__stderr__

    def _hear_limit(self, limit: int) -> None:
        sys.setrecursionlimit(limit + self._own_frames)  # what a script of its own would have

    def _hear_apply(self, module: str, name: str, args: Any, kwargs: Any = ()) -> None:
        self.from_library(module, name)(*args, **dict(kwargs))

    def _hear_decimal(self, *fields: Any) -> None:
        decimal = import_module("decimal")
        context = decimal.getcontext()
        context.prec, context.rounding, trapped = fields
        for signal in context.traps:
            context.traps[signal] = signal.__name__ in trapped

    def owns(self, kind: type) -> bool:
        module = sys.modules.get(kind.__module__)
        if self._shell is not None and module is self._shell.user_module:
            return True
        return module is None or self._tracer.owns(getattr(module, "__file__", None))

    def from_library(self, module: str, qualname: str) -> Any:
        found: Any = import_module(module)
        for name in filter(None, qualname.split(".")):
            found = getattr(found, name)
        return found

    def _module(self, name: str, called: str, afresh: bool = True) -> tuple[types.ModuleType, types.CodeType]:
        path = os.path.join(self._launch.folder, name + ".py")
        module = sys.modules[called] = (not afresh and sys.modules.get(called)) or types.ModuleType(called)
        module.__file__ = path
        module.__loader__ = loader = SourceFileLoader(called, path)
        module.__spec__ = None if called == "__main__" else ModuleSpec(called, loader, origin=path)
        vars(module)["__builtins__"] = builtins
        if self._launch.is_exported and name == self._launch.main and self._shell is None:
            self._start_shell(module, path)
        return module, compile(loader.get_data(path), path, "exec", dont_inherit=True)

    def _start_shell(self, module: types.ModuleType, path: str) -> None:
        from grader.sandbox.inside.shell import Shell

        self._shell = Shell.start(module, path, self._launch.scratch, partial(self._watchdog.note_cell, path))

    def _open_notebook(self, stdin: str | None, *arguments: str) -> types.ModuleType:
        """Start IPython, and return the module that the cells will fill."""
        self._feed(stdin)
        sys.argv[1:] = arguments
        module = types.ModuleType("__main__")
        self._start_shell(module, os.path.join(self._launch.folder, self._launch.main + ".ipynb"))
        self._reopening = figures.Reopening()
        self.operations["call"] = partial(_call_in_notebook, self._reopening, self.operations["call"])
        return module

    def _cell(self, source: str, line: int, most: int, prelude: str) -> str | None:
        """Run a cell, or its first `most` statements. Returns what it raised."""
        started = 0

        def may_run() -> bool:
            nonlocal started
            if started == most:
                return False
            if started:
                self._watchdog.is_on_the_wire = True
                self.channel.send(started)
                self._watchdog.is_on_the_wire = False
            started += 1
            return True

        if prelude:
            exec(prelude, self._shell.user_ns)
        error = self._shell.run_one(source, line, may_run)
        return None if error is None else _report(self._tracer.explain(error))

    def _names(self, module: types.ModuleType) -> tuple[str, ...]:
        hidden = self._shell.user_ns_hidden if self._shell is not None else ()
        return tuple(public(name for name in vars(module) if name not in hidden))

    def _load(self, name: str, stop_at_input: bool, afresh: bool) -> tuple[Any, str | None]:
        """Run the file for its definitions. Returns the module, and where it stopped early if it did."""
        module, code = self._module(name, name, afresh)
        self._loading = (module, _thread.get_ident()) if stop_at_input else None
        self._stopped: str | None = None
        try:
            exec(code, vars(module))
        except SystemExit as ended:
            return module, _report(self._tracer.explain(ended))
        finally:
            self._loading = None
            figures.note_loaded()
        return module, None

    def _before_reading(self) -> None:
        """Stop loading a file that asks for input. An error would not do, since `except:` could catch it.

        What it defines further down is loaded from here instead, and may in turn ask for input.
        """
        if self._loading is None or self._loading[1] != _thread.get_ident():
            return
        from grader.sandbox.inside import definitions

        if self._stopped is None:
            self._stopped = _report(self._tracer.here("EOFError"))
            self._rest = (
                (code, frame.f_globals)
                for frame in reversed(self._tracer.stack(sys._getframe()))
                if frame.f_code.co_name == "<module>"
                for code in definitions.below(frame.f_code.co_filename, frame.f_lineno, frame.f_globals)
            )
        self._streams.feed("")
        for code, names in self._rest:
            with suppress(Exception, SystemExit):  # it may need what the program would have read
                exec(code, names)
        module, self._loading = self._loading[0], None
        self.send("return", (module, self._stopped))
        self.serve()

    def _record(self) -> None:
        self._watchdog.is_looking = False  # its proof would take over the tracing
        self._recorder = Recorder(self._tracer, self.owns, partial(self._stop, "steps"))
        self._streams.listener = self._recorder.note

    def _recorded(self) -> str:
        return _report(self._recorder.finish())

    def _feed(self, stdin: str | None) -> None:
        """Set the standard input. With None, the grader is asked for each line when it is needed."""
        self._streams.feed(self._ask_for_line if stdin is None else stdin)

    def _ask_for_line(self, prompt: str) -> str:
        line: str | None = self.request("input", prompt)
        if line is None:
            self._stop("input")
        return line

    def _run(self, stdin: str | None, *arguments: str) -> None:
        self._feed(stdin)
        sys.argv[1:] = arguments
        module, code = self._module(self._launch.main, "__main__")
        try:
            exec(code, vars(module))
        except SystemExit as ended:
            # As Python does, it takes a number for the status, and shows anything else as a message.
            if isinstance(ended.code, int):
                ended.args = (int(ended.code),)  # which is what crosses
            elif ended.code is not None:
                print(ended.code, file=sys.stderr)
            raise
        finally:
            _end_as_a_program()

    def _evaluate(self, module: types.ModuleType, statements: str, expression: str, stdin: str | None) -> Any:
        if stdin != "" or self._streams.is_fed:
            self._feed(stdin)
        value = module_names.evaluate(module, statements, expression, self._launch.redefined)
        return _runner().run(value) if type(value) is types.CoroutineType else value


def _call_in_notebook(reopening: figures.Reopening, call: Any, function: Any, *rest: Any) -> Any:
    reopening.before_call(function)
    return call(function, *rest)


def _report(facts: object) -> str:
    return json.dumps(facts, ensure_ascii=False)


@cache
def _runner() -> Any:
    """One event loop serves every case, since a queue or a lock belongs to the loop that first used it."""
    return import_module("asyncio").Runner()


def _end_as_a_program() -> None:
    """Wait for threads, run exit handlers, and write out the files that were never closed."""
    if "threading" in sys.modules:
        sys.modules["threading"]._shutdown()
    atexit._run_exitfuncs()
    for thing in gc.get_objects():  # what was there before the fork is frozen, and not listed
        if issubclass(type(thing), io.IOBase):
            with suppress(Exception):
                thing.flush()


def _frames() -> Any:
    frame: types.FrameType | None = sys._getframe()
    while frame is not None:
        yield frame
        frame = frame.f_back


def _getattr(value: Any, name: str) -> Any:
    if name == "__signature__" and callable(value):
        try:
            return import_module("inspect").signature(value)
        except ValueError:
            raise AttributeError(name) from None
    if name == "__dict__" and isinstance(value, types.ModuleType):
        return {key: item for key, item in vars(value).items() if key[:2] != "__" or key == "__doc__"}
    return getattr(value, name)


def _execute(source: str | bytes, mode: str, outer: dict[str, Any]) -> Any:
    outer.setdefault("__builtins__", builtins)
    try:
        return eval(compile(source, outer.get("__file__", "<string>"), mode), outer)
    finally:
        outer.pop("__builtins__", None)  # or all of them would cross


def _subclass(name: str, bases: tuple[type, ...], body: Any, options: Any) -> type:
    def fill(namespace: dict[str, Any]) -> None:
        for key, value in body:
            namespace[key] = value

    return types.new_class(name, bases, dict(options), fill)
