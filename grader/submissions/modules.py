"""The graded file, and the student's other modules that come along with it."""

import re
from contextlib import suppress
from functools import cache, partial
from posixpath import basename, dirname, join

from msgspec import Struct

from grader.analysis.imports import finds_modules_itself, imported_paths, is_library
from grader.analysis.syntax import Program, tree_of
from grader.course import notebook, starters
from grader.course.decoding import source_of
from grader.course.files import defined_in
from grader.course.model import Exercise, Files
from grader.submissions.folder import Folder, Refused, check_size
from grader.submissions.names import (
    Ambiguous,
    best,
    holds,
    is_anothers,
    is_code,
    is_notebook,
    is_starter,
    meanings,
    other_ids,
    plain,
    ranked,
    stem,
    students_own,
)


class Picked(Struct, frozen=True, kw_only=True):
    files: Files = {}
    """The files to grade. It is empty where the student has no file for the exercise."""
    source: str | None = None
    """The name under which the graded file was handed in."""
    used: frozenset[str] = frozenset()
    """The names under which all of `files` were handed in."""
    notes: tuple[str, ...] = ()
    """What was taken for what, and what was passed over, in words for student and teacher alike."""


def asked_for(exercise: Exercise) -> set[str]:
    """The Python files that belong to the work, whether or not the graded file imports them."""
    names = (*exercise.starter, *exercise.solution, *exercise.new_modules)
    names += ("conftest.py",) if exercise.module else ()
    return {name for name in names if name.endswith(".py")}


def gather(
    exercise: Exercise,
    files: Files,
    source: str,
    content: bytes,
    notes: list[str],
    *,
    loose: bool = False,
    guess: bool = False,
) -> Picked:
    """The graded file, the student's versions of the exercise's other modules, and all that those may load.

    A `loose` file is not named for the exercise, so what lies beside it may be a classmate's.
    With `guess`, a hand-in without folders may hold a package's files, as Canvas takes no folders.
    """
    chosen = {exercise.main: code_of(source, content)}
    given = asked_for(exercise)
    folder = dirname(source)
    copies = cache(partial(_by_meaning, files))
    used = {source}
    flat = guess and not any(is_code(name) and dirname(name) != folder for name in students_own(files))

    def take(module: str, name: str) -> None:
        if name == source or _is_the_courses(exercise, files, folder, module):
            return
        code = files[name]
        if loose and module not in given and _may_be_work(exercise, code):
            notes.append(
                f"{name} was left out, as it may be somebody else's work. "
                f"If it is yours, rename {source} to {exercise.file}."
            )
            return
        size = sum(map(len, chosen.values())) - len(chosen[exercise.main]) + len(code)
        check_size(f"The code that {stem(source)} imports", size)
        chosen[module] = code
        used.add(name)

    waiting = [*sorted(given), *imported(exercise.main, chosen[exercise.main])]
    seen = {exercise.main}
    while waiting:
        module = waiting.pop()
        if module in seen:
            continue
        seen.add(module)
        if module in given and (package := f"{module.removesuffix('.py')}/__init__.py") not in given:
            waiting += [package] * (join(folder, package) in files)  # the student has made it a package
        name = join(folder, module)
        namesakes = {other for other in given if basename(other) == basename(module)}
        ranks = None
        if flat and ("/" in module or len(namesakes) > 1):
            found = copies().get((folder, meanings(module)[0]), [])
            ranks = _without_folders(exercise, files, module, namesakes, found)
        elif name not in files:
            ranks = _copies_of(exercise, module, copies().get((dirname(name), meanings(name)[0]), []))
        if ranks is not None:
            wanted = module if flat else basename(module)
            name, said = best(wanted, ranks, files, starters.of(exercise, module)) if ranks else ("", [])
            notes += said
        if name:
            take(module, name)
        waiting += imported(module, chosen.get(module) or exercise.starter.get(module, b""))
    code = [text for name, text in {**exercise.starter, **chosen}.items() if name.endswith(".py")]
    if any(map(finds_modules_itself, code)):
        for module in _below(exercise, files, folder, b"\n".join(code)):
            if module not in seen:
                with suppress(Refused):  # nothing shows that this one is needed
                    take(module, join(folder, module))
    return Picked(
        files=dict(sorted(chosen.items())), source=source, used=frozenset(used), notes=tuple(notes[:10])
    )


