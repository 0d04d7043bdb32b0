"""Which of a student's files is their written answer, and its text."""

import json
import re
from collections.abc import Iterator
from hashlib import blake2b
from posixpath import basename, dirname, join, normpath
from urllib.parse import unquote

from grader.analysis import html_text
from grader.course import starters
from grader.course.model import Exercise, Files
from grader.submissions.folder import MEGABYTE, NOT_PLAIN, Refused, is_document
from grader.submissions.modules import Picked
from grader.submissions.names import (
    MOST_CANDIDATES,
    holds,
    is_anothers,
    is_code,
    is_notebook,
    is_starter,
    meanings,
    other_ids,
    outside_courses,
    plain,
    stem,
)

_TEXT = re.compile(r"(?i).*\.(md|markdown|txt)")
_PAGE = re.compile(r"(?i).*\.html?")
_NOT_TEXT = (b"%PDF", b"{\\rtf", b"PK\3\4")
_PICTURE = re.compile(r"(?i)!\[[^\[\]\n]*\]\(<?([^()<>\n]+?\.(?:png|jpe?g|gif|svg))\b")
_NOT_AN_ANSWER = frozenset({"requirements", "license", "licence"})
_MOST_PICTURES = 10
_LARGEST_PICTURES = 32 * MEGABYTE  # together, since all go into one page


def choose(exercise: Exercise, files: Files, *, guess: bool = False, sole: bool = False) -> Picked:
    """The written answer among a hand-in's files. `guess` and `sole` are as for `handin.choose`.

    A person reads the answer, so where several files could be it, they get them all. Where none is named for
    it but one may hold it, this raises `Refused`, and the mark waits for a marker.
    """
    own, starter = plain(exercise.id), starters.of(exercise, exercise.main)
    given = {basename(name) for name in exercise.starter} - {exercise.main}
    names = [name for name in outside_courses(files) if basename(name) not in given]
    named = [name for name in names if own in meanings(name) and not is_anothers(name, exercise)]
    if not guess and not any(map(_TEXT.fullmatch, named)):
        return Picked()  # a student who has not begun gets the starter, whatever else lies there
    others = [
        name
        for name in names
        if is_document(name) and not is_code(name) and not is_anothers(name, exercise)
        if name not in named and meanings(name)[-1] not in _NOT_AN_ANSWER
    ]
    blank = []
    for candidates in [named, *_guesses(exercise, files, others, sole)] if guess else [named]:
        if candidates[MOST_CANDIDATES:]:
            raise Refused(f"{len(candidates)} files could be {exercise.main}.")
        ranked = sorted(candidates, key=lambda name: _rank(exercise, name))
        if written := [name for name in ranked if not is_starter(_text(name, files[name]), starter)]:
            return gather(exercise, files, {name: files[name] for name in written})
        blank += ranked
    if guess and (unplaced := [name for name in others if name not in blank]):
        raise Refused(
            f"No answer was found in {exercise.main}, but it may be in {', '.join(unplaced[:4])}. "
            "A marker has to open that."
        )
    return gather(exercise, files, {blank[0]: files[blank[0]]}) if blank else Picked()


def _guesses(exercise: Exercise, files: Files, documents: list[str], sole: bool) -> Iterator[list[str]]:
    """Groups of names, each to be tried if nothing is written in those before it."""
    if not exercise.values:  # with variables it is a template, which differs from the starter without an edit
        yield [n for n in files if f"/{n}".endswith(f"/exercises/{exercise.id}/starter/{exercise.main}")]
    own, others = plain(exercise.id), other_ids(exercise)
    free = [name for name in documents if not any(holds(name, id) and id not in own for id in others)]
    yield [name for name in free if holds(name, own)]
    if sole:
        yield free


def _rank(exercise: Exercise, name: str) -> tuple[object, ...]:
    return not _TEXT.fullmatch(name), name.count("/"), basename(name) != exercise.main, name


def gather(exercise: Exercise, files: Files, answers: Files) -> Picked:
    """The text of each of `answers`, the first as the graded file, and the pictures that they show."""
    chosen: dict[str, bytes] = {}
    pictures: dict[str, bytes] = {}
    notes = []
    for source, content in answers.items():
        if source in pictures or (text := _text(source, content)) in chosen.values():
            continue
        name = f"{stem(exercise.main)} ({len(chosen) + 1}).md" if chosen else exercise.main
        if text.startswith(_unshown(source)):
            notes.append(f"{source} is not plain text, so markers have to open it themselves.")
        elif chosen or basename(source) != name:
            notes.append(f"{source} is shown to markers as {name}.")
        if "\N{REPLACEMENT CHARACTER}".encode() in text:
            notes.append(f"{source} is not saved as UTF-8, so some of its letters cannot be read.")
        chosen[name] = text
        for picture in (
            each for each in _pictures(files, dirname(source), text.decode()) if each not in pictures
        ):
            try:
                pictures[picture] = _read_picture(files, picture, pictures)
            except Refused as error:
                notes.append(f"Markers do not see {picture}. {error}")
    shown = {basename(name): content for name, content in pictures.items()}
    used = frozenset({*answers, *pictures})
    return Picked(files=shown | chosen, source=next(iter(answers)), used=used, notes=tuple(notes[:10]))


def _pictures(files: Files, folder: str, text: str) -> Iterator[str]:
    """The names of the pictures that `text` shows, where the hand-in has them."""
    for path in dict.fromkeys(map(unquote, _PICTURE.findall(text))):
        places = (normpath(join(folder, path)), join(folder, basename(path)))  # Canvas takes no folders
        if name := next((place for place in places if _is_inside(place) and place in files), None):
            yield name


def _read_picture(files: Files, name: str, others: Files) -> bytes:
    """Raises `Refused` if there is no room for it beside the answer's other pictures."""
    if len(others) < _MOST_PICTURES:
        content = files[name]
        if len(content) + sum(map(len, others.values())) <= _LARGEST_PICTURES:
            return content
    raise Refused(
        f"An answer can have {_MOST_PICTURES} pictures, and {_LARGEST_PICTURES // MEGABYTE} MB of them."
    )


def _is_inside(path: str) -> bool:
    return not re.search(r"^/|^\.\.|[\\:\0]", path)


def _text(name: str, content: bytes) -> bytes:
    """The file's text as UTF-8. For a file that is no text, it is a notice with the file's digest."""
    text = content.decode(json.detect_encoding(content), "replace")
    is_other = name.lower().endswith(NOT_PLAIN) or is_notebook(name)
    if content and (is_other or content.startswith(_NOT_TEXT) or "\0" in text):
        digest = blake2b(content, digest_size=6).hexdigest()
        return _unshown(name) + f" Open it in the student's hand-in. Its fingerprint is {digest}.\n".encode()
    if basename(name) == "text.html":  # Canvas heads what was typed into it with the student's name
        text = re.sub(r"<h1>[^<]*</h1>", "", text, count=1)
    text = html_text.words(text) if _PAGE.fullmatch(name) else text
    return re.sub(r"\r\n?", "\n", text).encode(errors="replace")


def _unshown(name: str) -> bytes:
    """The notice for a file that cannot be shown. It lacks the file's name, which may hold the student's."""
    return f"This answer is a .{name.rpartition('.')[2]} file that cannot be shown here.".encode(
        errors="replace"
    )
