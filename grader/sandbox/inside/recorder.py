"""Records a run of the student's code: each line, the variables that it changed, and what it showed."""

import json
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from types import FrameType, FunctionType, ModuleType
from typing import Any

from grader.sandbox.inside import tables
from grader.sandbox.inside.tracing import Tracer

MAX_STEPS = 3000
MAX_EVENTS = 20_000
"""A loop within one line makes many events, but one step."""
MAX_CHARACTERS = 400_000
"""Of the steps as JSON, which must fit into one report."""
MAX_VARIABLES = 40
WIDTH = 60

_SCALARS = frozenset({type(None), bool, int, float, complex, str, bytes, range})
_BRACKETS: dict[type, str] = {list: "[]", tuple: "()", set: "{}", dict: "{}"}
_FUNCTION, _GENERATOR = 0x1, 0x20 | 0x80 | 0x200  # flags of a code object
_GIVE_NOTHING = ("<module>", "__init__")
_FLOW = (StopIteration, StopAsyncIteration, GeneratorExit)


class Recorder:
    """Its steps have the fields of `grader.sandbox.trouble.Traced`. `is_full` must not return."""

    def __init__(self, tracer: Tracer, owns: Callable[[type], bool], is_full: Callable[[], None]) -> None:
        self.steps: list[dict[str, Any]] = []
        self._tracer, self._owns, self._is_full = tracer, owns, is_full
        self._frames: dict[FrameType, tuple[int, int, dict[str, str]]] = {}
        """Each one's number, its present line, and its variables as they were last seen."""
        self._noted: dict[str, str] = {}
        self._outputs: Any = sys.__stdout__, sys.__stderr__
        self._failing: FrameType | None = None
        self._events = self._characters = self._depth = 0
        sys.settrace(self._enter)

    def note(self, field: str, text: str) -> None:
        """Add to what the present line has `shown`, or to what was `typed` for it."""
        self._noted[field] = (self._noted.get(field, "") + text[: 4 * WIDTH])[: 4 * WIDTH]

    def finish(self) -> list[dict[str, Any]]:
        sys.settrace(None)
        for field, text in self._take_noted().items() if self.steps else ():
            self._set(field, text)
        return self.steps

    def _take_noted(self) -> dict[str, Any]:
        with suppress(Exception):  # the student's code may have closed them
            for stream in self._outputs:
                stream.flush()
        noted, self._noted = self._noted, {}
        return noted

    def _enter(self, frame: FrameType, event: str, _: Any) -> Any:
        code = frame.f_code
        is_function = bool(code.co_flags & _FUNCTION)
        # A comprehension, a lambda or an imported file is part of the line that runs it.
        is_followed = not self._depth if code.co_name[:1] == "<" else is_function
        if not (is_followed and self._tracer.owns(code.co_filename)):
            return None
        for field, text in self._take_noted().items() if self.steps else ():
            self._set(field, text)
        self._depth += 1
        if frame not in self._frames:
            self._frames[frame] = len(self._frames), 0, (names := self._variables(frame))
            if is_function:
                self._add(frame, code.co_firstlineno, is_call=True)
                self._set("changes", {name: names[name] for name in names if name in frame.f_locals})
        return self._follow

    def _follow(self, frame: FrameType, event: str, value: Any) -> Any:
        self._events += 1
        if self._events > MAX_EVENTS:
            self._is_full()
        number, line, before = self._frames[frame]
        if event == "line" and frame.f_lineno == line:
            return self._follow
        now = self._variables(frame)
        self._frames[frame] = number, frame.f_lineno if event == "line" else line, now
        facts = self._take_noted()
        if changes := {name: text for name, text in now.items() if before.get(name) != text}:
            facts["changes"] = changes
        if event == "exception" and not issubclass(value[0], _FLOW):
            facts["raises"] = value[0].__name__[:WIDTH]
        elif event == "return" and frame is not self._failing and frame.f_code.co_name not in _GIVE_NOTHING:
            is_generator = frame.f_code.co_flags & _GENERATOR
            if value is not None or not is_generator:
                facts["yields" if is_generator else "returns"] = self._short(value)
        self._failing = frame if "raises" in facts else None
        # After a call, the line that made it goes on, and gets a second step if it does anything more.
        last = self.steps[-1] if self.steps else {}
        if line and (last.get("frame") != number or "is_call" in last) and facts:
            self._add(frame, line)
        for field, fact in facts.items() if line else ():
            self._set(field, fact)
        if event == "line":
            self._add(frame, frame.f_lineno)
        self._depth -= event == "return"
        return self._follow

    def _add(self, frame: FrameType, line: int, **facts: Any) -> None:
        if len(self.steps) >= MAX_STEPS or self._characters > MAX_CHARACTERS:
            self._is_full()
        file, line = self._tracer.place(frame.f_code.co_filename, line)
        place = {"file": file, "line": line, "function": frame.f_code.co_name}
        self.steps.append({**place, "frame": self._frames[frame][0], "depth": self._depth - 1, **facts})
        self._characters += len(json.dumps(self.steps[-1], ensure_ascii=False))

    def _set(self, field: str, fact: Any) -> None:
        step = self.steps[-1]
        step[field] = (
            step.get(field, {}) | fact if field == "changes" else (step.get(field, "") + fact)[: 4 * WIDTH]
        )
        self._characters += len(json.dumps({field: fact}, ensure_ascii=False))

    def _variables(self, frame: FrameType) -> dict[str, str]:
        """Its own, and those of its module that its code names."""
        scope, code = frame.f_globals, frame.f_code
        named = {name: scope[name] for name in code.co_names if name in scope}
        found = (frame.f_locals if code.co_flags & _FUNCTION else {}).items(), named.items()
        data = (
            (name, value)
            for pairs in found
            for name, value in pairs
            if name[:2] != "__" and not issubclass(type(value), (type, ModuleType, FunctionType))
        )
        return {name: self._short(value) for name, value in islice(data, MAX_VARIABLES)}

    def _short(self, value: Any) -> str:
        try:
            text = self._text(value, 3)
        except Exception:
            text = f"<{type(value).__name__}>"
        if len(text) <= WIDTH:
            return text
        return text[: WIDTH // 2] + " ... " + text[5 - WIDTH // 2 :]

    def _text(self, value: Any, levels: int) -> str:
        """A repr that is quick whatever the size, and calls none of the student's methods."""
        kind = type(value)
        if kind in _SCALARS:
            is_long = kind in (str, bytes) and len(value) > 2 * WIDTH
            return repr(value[:WIDTH] + value[-WIDTH:] if is_long else value)
        if kind in _BRACKETS and value:
            return _BRACKETS[kind][0] + self._items(value, levels) + _BRACKETS[kind][1]
        for base in (list, set, dict) if self._owns(kind) else ():
            if isinstance(value, base):
                return f"{kind.__name__}({self._text(base.copy(value), levels)})"  # type: ignore[arg-type]
        if self._owns(kind) and not issubclass(kind, (int, str, tuple, BaseException)):
            names = [*getattr(value, "__dict__", ()), *getattr(kind, "__slots__", ())]
            fields = (f"{name}={self._text(getattr(value, name, None), levels - 1)}" for name in names[:6])
            return f"{kind.__name__}({', '.join(fields) if levels > 0 else '...'})"
        if outline := tables.outline(value):
            return outline
        if hasattr(kind, "__next__") or (hasattr(kind, "__len__") and len(value) > 100):
            return f"<{kind.__name__}>"
        return re.sub(r" at 0x[0-9a-fA-F]+", "", " ".join(repr(value)[:1000].split()))

    def _items(self, values: Any, levels: int) -> str:
        if levels <= 0:
            return "..."
        items = values.items() if type(values) is dict else values
        is_long = len(values) > 12
        last = list(islice(reversed(items), 3))[::-1] if is_long and type(values) is not set else []
        texts = [
            ": ".join(self._text(part, levels - 1) for part in (item if type(values) is dict else (item,)))
            for item in (*islice(items, 6 if is_long else 12), *last)
        ]
        if is_long:
            texts.insert(6, "...")
        return ", ".join(texts) + "," * (type(values) is tuple and len(values) == 1)
