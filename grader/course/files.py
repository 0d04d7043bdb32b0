"""Reading starters and solutions from a course's folders."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from grader.course.decoding import source_of, text_of
from grader.course.model import Files
from grader.course.problems import Problem, SpecError, shown

MOST_BYTES = 256_000_000
_LITTER = ("__pycache__", "Thumbs.db", "desktop.ini")


def walk(folder: Path) -> Iterator[Path]:
    """The files that a teacher put there, without what tools and editors leave behind."""
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = sorted(name for name in folders if not is_litter(name))
        yield from (Path(parent, name) for name in sorted(names) if not is_litter(name))


def is_litter(name: str) -> bool:
    return name.startswith(".") or name.endswith("~") or name in _LITTER


def stays_inside(name: str) -> bool:
    """Whether it is a plain relative path, on every system."""
    return "\\" not in name and ":" not in name and not {"", ".", ".."} & set(name.split("/"))


def read_folder(folder: Path) -> Files:
    files, size = {}, 0
    for path in walk(folder):
        content = files[path.relative_to(folder).as_posix()] = read_file(path)
        size += len(content)
        if size > MOST_BYTES:
            raise _too_large(folder)
    return files


def read_file(path: Path) -> bytes:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise _too_large(path)
        content = path.read_bytes()
    except OSError as error:
        raise SpecError([Problem(shown(path), 1, f"Cannot read the file: {error.strerror}.")]) from None
    if path.suffix != ".py":
        return content
    # Python ignores a BOM and line ends, but blanks, faulty lines and mistakes are found by comparing text.
    return strict_text(content, shown(path)).encode()


def strict_text(content: bytes, file: str) -> str:
    """Like `text_of`, for a file that must be UTF-8."""
    try:
        content.decode()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise SpecError([Problem(file, line, "This is not UTF-8. Save the file as UTF-8.")]) from None
    return text_of(content)


def templates(files: Files, main: str) -> list[str]:
    """The files that an exercise's variables are set into: the graded one, and all Python."""
    return [name for name in files if name == main or name.endswith(".py")]


def rewrite_code(files: Files, main: str, change: Callable[[str, str], str]) -> Files:
    """The files, with the text of their `templates` changed. `change` is given each text and its name."""
    code = templates(files, main)
    return {**files, **{name: change(files[name].decode(), name).encode() for name in code}}


def defined_in(code: bytes) -> list[str]:
    """The names of the top-level functions and classes, even of code that has blanks."""
    return re.findall(r"(?m)^(?:def|class) +(\w+)", source_of(code))


def lines_of(code: bytes) -> list[str]:
    return [line.rstrip() for line in code.decode().split("\n") if line.strip()]


def _too_large(path: Path) -> SpecError:
    return SpecError([Problem(shown(path), 1, f"This is larger than the limit, {MOST_BYTES // 10**6} MB.")])
