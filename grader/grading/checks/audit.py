"""An audit hook that stops the student's code from running in the checks' process, or acting through it.

A check that would run the student's file or text itself is stopped, and reported to the teacher. A library
object that a check handed over (a matrix, a logger) may not touch files or programs at the student's request.
"""

import ast
import os
import re
import sys
from collections import deque
from collections.abc import Iterator
from itertools import islice
from types import CodeType, FrameType
from typing import Any

from grader.grading.checks import databases, process_state
from grader.grading.checks.bridge import PROGRAM, Bridge
from grader.sandbox.access_policy import AccessPolicy
from grader.sandbox.process import Process
from grader.sandbox.session import Session, top_modules

_PROGRAMS = frozenset({"subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn"})
_HARMFUL = _PROGRAMS | {
    *("open", "os.remove", "os.rename", "os.rmdir", "os.mkdir", "os.chmod", "os.link", "os.symlink"),
    *("os.truncate", "os.listdir", "os.scandir", "os.kill", "socket.connect", "socket.bind", "socket.sendto"),
    *("ctypes.dlopen", "ctypes.cdata", "pickle.find_class", "sqlite3.connect", "exec"),
}
_WATCHED = _HARMFUL | {
    *("compile", "os.putenv", "os.unsetenv", "sys.settrace", "sys.setprofile", "sqlite3.connect/handle")
}
# These write the code that they run, from names that they have checked.
_GENERATORS = {
    "dataclasses", "collections", "unittest", "hypothesis", "attr", "_pytest", "grader", "importlib",
}  # fmt: skip
_MEASURING = Process.look.__code__  # it reads the files under /proc while it waits for an answer
_USE_THE_FIXTURE = "it runs the student's file outside the sandbox; use `student.run()` or an import instead"


# All that an annotation such as `list[Point] | None` is made of.
_ANNOTATION = (
    *(ast.Expression, ast.Name, ast.Attribute, ast.Subscript, ast.Tuple, ast.List, ast.Constant),
    *(ast.BinOp, ast.BitOr, ast.Load),
)


def install(bridge: Bridge) -> None:
    auditor = _Auditor(bridge)

    def hook(event: str, args: tuple[Any, ...]) -> None:
        if event in _WATCHED:
            auditor.watch(event, args)

    sys.addaudithook(hook)


class _Auditor:
    def __init__(self, bridge: Bridge) -> None:
        self._bridge = bridge
        self._policy = AccessPolicy(bridge.folder)
        self._compiled = deque[str | bytes](maxlen=200)
        """The last short texts that were compiled."""
        self._has_read: object = None
        """The record of the last check that read a file which the student's code can write."""

    def watch(self, event: str, args: tuple[Any, ...]) -> None:
        if event in ("os.putenv", "os.unsetenv"):
            process_state.note_environment(*args)
        elif event == "compile":
            if isinstance(args[0], str | bytes) and len(args[0]) < 1000 and args[0] not in self._compiled:
                self._compiled.append(args[0])
        elif event == "sqlite3.connect/handle":
            databases.confine(args[0], self._bridge)
        elif self._bridge.loading is not None:
            session, frame = self._bridge.session, sys._getframe(2)
            if self._policy.is_at_students_request(frame, _MEASURING):
                policy = session.context.surroundings.access_policy
                policy.refused = PermissionError("not allowed for an object that a check handed over")
                raise policy.refused
            if note := self._objection(session, event, args, frame):
                raise self._bridge.unsupported(note)

    def _objection(self, session: Session, event: str, args: tuple[Any, ...], frame: FrameType) -> str | None:
        if event.startswith("sys.set") and frame.f_code.co_filename.startswith(self._bridge.folder):
            return f"`{event}` cannot see the student's process"
        if event in _PROGRAMS and not any(
            _package(caller) == "grader" for caller in islice(_callers(frame), 3)
        ):
            words = set(re.findall(r"\w+", str(args[:3] if event == "os.spawn" else args[:2])))
            if words & top_modules(session.plan.files):
                return _USE_THE_FIXTURE
        elif event == "exec" and isinstance(code := args[0], CodeType):
            if code.co_filename[:1] != "<" and os.path.abspath(code.co_filename).startswith(session.scratch):
                return _USE_THE_FIXTURE
            is_trusted = (
                code is PROGRAM or _package(frame) in _GENERATORS or any(map(_is_importing, _callers(frame)))
            )
            if (
                (session.context.has_given_text or self._has_read)
                and not is_trusted
                and not any(_is_annotation(text, code) for text in list(self._compiled))
            ):
                return f"it has `{_package(frame)}` run text that may be the student's outside the sandbox"
        elif event == "open" and isinstance(args[0], str) and "r" in (args[1] or ""):
            if os.path.abspath(args[0]).startswith(session.scratch):
                self._has_read = session.record
                self._bridge.confined.let_go()
        elif event == "pickle.find_class" and not args[0].startswith("grader."):
            has_bytes = any(type(value) is bytes for _, value in session.record.calls)
            if has_bytes or self._has_read is session.record:
                return "it unpickles what the student's code wrote; have that code load it instead"
        return None


def _package(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]


def _callers(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        yield frame
        frame = frame.f_back


def _is_importing(frame: FrameType) -> bool:
    """Whether a library is being imported. The teacher's modules have a loader of their own."""
    spec = frame.f_locals.get("spec") if frame.f_code.co_name == "_load_unlocked" else None
    return spec is not None and not type(spec.loader).__module__.startswith("grader")


def _is_annotation(text: str | bytes, code: CodeType) -> bool:
    """Whether the code is that of the text, and only names things."""
    try:
        nodes = list(ast.walk(ast.parse(text, mode="eval")))
    except (SyntaxError, ValueError):
        return False
    is_plain = all(isinstance(node, _ANNOTATION) for node in nodes) and not any(
        n[0] == "_" for n in code.co_names
    )
    return is_plain and compile(text, "<string>", "eval", dont_inherit=True) == code
