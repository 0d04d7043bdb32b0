"""Digests of all that a result depends on, so that a rerun grades only what changed."""

import sys
from collections.abc import Iterable
from functools import cache
from hashlib import blake2b
from pathlib import Path

from grader.course import needed
from grader.course.course import Course
from grader.course.files import walk
from grader.course.locate import PACKAGE

_GRADING = (
    "analysis",
    "batch",
    "course",
    "diagnosis",
    "gradebook",
    "grading",
    "report",
    "sandbox",
    "submissions",
)


def digest(*pieces: bytes) -> str:
    return blake2b(b"".join(blake2b(piece).digest() for piece in pieces), digest_size=16).hexdigest()


@cache
def of_grader() -> str:
    files = [path for layer in _GRADING for path in walk(PACKAGE / layer)]
    return digest(repr(sys.version_info[:2]).encode(), _of_files(PACKAGE, files).encode())


def of_exercise(course: Course, id: str) -> str:
    return digest(of_grader().encode(), _of_files(course.root, needed.files(course, [id])).encode())


def _of_files(root: Path, paths: Iterable[Path]) -> str:
    start = len(root.as_posix())
    return digest(
        *(digest(p.as_posix()[start:].encode(errors="replace"), p.read_bytes()).encode() for p in paths)
    )
