"""Which of a student's files are their work on an exercise. `grade ID` and `batch` both ask here."""

import os
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, lru_cache, partial
from pathlib import Path
from posixpath import basename, dirname, join

from msgspec import Struct

from grader.analysis.imports import finds_modules_itself, imported_paths, is_library
from grader.analysis.syntax import Program, tree_of
from grader.course.files import defined_in
from grader.course.model import Exercise, Files
from grader.submissions.folder import Folder, Refused, check_size, link_refused, read_file

_CODE = re.compile(r"(.+?)((?:\.py|\.ipynb)+(?:[ _-]?\(?\d+\)?)?(?:\.txt|\.json)?|\.txt)", re.I | re.S)
_ANSWERS = re.compile(r"(.+?)((?:\.ya?ml)+(?:\.txt)?)", re.I | re.S)
# What browsers, file managers, Colab and Canvas add to the name of a second copy.
_COPY = re.compile(r"^copy of |(?: ?\(\d+\)|[ -]\d{1,2}|(?: -)? copy|-copy\d+){1,4}$")
_MOST_CANDIDATES = 30
_NOT_WORK = re.compile(r"tests?(_.*)?|.*_tests?|checks|conftest|setup|sitecustomize|__init__")


class Picked(Struct, frozen=True, kw_only=True):
    files: Files = {}
    """For `Part.files`. Empty where the student has no file for the exercise."""
    source: str | None = None
    """The name under which the graded file was handed in."""
    notes: tuple[str, ...] = ()
    """What was taken for what, and what was passed over, in words for student and teacher alike."""


class Ambiguous(Refused):
    """Several files could be the work, and they differ."""


def find(exercise: Exercise, path: Path, *, nested: bool = False) -> Picked:
    """The work in a file of any name, or in a folder; `nested` looks in its subfolders too."""
    solutions = (exercise.folder.parent.parent / "solutions").resolve()
    for step in (path, *path.parents):
        if step.is_symlink() and step.resolve().is_relative_to(solutions):
            raise link_refused(str(step))
    if path.is_dir():
        return choose(exercise, Folder(path, nested=nested))
    beside, content = Folder(path.parent, nested=False), read_file(path, str(path))
    return _gather(exercise, beside, path.name, content, [], loose=not is_named_for(path.name, [exercise.id]))


def choose(exercise: Exercise, files: Files, *, guess: bool = False, sole: bool = False) -> Picked:
    """The work among a hand-in's files. Raises `Refused` where it is in doubt or cannot be read.

    With `guess`, a name that merely contains the id will do. With `sole`, which says that the
    hand-in is for this exercise alone, so will the only program in it.
    """
    names = _students_own(files)
    ranks = _ranks(exercise.main, names, _CODE)
    if any(basename(name) != exercise.main for name in ranks):
        others = _other_ids(exercise)
        ranks = {n: r for n, r in ranks.items() if r == 0 or _plain(_stem(n)) not in others}
    starter = exercise.starter.get(exercise.main)
    if (guess or sole) and all(_is_starter(files[name], starter) for name in list(ranks)[:_MOST_CANDIDATES]):
        ranks |= dict.fromkeys(_guesses(exercise, files, [n for n in names if n not in ranks], sole), 9)
        if all(_is_starter(files[name], starter) for name in list(ranks)[:_MOST_CANDIDATES]):
            ranks |= dict.fromkeys(_edited_in_place(exercise, files), 9)
    if not ranks:
        return _modules_alone(exercise, files, names) if guess else Picked()
    source, notes = _best(exercise.main, ranks, files, starter)
    return _gather(exercise, files, source, files[source], notes)


def _edited_in_place(exercise: Exercise, files: Files) -> list[str]:
    """Some students open the starter where it lies in their copy of the course, and work there."""
    ending = f"/exercises/{exercise.id}/starter/{exercise.main}"
    found = [name for name in files if f"/{name}".endswith(ending)][:_MOST_CANDIDATES]
    starter = exercise.starter.get(exercise.main)
    # With variables it is a template, which differs from the starter without any edit.
    return [
        n for n in found if not _is_starter(files[n], starter) and not (exercise.values and b"{{" in files[n])
    ]


def _modules_alone(exercise: Exercise, files: Files, names: list[str]) -> Picked:
    """Where the task is in one of the starter's other modules, the main file need not be handed in."""
    for module in exercise.starter:
        if module.endswith(".py") and module != exercise.main and "/" not in module:
            ranks = _ranks(module, names, _CODE)
            source, notes = _best(module, ranks, files, exercise.starter[module]) if ranks else ("", [])
            if source and not _is_starter(files[source], exercise.starter[module]):
                main = join(dirname(source), exercise.main)
                notes.append(f"No {exercise.main} was handed in, so the starter's was used.")
                return _gather(exercise, files, main, exercise.starter.get(exercise.main, b""), notes)
    return Picked()


