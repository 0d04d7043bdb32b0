"""Which of a student's files are their work on an exercise. `grade ID` and `batch` both ask here."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from posixpath import basename, dirname, join, splitext

from grader.course import kinds, starters
from grader.course.model import Exercise, Files
from grader.submissions import answers, written_answers
from grader.submissions.folder import Folder, Refused, link_refused, read_file
from grader.submissions.modules import Picked, asked_for, code_of, gather, imported
from grader.submissions.names import (
    MOST_CANDIDATES,
    best,
    has_new_code,
    holds,
    is_anothers,
    is_answers,
    is_code,
    is_given,
    is_named_for,
    is_starter,
    meanings,
    original,
    other_ids,
    outside_courses,
    plain,
    ranked,
    students_own,
)

__all__ = [
    "Picked",
    "answers_file",
    "choose",
    "find",
    "misnamed_answers",
    "modules_alone",
    "unlikely",
    "unplaced",
]

_TESTS = re.compile(r"tests?(_.*)?|.*_tests?|checks")
_SETUP = ("conftest", "setup", "sitecustomize", "__init__")


def find(exercise: Exercise, path: Path, *, nested: bool = False) -> Picked:
    """The work in a file of any name, or in a folder; `nested` looks in its subfolders too."""
    solutions = (exercise.folder.parent.parent / "solutions").resolve()
    for step in (path, *path.parents):
        if step.is_symlink() and step.resolve().is_relative_to(solutions):
            raise link_refused(str(step))
    if path.is_dir():
        return choose(exercise, Folder(path, nested=nested))
    beside, content = Folder(path.parent, nested=False), read_file(path, str(path))
    if kinds.of(exercise).by_hand:
        return written_answers.gather(exercise, beside, {path.name: content})
    return gather(exercise, beside, path.name, content, [], loose=not is_named_for(path.name, [exercise.id]))


def choose(exercise: Exercise, files: Files, *, guess: bool = False, sole: bool = False) -> Picked:
    """The work among a hand-in's files. Raises `Refused` where it is in doubt or cannot be read.

    With `guess`, a name that merely contains the id will do. With `sole`, which says that the
    hand-in is for this exercise alone, so will the only program in it.
    """
    if kinds.of(exercise).by_hand:
        return written_answers.choose(exercise, files, guess=guess, sole=sole)
    names = students_own(files)
    ranks = ranked(exercise.file, names)
    if any(basename(name) != exercise.file for name in ranks):
        ranks = {n: r for n, r in ranks.items() if r == 0 or not is_anothers(n, exercise)}
    starter = starters.of(exercise, exercise.main)

    def has_work() -> bool:
        return any(has_new_code(files[name], starter) for name in list(ranks)[:MOST_CANDIDATES])

    def pick() -> Picked:
        if not ranks:
            return modules_alone(exercise, files, names) if guess else Picked()
        source, notes = best(exercise.file, ranks, files, starter)
        return gather(exercise, files, source, files[source], notes, guess=guess)

    if (guess or sole) and not has_work():
        # A project's modules are not its main file misnamed, and one that is given whole needs no change.
        modules: frozenset[str] = frozenset()
        with suppress(Refused):
            modules = pick().used if asked_for(exercise) - {exercise.main} else modules
        given = exercise.starter.get(exercise.main)
        is_whole = modules and exercise.solution and exercise.solution.get(exercise.main) in (None, given)
        others = [name for name in names if name not in ranks and name not in modules]
        ranks |= dict.fromkeys(_guesses(exercise, files, others, sole and not is_whole), 9)
        if not has_work():
            ranks |= dict.fromkeys(_edited_in_place(exercise, files), 9)
    return pick()


def _edited_in_place(exercise: Exercise, files: Files) -> list[str]:
    """The starter in the student's copy of the course, if they did their work there."""
    ending = f"/exercises/{exercise.id}/starter/{exercise.file}"
    found = [name for name in files if f"/{name}".endswith(ending)][:MOST_CANDIDATES]
    starter = starters.of(exercise, exercise.main)
    # With variables it is a template, which differs from the starter without any edit.
    return [
        n for n in found if not is_starter(files[n], starter) and not (exercise.values and b"{{" in files[n])
    ]


