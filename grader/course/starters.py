"""Recognises a starter in which nothing was written: today's, or one that an earlier release gave out.

`grade release` notes digests of the starters in the teacher's course, so no hand-in can add to them.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

from grader import cells
from grader.course import notebook
from grader.course.model import EDITIONS, Exercise, Files

_COMMENT = re.compile(rb"(?m)^[ \t]*#.*")


class Digests(NamedTuple):
    """What a file or a notebook says, whatever its spaces. Courses store these, so they must not change."""

    whole: str
    code: str
    """The same without indentation, comments and text cells."""


@lru_cache(maxsize=16)
def digests(content: bytes) -> Digests:
    code = _code(content)
    labels = (label for cell in cells.split(code)[:1] for label in cell.labels)
    texts = (label.encode() for label in labels if label.startswith(cells.TEXT))
    whole = [*_indented_words(cells.without_markers(code)), *texts]
    return Digests(f"whole:{_digest(whole)}", f"code:{_digest(_COMMENT.sub(b'', code).split())}")


def of(exercise: Exercise, name: str) -> frozenset[str]:
    """The digests of each form in which a file of the starter has been given out."""
    released = (digest for digest, file in exercise.released_starters if file == name)
    return frozenset((*digests(exercise.starter.get(name, b"")), *released))


def read(root: Path, id: str) -> frozenset[tuple[str, str]]:
    """The noted digests of an exercise's starters, each with its file's name."""
    path = _path(root, id)
    lines = path.read_text("utf-8", "replace").splitlines() if path.is_file() else []
    return frozenset(line.partition(" ")[::2] for line in lines)


def note(root: Path, id: str, starters: Iterable[Files]) -> bool:
    """Adds the digests of these starters to those that are noted, and says whether any was new."""
    work = ((name, files[name]) for files in starters for name in files if name.endswith((".py", ".md")))
    given = {(digest, name) for name, content in work if content for digest in digests(content)}
    if new := sorted(given - read(root, id)):
        _path(root, id).parent.mkdir(parents=True, exist_ok=True)
        with _path(root, id).open("a", encoding="utf-8", errors="replace") as file:
            file.writelines(f"{digest} {name}\n" for digest, name in new)
    return bool(new)


def _path(root: Path, id: str) -> Path:
    return root / EDITIONS / id / "starters.txt"


def _indented_words(code: bytes) -> Iterator[bytes]:
    """The words, with each line's level of indentation. To change that may be the whole task."""
    lines = [line.expandtabs(4) for line in code.splitlines() if line.strip()]
    widths = [len(line) - len(line.lstrip()) for line in lines]
    levels = {width: level for level, width in enumerate(sorted({0, *widths}))}
    for line, width in zip(lines, widths, strict=True):
        yield from [b"\t%d" % levels[width]] * bool(width) + line.split()


def _digest(words: list[bytes]) -> str:
    return blake2b(b" ".join(words), digest_size=12).hexdigest()


def _code(content: bytes) -> bytes:
    content = content.removeprefix(b"\xef\xbb\xbf")
    with suppress(notebook.NotANotebook):
        return notebook.script(content) if content.lstrip().startswith(b"{") else content
    return content
