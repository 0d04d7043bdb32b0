"""An audit hook that keeps the student's code, and the student's wishes, out of the trusted process.

A check that would run the student's file itself is stopped, and reported to the teacher. A library object
that a check handed over (a matrix, a logger) may not touch files or programs at the student's request.
"""

import os
import sys
from types import FrameType
from typing import Any

from grader.judge.checks import ambient
from grader.judge.checks.bridge import Bridge
from grader.sandbox.remote import serving
from grader.sandbox.trouble import Trouble

_PROGRAMS = frozenset({"subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn"})
_HARMFUL = _PROGRAMS | {
    *("open", "os.remove", "os.rename", "os.rmdir", "os.mkdir", "os.chmod", "os.link", "os.symlink"),
    *("os.truncate", "os.listdir", "os.scandir", "os.kill", "socket.connect", "socket.bind", "socket.sendto"),
    *("ctypes.dlopen", "ctypes.cdata", "pickle.find_class", "sqlite3.connect", "exec", "compile"),
}
_WATCHED = _HARMFUL | {"os.putenv", "os.unsetenv", "import"}
_USE_THE_FIXTURE = "it runs the student's file outside the sandbox; use `student.run()` or an import instead"


def install(bridge: Bridge) -> None:
    has_compiled_it = has_opened_its_file = False

    def refuse(note: str) -> None:
        trouble = Trouble("broken", note=note)
        if bridge.session is not None:
            bridge.session.record.failed(trouble)
        raise trouble

    def hook(event: str, args: tuple[Any, ...]) -> None:
        nonlocal has_compiled_it, has_opened_its_file
        if event not in _WATCHED:
            return
        if event in ("os.putenv", "os.unsetenv"):
            ambient.note_environment(*args)
        elif event == "import":
            return
        session = bridge.session
        if session is None or event not in _HARMFUL:
            return
        if _is_at_students_request(sys._getframe(1), bridge.folder):
            raise PermissionError("not allowed for an object that a check handed over")
        if event in _PROGRAMS:
            words = str(args[:2] if event != "os.spawn" else args[:3])
            is_ours = "grader.sandbox.inside.zygote" in words
            if not is_ours and any(
                name.removesuffix(".py") in words for name in session.plan.files if ".py" in name
            ):
                refuse(_USE_THE_FIXTURE)
        elif event == "compile" and isinstance(args[0], str | bytes):
            source = (args[0].encode(errors="replace") if isinstance(args[0], str) else args[0]).split()
            has_compiled_it = any(source and source == text.split() for text in _sources(session.plan.files))
        elif event == "exec":
            filename = str(getattr(args[0], "co_filename", ""))
            is_there = filename[:1] != "<" and os.path.abspath(filename).startswith(session.scratch)
            if is_there or (has_compiled_it and filename in ("<string>", "<unknown>")):
                refuse(_USE_THE_FIXTURE)
        elif event == "open" and isinstance(args[0], str) and args[1] is not None and "r" in args[1]:
            has_opened_its_file |= os.path.abspath(args[0]).startswith(session.scratch)
        elif event == "pickle.find_class" and has_opened_its_file:
            refuse("it unpickles a file that the student's code can write; have that code load it instead")

    sys.addaudithook(hook)


def _sources(files: Any) -> list[bytes]:
    return [text for name, text in files.items() if name.endswith(".py")]


def _is_at_students_request(frame: FrameType | None, teachers_folder: str) -> bool:
    """Whether the student asked for this, with none of the teacher's code or an import in between."""
    while frame is not None and frame.f_code is not serving.__code__:
        filename = frame.f_code.co_filename
        if (
            filename.startswith((teachers_folder, "<frozen importlib"))
            or frame.f_code.co_name == "_patiently"
        ):
            return False
        frame = frame.f_back
    return frame is not None