def unplaced(exercise: Exercise, files: Files, used: Iterable[str]) -> list[str]:
    """The programs that are named neither like any of `used` nor for any exercise of this one's course."""
    known = {*map(_original, used), *_other_ids(exercise)}
    programs = (name for name in _students_own(files) if is_code(name))
    return [n for n in programs if _original(n) not in known and not _NOT_WORK.fullmatch(_original(n))]


def answers_file(files: Files) -> str | None:
    """The name under which `answers.yaml` was handed in."""
    ranks = _ranks("answers.yaml", _students_own(files), _ANSWERS)
    return _best("answers.yaml", ranks, files, None)[0] if ranks else None


def is_code(name: str) -> bool:
    found = _CODE.fullmatch(basename(name))
    return found is not None and found[2].lower() != ".txt"


def is_answers(name: str) -> bool:
    return _ANSWERS.fullmatch(basename(name)) is not None


def is_named_for(name: str, ids: Iterable[str]) -> bool:
    """Whether a file is, by its name, the answers or the code for one of these exercises."""
    if is_answers(name):
        return _original(name) == "answers"
    return is_code(name) and any(
        _plain(id.casefold()) in (_original(name), _plain(_stem(name))) for id in ids
    )


def stem(name: str) -> str:
    """A file's name without its folder and its endings: `ada` for `week/ada.py.txt`."""
    found = _CODE.fullmatch(basename(name)) or _ANSWERS.fullmatch(basename(name))
    return found[1] if found else os.path.splitext(basename(name))[0]


def _stem(name: str) -> str:
    return unicodedata.normalize("NFC", stem(name)).casefold().strip()


def _plain(text: str) -> str:
    return re.sub(r"[ _-]+", "_", text)


@lru_cache(maxsize=4096)
def _original(name: str) -> str:
    return _plain(_COPY.sub("", _stem(name)))


def _students_own(files: Files) -> list[str]:
    """The names, less the starters and solutions of any course that lies among them."""
    names = list(files)
    courses = set()
    for name in names:
        if basename(name) == "exercise.yaml":
            courses.add(join(dirname(name), "starter/"))
            if basename(dirname(dirname(name))) == "exercises":
                courses.add(join(dirname(dirname(dirname(name))), "solutions/"))
    prefixes = tuple(courses)
    return [name for name in names if not name.startswith(prefixes)]


def _other_ids(exercise: Exercise) -> frozenset[str]:
    beside = exercise.folder.parent
    ids = _ids(beside, beside.stat().st_mtime_ns) if beside.is_dir() else frozenset[str]()
    return ids - {_plain(exercise.id.casefold())}


@lru_cache(maxsize=4)
def _ids(exercises: Path, changed: int) -> frozenset[str]:
    return frozenset(_plain(id.casefold()) for id in os.listdir(exercises))


def _ranks(wanted: str, names: Iterable[str], endings: re.Pattern[str]) -> dict[str, int]:
    """The names that mean `wanted`. The lower the rank, the less had to be forgiven."""
    key = _plain(_stem(wanted))
    hint = key.partition("_")[0]
    ranks = {}
    for name in names:
        if hint.isascii() and hint not in name.casefold():
            continue
        found = endings.fullmatch(basename(name))
        # A bare `.txt` is more often the program's data or output than the program.
        if found and found[2].lower() != ".txt" and key in (_plain(_stem(name)), _original(name)):
            ranks[name] = 0 if basename(name) == wanted else 2 if _is_notebook(name) else 1
    return ranks


def _guesses(exercise: Exercise, files: Files, names: list[str], sole: bool) -> list[str]:
    def holds(name: str, id: str) -> bool:
        return f"_{id}_" in f"_{re.sub(r'[^0-9a-z]+', '_', _original(name))}_"

    own = _plain(exercise.id.casefold())
    others = _other_ids(exercise)
    modules = {_original(name) for name in (*exercise.starter, *exercise.solution) if is_code(name)}
    programs = [
        name
        for name in names
        if _original(name) not in others
        and is_code(name)
        and not _NOT_WORK.fullmatch(_original(name))
        and _original(name) not in modules
        and not any(holds(name, id) and not (id in own and holds(name, own)) for id in others)
    ]
    if named := [name for name in programs if holds(name, own)]:
        return named
    if not sole or not 1 < len(programs) <= _MOST_CANDIDATES:
        return programs if sole else []
    helpers = {path for name in programs for path in _imported(basename(name), _code(name, files[name]))}
    return [name for name in programs if f"{_original(name)}.py" not in helpers]


def _is_starter(content: bytes, starter: bytes | None) -> bool:
    return content.removeprefix(b"\xef\xbb\xbf").split() in ([], (starter or b"").split())