def modules_alone(exercise: Exercise, files: Files, names: list[str], *, guess: bool = True) -> Picked:
    """The work in the starter's other modules. If the task is there, the main file may be left out."""
    for module in exercise.starter:
        if not module.endswith(".py") or module == exercise.main:
            continue
        starter = starters.of(exercise, module)
        candidates = list(ranked(basename(module), names))[:MOST_CANDIDATES]
        edited = {name: 0 for name in candidates if not is_starter(files[name], starter)}
        folders = {f"/{dirname(name)}".removesuffix(f"/{dirname(module)}")[1:] for name in edited}
        if len(folders) > 1:
            best(module, edited, files, starter)  # raises unless one folder encloses the others
        if folders:
            main = join(min(folders, key=len), exercise.main)
            notes = [f"No {exercise.main} was handed in, so the starter's was used."]
            picked = gather(
                exercise, files, main, exercise.starter.get(exercise.main, b""), notes, guess=guess
            )
            if not picked.used.isdisjoint(edited):
                return picked
    return Picked()


def unplaced(exercise: Exercise, files: Files, names: Iterable[str]) -> list[str]:
    """The programs that could be misnamed work on an exercise. `hw-2.py` could, even if `hw-2` is an id."""
    return _unclaimed(exercise, files, (name for name in names if _may_be_work(name, exercise)))


def unlikely(exercise: Exercise, files: Files, names: Iterable[str]) -> list[str]:
    """Files that are no work by their names but may hold it, such as `test.py`, `hw.txt` and `hw`."""
    outside = set(outside_courses(files))
    others = (name for name in names if name in outside and not _may_be_work(name, exercise))
    texts = (name for name in others if is_code(name) or splitext(name)[1].lower() in ("", ".txt"))
    return _unclaimed(exercise, files, texts)


def _unclaimed(exercise: Exercise, files: Files, programs: Iterable[str]) -> list[str]:
    """The files that neither belong to another exercise nor came with a starter."""
    own = plain(exercise.id)
    free = (name for name in programs if own in meanings(name) or not is_anothers(name, exercise))
    return [name for name in free if not is_given(name, files, exercise)]


def answers_file(files: Files) -> str | None:
    """The name under which `answers.yaml` was handed in."""
    ranks = ranked("answers.yaml", students_own(files))
    return best("answers.yaml", ranks, files, ())[0] if ranks else None


def misnamed_answers(files: Files) -> str | None:
    """A file of another name that holds answers as the grader writes them."""
    names = [name for name in outside_courses(files) if is_answers(name) or name.lower().endswith(".txt")]
    for name in sorted(names, key=lambda name: not is_answers(name))[:MOST_CANDIDATES]:
        with suppress(Refused):
            if b"\nanswers:" in b"\n" + files[name] and answers.parse(files[name], name).typed:
                return name
    return None


def _may_be_work(name: str, exercise: Exercise) -> bool:
    """A file of tests is work only where the task is to write tests."""
    is_side_test = not exercise.module and _TESTS.fullmatch(original(name))
    return is_code(name) and original(name) not in _SETUP and not is_side_test


def _guesses(exercise: Exercise, files: Files, names: list[str], sole: bool) -> list[str]:
    own = plain(exercise.id)
    others = other_ids(exercise)
    modules = {original(name) for name in (*exercise.starter, *exercise.solution) if is_code(name)}
    programs = [
        name
        for name in names
        if not is_anothers(name, exercise)
        and _may_be_work(name, exercise)
        and original(name) not in modules
        and not is_given(name, files, exercise)
        and not any(holds(name, id) and not (id in own and holds(name, own)) for id in others)
    ]
    if named := [name for name in programs if holds(name, own)]:
        return named
    if not sole or not 1 < len(programs) <= MOST_CANDIDATES:
        return programs if sole else []
    helpers = {path for name in programs for path in imported(basename(name), code_of(name, files[name]))}
    return [name for name in programs if f"{original(name)}.py" not in helpers]
