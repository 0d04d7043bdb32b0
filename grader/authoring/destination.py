"""Writing a release into a folder, without ever replacing a file that somebody else wrote."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from itertools import chain, count
from pathlib import Path

from grader.course.model import Files
from grader.errors import GradeError

RECORD = ".grade-release.json"
"""Marks a folder as a release, and holds a digest of each file that was written."""
AUTOGRADER = "autograder.zip"
_DISPOSABLE = (".DS_Store", ".part")
_BESIDE = (".md", ".txt", ".whl", ".ini")
_COURSE_FOLDERS = ("exercises", "solutions", "quizzes", "lessons", "templates")


def check(folder: Path, course: Path) -> None:
    """Refuse a folder that cannot take a release, before any work is done."""
    target = folder.resolve()
    if course.is_relative_to(target) or any(target.is_relative_to(course / n) for n in _COURSE_FOLDERS):
        raise GradeError(f"{folder} is part of the course itself. Name a new folder, such as ../students.")
    _written_before(folder)


def write(folder: Path, files: Files, *, by_id: bool = False) -> None:
    """Write a release. Other files in the folder, such as .git or a student's work, stay as they are."""
    before = _written_before(folder)
    now = {_digest(name, content) for name, content in files.items()}
    stale, in_the_way = [], []
    for path in _present(folder):
        name = path.relative_to(folder).as_posix()
        if path.is_symlink() or not path.is_file() or _digest(name, path.read_bytes()) not in before | now:
            in_the_way.append(name)
        elif name not in files:
            stale.append(path)
    stale += [path for path in folder.glob("*") if path.name not in files and _is_ours(path, before)]
    if in_the_way:
        names = ", ".join(sorted(in_the_way)[:5]) + (" and more" if len(in_the_way) > 5 else "")
        raise GradeError(
            f"Since the last release, {folder} has gained or changed {names}. "
            "Make the change in the course and delete it here, or name a new folder."
        )

    folder.mkdir(parents=True, exist_ok=True)
    _record(folder, before | now, by_id)  # so that the same command can finish a release that was cut short
    for path in stale:
        path.unlink(missing_ok=True)
    for name in _COURSE_FOLDERS:
        _tidy(folder / name)
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        _replace(folder / name, content)
    _record(folder, now, by_id)


def free_name(folder: Path, name: str) -> str:
    """The name for a file beside the course: its own, unless somebody else has written or changed that."""
    stem, suffix = os.path.splitext(name)
    before = _written_before(folder)
    names = chain([name, f"{stem}-grader{suffix}"], (f"{stem}-grader{n}{suffix}" for n in count(2)))
    return next(n for n in names if not os.path.lexists(folder / n) or _is_ours(folder / n, before))


def _is_ours(path: Path, written: set[str]) -> bool:
    """Whether it is a file beside the course that a release wrote, and nobody has changed."""
    is_candidate = path.suffix in _BESIDE and path.is_file() and not path.is_symlink()
    return is_candidate and _digest(path.name, path.read_bytes()) in written


def edited(folder: Path, name: str) -> bool:
    """Whether a file of the release in `folder` has been changed since it was written."""
    with suppress(OSError, GradeError):
        return _digest(name, (folder / name).read_bytes()) not in _written_before(folder)
    return False


def is_by_id(folder: Path) -> bool:
    """Whether the release in `folder` holds only what was named, so that the rest is still secret."""
    return bool(_written_before(folder) and json.loads((folder / RECORD).read_bytes()).get("by_id"))


def _written_before(folder: Path) -> set[str]:
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return set()
    try:
        return set(json.loads((folder / RECORD).read_bytes())["files"])
    except (OSError, ValueError, LookupError, TypeError):
        raise GradeError(
            f"{folder} already exists, and `grade release` did not make it. Name a new or empty folder."
        ) from None


def _present(folder: Path) -> Iterator[Path]:
    """What a release would replace or remove. In a course's folders, any other file may be a secret."""
    for path in folder.iterdir() if folder.exists() else ():
        if path.name in _COURSE_FOLDERS and path.is_dir() and not path.is_symlink():
            for parent, folders, names in os.walk(path):
                folders[:] = [name for name in folders if name != "__pycache__"]
                paths = (Path(parent, name) for name in (*folders, *names) if name not in _DISPOSABLE)
                yield from (inner for inner in paths if inner.is_symlink() or not inner.is_dir())
        elif path.name in ("course.yaml", AUTOGRADER, *_COURSE_FOLDERS):
            yield path


def _tidy(folder: Path) -> None:
    """Remove compiled checks of a practice copy, and the folders that are left empty."""
    for parent, _, _ in os.walk(folder, topdown=False):
        if os.path.basename(parent) == "__pycache__":
            shutil.rmtree(parent)
        else:
            with suppress(OSError):
                os.rmdir(parent)


def _record(folder: Path, digests: set[str], by_id: bool) -> None:
    record = {"version": 1, "files": sorted(digests), **({"by_id": True} if by_id else {})}
    _replace(folder / RECORD, json.dumps(record, indent=0).encode())


def _replace(path: Path, content: bytes) -> None:
    part = path.with_name(".part")
    part.write_bytes(content)
    part.replace(path)


def _digest(name: str, content: bytes) -> str:
    # Git on Windows changes line ends at each checkout, which is no edit.
    return sha256(name.encode(errors="replace") + b"\0" + content.replace(b"\r\n", b"\n")).hexdigest()