def _best(wanted: str, ranks: dict[str, int], files: Files, starter: bytes | None) -> tuple[str, list[str]]:
    names = sorted(ranks, key=lambda name: (ranks[name], name.count("/"), name))
    first = names[0]
    notes = []
    if len(names) > _MOST_CANDIDATES:
        raise Ambiguous(f"{len(names)} files could be {wanted}. Keep one of them.")
    if len(names) > 1:
        # An untouched starter beside an edited copy leaves no doubt about which is the work.
        first = next((name for name in names if not _is_starter(files[name], starter)), first)
        for name in names[names.index(first) + 1 :]:
            inside = name.startswith(join(dirname(first), ""))
            if inside and (ranks[first] < ranks[name] or dirname(name) != dirname(first)):
                notes.append(f"{name} was passed over for {first}.")
            elif files[name] != files[first] and not _is_starter(files[name], starter):
                raise Ambiguous(
                    f"Both {first} and {name} could be {wanted}, and they differ. Keep one of them."
                )
    if basename(first) != wanted or basename(dirname(first)) == "starter":
        notes.insert(0, f"{first} was graded as {wanted}.")
    return first, notes[:5]


def _gather(
    exercise: Exercise, files: Files, source: str, content: bytes, notes: list[str], loose: bool = False
) -> Picked:
    """The graded file, the student's versions of the exercise's other modules, and all that those may load.

    A `loose` file is not named for the exercise, so what lies beside it may be a classmate's.
    """
    chosen = {exercise.main: _code(source, content)}
    given = {name for name in (*exercise.starter, *exercise.solution) if name.endswith(".py")}
    folder = dirname(source)
    copies = cache(partial(_by_original, files))

    def take(module: str, name: str) -> None:
        if name == source or _is_the_courses(exercise, files, folder, module):
            return
        code = files[name]
        if loose and module not in given and _may_be_work(exercise, code):
            notes.append(
                f"{name} was left out, as it may be somebody else's work. "
                f"If it is yours, rename {source} to {exercise.main}."
            )
            return
        size = sum(map(len, chosen.values())) - len(chosen[exercise.main]) + len(code)
        check_size(f"The code that {stem(source)} imports", size)
        chosen[module] = code

    waiting = [*sorted(given), *_imported(exercise.main, chosen[exercise.main])]
    seen = {exercise.main}
    while waiting:
        module = waiting.pop()
        if module in seen:
            continue
        seen.add(module)
        name = join(folder, module)
        if name not in files:
            ranks = _copies_of(exercise, module, copies().get((dirname(name), _plain(_stem(name))), []))
            name, said = (
                _best(basename(module), ranks, files, exercise.starter.get(module)) if ranks else ("", [])
            )
            notes += said
        if name:
            take(module, name)
        waiting += _imported(module, chosen.get(module) or exercise.starter.get(module, b""))
    code = [text for name, text in {**exercise.starter, **chosen}.items() if name.endswith(".py")]
    if any(map(finds_modules_itself, code)):
        for module in _below(exercise, files, folder, b"\n".join(code)):
            if module not in seen:
                with suppress(Refused):  # nothing shows that this one is needed
                    take(module, join(folder, module))
    return Picked(files=dict(sorted(chosen.items())), source=source, notes=tuple(notes[:10]))


def _below(exercise: Exercise, files: Files, folder: str, code: bytes) -> list[str]:
    """The Python files in and below a folder. Those that `code` names come first, lest the limit be reached.

    Work on another exercise, and a copy that no import could name, count only if `code` names them.
    """
    start, others, text = join(folder, ""), _other_ids(exercise), code.decode(errors="replace")
    words = set(re.findall(r"[\w-]+", text))
    names = _students_own(Folder(files.root) if isinstance(files, Folder) else files)
    named, unnamed = [], []
    for module in (name.removeprefix(start) for name in names if name.startswith(start)):
        if module.endswith(".py") and stem(module) in words:
            named.append(module)
        elif module.endswith(".py") and stem(module).isidentifier():
            unnamed += [module] * others.isdisjoint(map(_original, module.split("/")))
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


def _by_original(files: Files) -> dict[tuple[str, str], list[str]]:
    found: dict[tuple[str, str], list[str]] = {}
    for name in files:
        if ".py" in name.lower() and not _is_notebook(name):
            found.setdefault((dirname(name), _original(name)), []).append(name)
    return found


def _copies_of(exercise: Exercise, module: str, names: list[str]) -> dict[str, int]:
    """Those that can stand in for a module. `Random.py` and `pandas-1.py` are not what an import means."""
    if not names or module in exercise.starter or module in exercise.solution:
        return _ranks(basename(module), names, _CODE)
    if is_library(module.replace("/", ".")):
        return {}
    return _ranks(basename(module), [n for n in names if basename(n).startswith(stem(module))], _CODE)


def _is_notebook(name: str) -> bool:
    return ".ipynb" in basename(name).lower()


def _code(name: str, content: bytes) -> bytes:
    if not _is_notebook(name):
        return content
    from grader.submissions import notebook

    return notebook.code(name, content)


def _imported(module: str, source: bytes) -> list[str]:
    return list(imported_paths(module, source)) if b"import" in source else []
