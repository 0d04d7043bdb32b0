"""Digests of all that a result depends on, so that a rerun grades only what changed."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from hashlib import blake2b
from importlib.machinery import all_suffixes
from pathlib import Path

import msgspec
from msgspec.structs import replace

from grader.course import needed
from grader.course.course import Course
from grader.course.files import walk
from grader.course.kind import Answer
from grader.course.locate import PACKAGE
from grader.course.model import Files
from grader.submissions.task import Submission, Task


def digest(*pieces: bytes) -> str:
    return blake2b(b"".join(blake2b(piece).digest() for piece in pieces), digest_size=16).hexdigest()


@cache
def of_grader(package: Path = PACKAGE) -> str:
    """A digest of the grader's code. Line ends do not count, since Git on Windows changes them."""
    files = {path.relative_to(package).as_posix(): path for path in walk(package)}
    own = sorted(name for name in files if not name.startswith("bundled/"))
    pieces = (name.encode() + b"\0" + files[name].read_bytes().replace(b"\r\n", b"\n") for name in own)
    return digest(repr(sys.version_info[:2]).encode(), *pieces)


def of_exercise(course: Course, *ids: str) -> str:
    """A digest of the files that these ids need. With no id, it covers only the course's templates."""
    files = needed.files(course, ids)
    pieces = (os.fsencode(path.relative_to(course.root)) + b"\0" + path.read_bytes() for path in files)
    return digest(*pieces)


def of_work(task: Task) -> str:
    """A digest of what the student handed in. It is the same in every release of the grader."""
    return digest(msgspec.msgpack.encode([_as_handed_in(p) for p in task.submissions if not p.absent]))


def _as_handed_in(submission: Submission) -> tuple[str, Files, Answer]:
    if origin := submission.origin:
        return origin.key, submission.files, origin.typed
    return submission.exercise, submission.files, submission.answer


def of_questions(task: Task) -> dict[str, str]:
    """For a quiz, the digest of the work on each question."""
    questions = [each for each in task.submissions if each.exercise != task.id]
    done = {
        _as_handed_in(each)[0]: of_work(replace(task, submissions=(each,)))[:12]
        for each in questions
        if not each.absent
    }
    is_moved = not done.keys() <= {each.exercise for each in questions if not each.absent}
    return done if is_moved else {each.exercise: "" for each in questions} | done


def of_libraries() -> str:
    """A digest of Python and every installed library, since any of them may be imported."""
    pieces = [sys.version.encode()]
    for folder in map(Path, sys.path):
        if folder.is_absolute() and folder != Path(os.__file__).parent:
            with suppress(OSError):
                pieces += _installed(folder)
    return digest(*pieces)


def _installed(folder: Path) -> Iterator[bytes]:
    """What identifies the modules in a folder: pip's RECORD files, and the size and time of any other."""
    listed = {PACKAGE.name.encode()}
    for record in sorted(folder.glob("*.dist-info/RECORD")):
        yield (text := record.read_bytes())
        listed.update(re.findall(rb"\n([^/,]+)", b"\n" + text))
    suffixes = tuple(all_suffixes())
    for entry in sorted(folder.iterdir()):
        if os.fsencode(entry.name) not in listed:
            for path in walk(entry) if os.path.isfile(entry / "__init__.py") else [entry]:
                if path.name.endswith(suffixes) and os.path.isfile(path):
                    yield ascii((path.name, path.stat().st_size, path.stat().st_mtime_ns)).encode()
