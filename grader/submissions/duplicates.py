"""A hand-in that holds its work twice: in a zip from `grade handin`, and beside it or in another such zip.

Nothing says which copy is newer, so copies that differ are in doubt. The exception is the student's copy of
the course, since the zip was made from the files there.
"""

from collections.abc import Mapping
from posixpath import basename, dirname, join

from msgspec.structs import replace

from grader.course import kinds, starters
from grader.course.model import Exercise, Files
from grader.submissions import answers, handin
from grader.submissions.modules import Picked
from grader.submissions.names import Ambiguous, is_starter
from grader.submissions.tree import Contents

_Parts = set[tuple[str, object]]
"""What one copy holds of the student's own: files or answers, by name."""


def choose(exercise: Exercise, files: Contents, *, sole: bool) -> Picked:
    """Like `handin.choose`, but it compares the copies. A marker is shown every copy of a written answer."""
    places = [] if kinds.of(exercise).by_hand else files.places()
    picks = [handin.choose(exercise, place, guess=True) for place in places]
    copies = {picked.source: picked for picked in picks if picked.source and _own(exercise, picked.files)}
    if not copies:
        return handin.choose(exercise, files, guess=True, sole=sole)
    parts = {name: _own(exercise, picked.files) for name, picked in copies.items()}
    source = _newest(exercise.file, parts, files)
    older = [
        f"{name} is an older copy, and was passed over." for name in parts if parts[name] - parts[source]
    ]
    used = frozenset(name for picked in picks for name in picked.used)
    return replace(copies[source], used=used, notes=(*copies[source].notes, *older))


def answers_files(files: Contents) -> list[str]:
    """The names under which `answers.yaml` was handed in. The first one counts."""
    names = [name for place in files.places() or [files] if (name := handin.answers_file(place))]
    if len(names) < 2:
        return names
    stored = {name: answers.parse(files[name], name) for name in names}
    parts: dict[str, _Parts] = {name: {*each.typed.items()} for name, each in stored.items()}
    for name, each in stored.items():
        parts[name].update([("", each.student)] if each.student else [])
    return [_newest(answers.NAME, parts, files), *names]


def _own(exercise: Exercise, files: Files) -> _Parts:
    return {(name, text) for name, text in files.items() if not is_starter(text, starters.of(exercise, name))}


def _newest(wanted: str, copies: Mapping[str, _Parts], files: Contents) -> str:
    """The copy that the zips can have been made from, or else one that holds all that the others do."""
    first, *others = copies
    folder = join(dirname(first), "")
    is_origin = basename(first) == wanted and f"{folder}course.yaml" in files
    kept = dict(copies[first]).keys()
    if is_origin and all(name.startswith(folder) and dict(copies[name]).keys() <= kept for name in others):
        return first
    fullest = max(copies, key=lambda name: len(copies[name]))
    if other := next((name for name in copies if not copies[name] <= copies[fullest]), None):
        raise Ambiguous(
            f"Both {fullest} and {other} could be {wanted}, and the work differs. Keep one of them."
        )
    return fullest
