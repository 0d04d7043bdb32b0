"""What a handed-in file is, by its name, and which of several files is the one that is meant."""

import os
import re
import unicodedata
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from posixpath import basename, dirname, join

from grader.course import starters
from grader.course.model import Exercise, Files
from grader.submissions.folder import Refused, is_document

_CODE = re.compile(r"(.+?)((?:\.py|\.ipynb)+(?:[ _-]?\(?\d+\)?)?(?:\.txt|\.json)?|\.txt)", re.I | re.S)
_ANSWERS = re.compile(r"(.+?)((?:\.ya?ml)+(?:\.txt)?)", re.I | re.S)
_MARKDOWN = re.compile(r"(.+?)((?:\.md|\.markdown)+(?:\.txt|\.pdf|\.docx)?)", re.I | re.S)
# What browsers, file managers, Colab and Canvas add to the name of a second copy.
UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_COPY = re.compile(rf"^copy of |(?:-{UUID}| ?\(\d+\)|[ -]\d{{1,2}}|(?: -)? copy|-copy\d+)$")
_EMPTY = starters.digests(b"")
MOST_CANDIDATES = 30


class Ambiguous(Refused):
    """Several files could be the work, and they differ."""


def is_code(name: str) -> bool:
    found = _CODE.fullmatch(basename(name))
    return found is not None and found[2].lower() != ".txt"


def is_answers(name: str) -> bool:
    return _ANSWERS.fullmatch(basename(name)) is not None


def is_notebook(name: str) -> bool:
    return ".ipynb" in basename(name).lower()


def is_named_for(name: str, ids: Iterable[str], prose: bool = False) -> bool:
    """Whether a file is, by its name, the answers or the work for one of these exercises.

    With `prose`, any document may be work.
    """
    if is_answers(name):
        return original(name) == "answers"
    is_work = is_code(name) or bool(_MARKDOWN.fullmatch(name)) or (prose and is_document(name))
    return is_work and any(plain(id) in meanings(name) for id in ids)


def stem(name: str) -> str:
    """A file's name without its folder and its endings: `ada` for `week/ada.py.txt`."""
    found = next(
        filter(None, (each.fullmatch(basename(name)) for each in (_MARKDOWN, _CODE, _ANSWERS))), None
    )
    return found[1] if found else os.path.splitext(basename(name))[0]


def plain(text: str) -> str:
    return re.sub(r"[ _-]+", "_", text.casefold())


def holds(name: str, id: str) -> bool:
    """Whether a file's name has the words of an id, which is `plain`, among its own."""
    return f"_{id}_" in f"_{re.sub(r'[^0-9a-z]+', '_', original(name))}_"


@lru_cache(maxsize=4096)
def meanings(name: str) -> tuple[str, ...]:
    """What a file may have been called before it was copied: `lab_1_2`, `lab_1`, `lab`."""
    found = [unicodedata.normalize("NFC", stem(name)).casefold().strip()]
    while len(found) < 6 and _COPY.search(found[-1]):
        found.append(_COPY.sub("", found[-1], count=1))
    return tuple(map(plain, found))


def original(name: str) -> str:
    return meanings(name)[-1]


def is_anothers(name: str, exercise: Exercise) -> bool:
    """Whether a file is named for another exercise. Of `lab` and `lab-1`, `lab-1-2.py` is the second's."""
    own, others = plain(stem(exercise.main)), other_ids(exercise)
    return next((meaning for meaning in meanings(name) if meaning == own or meaning in others), own) != own


def students_own(files: Files) -> list[str]:
    """The names, without the starters and solutions of any course that lies among them."""
    names = list(files)
    courses = set()
    for name in names:
        if name.endswith("/exercise.yaml") or name == "exercise.yaml":
            courses.add(join(dirname(name), "starter/"))
            if basename(dirname(dirname(name))) == "exercises":
                courses.add(join(dirname(dirname(dirname(name))), "solutions/"))
    prefixes = tuple(courses)
    return [name for name in names if not name.startswith(prefixes)]


