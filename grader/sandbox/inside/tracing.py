"""Where the student's code was: when it raised, and when it would not end."""

import os
import re
import reprlib
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from importlib.util import decode_source
from itertools import takewhile
from types import FrameType, FunctionType, ModuleType
from typing import Any

from grader.sandbox.inside import tables

MAX_FRAMES = 20
_SAMPLE_LINES = 3000

_short = reprlib.Repr()
_short.maxlist = _short.maxtuple = _short.maxset = _short.maxdict = 10
_short.maxstring = _short.maxother = 60
_short.maxlevel = 3


class Tracer:
    def __init__(self, folder: str) -> None:
        self._prefix = folder + os.sep
        self.steps_left = 0
        self._ran: set[tuple[str, int]] = set()

    def owns(self, filename: str | None) -> bool:
        return isinstance(filename, str) and filename.startswith(self._prefix)

    def place(self, filename: str, line: int) -> tuple[str, int]:
        """The file name and line as the grader knows them. It holds a notebook's code under a `.py` name."""
        name = filename.removeprefix(self._prefix).replace(os.sep, "/")
        return name.removesuffix(".ipynb") + ".py" if name.endswith(".ipynb") else name, line

    def text(self, filename: str, line: int) -> str:
        with open(filename, "rb") as file:
            return decode_source(file.read()).split("\n")[line - 1]

    def _frame(self, filename: str, line: int | None, function: str) -> dict[str, Any]:
        file, line = self.place(filename, line or 1)
        return {"file": file, "line": line, "function": function}

    def stack(self, frame: FrameType | None) -> list[FrameType]:
        """The student's own frames, outermost first."""
        frames = []
        while frame is not None:
            if self.owns(frame.f_code.co_filename):
                frames.append(frame)
            frame = frame.f_back
        return frames[::-1]

    def callers(self) -> tuple[tuple[str, str], ...]:
        frames = self.stack(sys._getframe())[-5:]
        return tuple((self.place(frame.f_code.co_filename, 0)[0], frame.f_code.co_name) for frame in frames)

    def here(self, kind: str) -> dict[str, Any]:
        """The present place, in the form of an exception of that name."""
        places = [(frame, frame.f_lineno) for frame in self.stack(sys._getframe())]
        return {"type": kind, "bases": [kind], "frames": self._frames(places)}

    def explain(self, error: BaseException) -> dict[str, Any]:
        places = [(frame, line) for frame, line in _walk(error) if self.owns(frame.f_code.co_filename)]
        facts: dict[str, Any] = {
            "type": type(error).__name__,
            "message": _attempt(str, error)[:1000],
            "bases": [kind.__name__ for kind in type(error).__mro__[:-1]][:20],
            "frames": self._frames(places),
        }
        for frame, _ in list(_walk(error))[-1:]:
            facts["module"] = str(frame.f_globals.get("__name__"))[:200]
        if isinstance(error, LookupError | AttributeError):
            inward = [frame for frame, _ in _walk(error)]
            beyond = takewhile(lambda frame: not self.owns(frame.f_code.co_filename), inward[::-1])
            facts["table"] = _attempt(partial(tables.searched, error), list(beyond)[::-1]) or None
        if isinstance(error, SyntaxError) and self.owns(error.filename):
            place = self._frame(str(error.filename), error.lineno, "<module>")
            facts |= {"message": str(error.msg), "frames": [place], "column": error.offset}
        elif isinstance(error, NameError):
            scopes = (places[-1][0].f_locals, places[-1][0].f_globals) if places else ()
            quoted = re.search(r"'(\w+)'", facts["message"])
            facts |= {"name": quoted and quoted[1], "known": public(n for scope in scopes for n in scope)}
        elif isinstance(error, AttributeError) and isinstance(error.name, str):
            known = sorted(_attempt(dir, error.obj), key=lambda name: str(name)[:1] == "_")
            facts |= {"name": error.name[:200], "known": public(known, 400)}
        elif isinstance(error, OSError) and type(error.errno) is int:
            facts["errno"] = error.errno
        elif isinstance(error, ImportError) and isinstance(error.name, str):
            facts["name"] = error.name[:200]
        return facts

    def _frames(self, places: list[tuple[FrameType, int]]) -> list[dict[str, Any]]:
        places = places[-MAX_FRAMES:]
        return [
            {
                **self._frame(frame.f_code.co_filename, line, frame.f_code.co_name),
                "values": self._values(frame, line or 1) if position >= len(places) - 3 else {},
            }
            for position, (frame, line) in enumerate(places)
        ]

    def _values(self, frame: FrameType, line: int) -> dict[str, str]:
        try:
            return _values(frame, self.text(frame.f_code.co_filename, line))
        except (OSError, LookupError, TypeError, SyntaxError, UnicodeError):
            return {}

    def stuck(self, frame: FrameType, lines: Iterable[int]) -> dict[str, Any]:
        code = frame.f_code
        file, offset = self.place(code.co_filename, 0)
        return {"file": file, "function": code.co_name, "lines": sorted(line + offset for line in lines)}

    def find_loop(self, frame: FrameType | None, report: Callable[[dict[str, Any] | None], None]) -> None:
        """Let the code run a little longer, then report the outermost frame that is still going round."""
        hits: dict[FrameType, set[int]] = {frame: set() for frame in self.stack(frame)}
        if not hits:
            report(None)
        left = _SAMPLE_LINES

        def trace(frame: FrameType, event: str, _: Any) -> Any:
            nonlocal left
            if not self.owns(frame.f_code.co_filename):
                return None
            if event == "line":
                hits.get(frame, set()).add(frame.f_lineno)
                left -= 1
                if left < 0:
                    running = [outer for outer in self.stack(frame) if hits.get(outer)]
                    report(self.stuck(running[0], hits[running[0]]) if running else self.innermost(frame))
            return trace

        for outer in hits:
            outer.f_trace = trace
        sys.settrace(trace)

    def innermost(self, frame: FrameType | None) -> dict[str, Any] | None:
        frames = self.stack(frame)
        return (
            self.stuck(frames[-1], [frames[-1].f_lineno or frames[-1].f_code.co_firstlineno])
            if frames
            else None
        )

    def count_steps(self, steps: int, spent: Callable[[dict[str, Any] | None], None]) -> None:
        """Allow this many more of the student's lines to run: a limit that is the same on every machine."""
        self.steps_left = steps

        def line(frame: FrameType, event: str, _: Any) -> Any:
            self.steps_left -= 1
            self._ran.add((frame.f_code.co_filename, frame.f_lineno))
            if self.steps_left < 0:
                spent(self.innermost(frame))
            return line

        sys.settrace(lambda frame, *_: line if frame.f_code.co_filename.startswith(self._prefix) else None)

    def lines_run(self) -> list[tuple[str, int]]:
        """The lines that have run since the last call of this method."""
        ran, self._ran = self._ran, set()
        return sorted(self.place(file, line) for file, line in ran if line)


def public(names: Iterable[object], most: int = 200) -> list[str]:
    return [name[:200] for name in dict.fromkeys(names) if isinstance(name, str) and name[:2] != "__"][:most]


def _walk(error: BaseException) -> Iterator[tuple[FrameType, int]]:
    traceback = error.__traceback__
    while traceback is not None:
        yield traceback.tb_frame, traceback.tb_lineno
        traceback = traceback.tb_next


def _attempt(function: Callable[[Any], Any], value: Any) -> Any:
    try:
        return function(value)
    except Exception:
        return ""


def _values(frame: FrameType, text: str) -> dict[str, str]:
    """Short reprs of the variables that a line of code names."""
    scope = {**frame.f_globals, **frame.f_locals}
    used = {*frame.f_code.co_names, *frame.f_locals}
    names = [
        name for name in dict.fromkeys(re.findall(r"(?<![\w.])\w+", text)) if name in scope and name in used
    ]
    return {
        name: _attempt(tables.outline, scope[name])
        or re.sub(r" at 0x[0-9a-fA-F]+", "", _attempt(_short.repr, scope[name]))[:300]
        for name in names[:8]
        if not issubclass(type(scope[name]), (type, ModuleType, FunctionType))
    }