def _below(exercise: Exercise, files: Files, folder: str, code: bytes) -> list[str]:
    """The Python files in and below a folder. Those that `code` names come first, as there is a limit.

    Other work on any exercise, and a copy that no import could name, count only if `code` names them.
    """
    start, others, text = join(folder, ""), other_ids(exercise), source_of(code)
    words = set(re.findall(r"[\w-]+", text))
    names = students_own(Folder(files.root) if isinstance(files, Folder) else files)
    named, unnamed = [], []
    for module in (name.removeprefix(start) for name in names if name.startswith(start)):
        if holds(module, plain(exercise.id)) and not words.issuperset(module[:-3].split("/")):
            continue  # an older try, or a classmate's
        if module.endswith(".py") and stem(module) in words:
            named.append(module)
        elif module.endswith(".py") and stem(module).isidentifier():
            unnamed += [module] * all(others.isdisjoint(meanings(part)) for part in module.split("/"))
    return named + unnamed


def _is_the_courses(exercise: Exercise, files: Files, folder: str, module: str) -> bool:
    """Whether the way from a folder to a module leads through a course's exercise or its solutions."""
    for part in module.split("/"):
        marker = (
            f"exercises/{exercise.id}/exercise.yaml" if part.casefold() == "solutions" else "exercise.yaml"
        )
        if join(folder, marker) in files:
            return True
        folder = join(folder, part)
    return False


def _may_be_work(exercise: Exercise, code: bytes) -> bool:
    """Whether code defines something that the exercise asks for. If that is a program, any code may."""
    given = (files.get(exercise.main, b"") for files in (exercise.starter, exercise.solution))
    asked = {name for text in given for name in defined_in(text)}
    asked.update(name for case in exercise.cases for name in re.findall(r"^\w+", case.call or ""))
    program = Program(tree_of(code))
    is_program = not asked or any(case.call is None for case in exercise.cases)
    return is_program or not asked.isdisjoint(program.bindings[program.tree])


def _by_meaning(files: Files) -> dict[tuple[str, str], list[str]]:
    found: dict[tuple[str, str], list[str]] = {}
    for name in files:
        if ".py" in name.lower() and not is_notebook(name):
            for meaning in meanings(name):
                found.setdefault((dirname(name), meaning), []).append(name)
    return found


def _without_folders(
    exercise: Exercise, files: Files, module: str, namesakes: set[str], names: list[str]
) -> dict[str, int]:
    """Those of `names` that are `module`. `namesakes` are the exercise's modules of the same file name."""
    if module not in namesakes:
        # A package of the student's own. What it may be mistaken for: `from tools import helper`.
        package, inner = module.partition("/")[0], basename(module) == "__init__.py"
        taken = namesakes or any(
            package in meanings(name) for name in (*files, *exercise.starter) if "/" not in name
        )
        nested = inner and module.count("/") > 1
        return {} if taken or nested else _copies_of(exercise, module, names)

    def fits(name: str, given: str) -> bool:
        defined = {
            d for known in (exercise.starter, exercise.solution) for d in defined_in(known.get(given, b""))
        }
        return not defined.isdisjoint(defined_in(files[name]))

    ranks = {}
    for name, rank in ranked(basename(module), names).items():
        if any(is_starter(files[name], starters.of(exercise, other)) for other in namesakes):
            continue
        places = [other for other in sorted(namesakes) if fits(name, other)]
        places = places or ([] if is_anothers(name, exercise) else sorted(namesakes))
        if len(places) > 1:
            raise Ambiguous(f"{name} could be {' or '.join(places)}. Hand in a zip, which keeps the folders.")
        if module in places:
            ranks[name] = rank
    return ranks


def _copies_of(exercise: Exercise, module: str, names: list[str]) -> dict[str, int]:
    """Those that can stand in for a module. `Random.py` and `pandas-1.py` are not what an import means."""
    if not names or module in exercise.starter or module in exercise.solution:
        return ranked(basename(module), names)
    if is_library(module.replace("/", ".")):
        return {}
    return ranked(basename(module), [n for n in names if basename(n).startswith(stem(module))])


def code_of(name: str, content: bytes) -> bytes:
    if not is_notebook(name):
        return content
    try:
        code = notebook.script(content)
    except notebook.NotANotebook as error:
        raise Refused(f"{name} {error}") from error
    check_size(f"The code in {stem(name)}", len(code))
    return code


def imported(module: str, source: bytes) -> list[str]:
    return list(imported_paths(module, source)) if b"import" in source or b"run " in source else []