def outside_courses(files: Files) -> list[str]:
    """The names, without those that belong to a copy of the course that lies among them."""
    roots = [dirname(name) for name in files if basename(name) == "course.yaml"]
    parts: tuple[str, ...] = ("course.yaml", "exercises/", "quizzes/", "lessons/", "templates/")
    parts += ("README.md", "README-grader", "requirements.txt", "requirements-grader", "grader-")
    prefixes = tuple(join(root, part) for root in roots for part in parts)
    return [name for name in students_own(files) if not name.startswith(prefixes)]


def other_ids(exercise: Exercise) -> frozenset[str]:
    beside = exercise.folder.parent
    ids = _ids(beside, beside.stat().st_mtime_ns) if beside.is_dir() else frozenset[str]()
    return ids - {plain(exercise.id)}


@lru_cache(maxsize=4)
def _ids(exercises: Path, changed: int) -> frozenset[str]:
    return frozenset(plain(id) for id in os.listdir(exercises))


def is_given(name: str, files: Files, exercise: Exercise) -> bool:
    """Whether a file is a module of some starter in the course, unchanged. That is nobody's work."""
    beside = exercise.folder.parent
    modules = _starter_modules(beside, beside.stat().st_mtime_ns) if beside.is_dir() else []
    with suppress(Refused, OSError):
        namesakes = (path for path in modules if plain(path.stem) in meanings(name))
        return any(is_starter(files[name], starters.digests(path.read_bytes())) for path in namesakes)
    return False


@lru_cache(maxsize=4)
def _starter_modules(exercises: Path, changed: int) -> list[Path]:
    return list(exercises.glob("*/starter/**/*.py"))


def ranked(wanted: str, names: Iterable[str]) -> dict[str, int]:
    """The names that can mean `wanted`, each with a rank. The lower the rank, the closer the match."""
    key, endings = meanings(wanted)[0], _ANSWERS if is_answers(wanted) else _CODE
    hint = key.partition("_")[0]
    ranks = {}
    for name in names:
        if hint.isascii() and hint not in name.casefold():
            continue
        found = endings.fullmatch(basename(name))
        # A bare `.txt` is more often the program's data or output than the program.
        if found and found[2].lower() != ".txt" and key in meanings(name):
            ranks[name] = (
                0 if basename(name) == wanted else 1 if is_notebook(name) == is_notebook(wanted) else 2
            )
    return ranks


def is_starter(content: bytes, starter: Collection[str]) -> bool:
    """Whether a file or a notebook is empty, or is a starter with nothing written in it.

    `starter` has the digests of that starter, as `starters.of` gives them.
    """
    return starters.digests(content).whole in (*_EMPTY, *starter)


def is_untouched(exercise: Exercise, files: Files) -> bool:
    """Whether none of the files is the student's own."""
    return all(is_starter(content, starters.of(exercise, name)) for name, content in files.items())


def has_new_code(content: bytes, starter: Collection[str]) -> bool:
    """Whether it differs from the starter by more than comments and text cells."""
    return starters.digests(content).code not in (*_EMPTY, *starter)


def best(wanted: str, ranks: dict[str, int], files: Files, starter: Collection[str]) -> tuple[str, list[str]]:
    names = sorted(ranks, key=lambda name: (ranks[name], name.count("/"), name))
    first = names[0]
    notes = []
    if len(names) > MOST_CANDIDATES:
        raise Ambiguous(f"{len(names)} files could be {wanted}. Keep one of them.")
    if len(names) > 1:
        # An untouched starter beside an edited copy leaves no doubt about which is the work.
        edited = [name for name in names if has_new_code(files[name], starter)]
        edited = edited or [name for name in names if not is_starter(files[name], starter)]
        first = next(iter(edited), first)
        for name in names[names.index(first) + 1 :]:
            inside = name.startswith(join(dirname(first), ""))
            if inside and (ranks[first] < ranks[name] or dirname(name) != dirname(first)):
                notes.append(f"{name} was passed over for {first}.")
            elif files[name] != files[first] and name in edited:
                raise Ambiguous(
                    f"Both {first} and {name} could be {wanted}, and they differ. Keep one of them."
                )
    if basename(first) != wanted or basename(dirname(first)) == "starter":
        notes.insert(0, f"{first} was graded as {wanted}.")
    return first, notes[:5]
