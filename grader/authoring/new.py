"""Starting an exercise or a quiz, and the course around it."""

import keyword
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from grader.authoring import from_notebook
from grader.authoring.adopt import adopt, adopt_checks
from grader.authoring.schema import schema
from grader.course import kinds, locate, rules
from grader.course.course import Course
from grader.course.problems import quoted, shown
from grader.course.spec import ExerciseSpec, QuizSpec
from grader.course.yaml_read import Document
from grader.course.yaml_write import dump
from grader.errors import GradeError

_SCAFFOLDS = Path(__file__).parent / "scaffolds"


class Created(NamedTuple):
    paths: list[Path]
    """The files that the teacher will edit."""
    notes: list[str]


def home(named: Path | None) -> Path:
    """The course to add to: the named one, the nearest one, or a new one in the current folder."""
    if named:
        root = named.resolve()
    else:
        root = Path.cwd().resolve()
        with suppress(locate.NoCourse):
            root = root if (found := locate.find_course(None)).bundled else found.root
    if root.is_relative_to(locate.PACKAGE):
        raise GradeError("That is the bundled course, which an upgrade replaces. Use a folder of your own.")
    if Course(root).released:
        raise GradeError(f"{root} is a students' copy. Add to the course that it came from.")
    return root


def create(root: Path, kind: str, id: str, solution: Path | None, checks: Path | None) -> Created:
    """Write the files. None of them existed before."""
    _check_id(root, kind, id)
    adopting = solution or checks
    if adopting and kind != "code":
        raise GradeError("--solution and --checks are for the kind `code`.")
    files = _scaffold("adopted" if adopting else kind, id)
    notes: list[str] = []
    if checks and checks.suffix.lower() == ".ipynb":
        raise GradeError("--checks takes a Python file. Give a notebook with test cells as --solution.")
    if solution and solution.suffix.lower() == ".ipynb":
        files, notes = from_notebook.adopt(id, solution, _title(id), has_checks=checks is not None)
        files |= adopt_checks(id, checks, solution, ()) if checks else {}
    elif adopting:
        files |= adopt(id, solution, checks)
    if not locate.is_course(root) and not (root / "course.yaml").exists():
        files = {"course.yaml": dump({"title": _title(root.name)}).encode(), **files}
    in_place = [path.resolve() for path in (solution, checks) if path]
    if solution and solution.resolve().parent == root / "exercises" / id:  # a master, with its data
        in_place += (root / name for name in files if (root / name).is_file() and ".yaml" not in name)
    for path in (root / name for name in files):
        if path.exists() and path not in in_place:
            raise GradeError(f"{shown(path)} already exists. Move it away, or choose another id.")

    if kind == "quiz":
        for_editors = {"quizzes/quiz.schema.json": schema(QuizSpec).encode()}
    else:
        for_editors = {"exercises/exercise.schema.json": schema(ExerciseSpec).encode()}
    for name, content in (files | for_editors).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        if root / name not in in_place:
            (root / name).write_bytes(content)
    return Created([root / name for name in files], notes)


def _check_id(root: Path, kind: str, id: str) -> None:
    if fault := rules.id_fault(id):
        raise GradeError(fault)
    if kind != "quiz" and kinds.named(kind).needs_module:
        if not id.isidentifier() or keyword.iskeyword(id):
            raise GradeError(
                f"{quoted(id)} is no name that Python can import. Use one such as `mean_of_list`."
            )
        if id in sys.stdlib_module_names or id in ("checks", "pytest", "conftest"):
            raise GradeError(
                f"A file called {id}.py would hide Python's own `{id}`. Choose another id, such as `my_{id}`."
            )
    for entry in Course(root).contents():
        if entry.kind != "lesson" and entry.id.casefold() == id.casefold():
            raise GradeError(
                f"The course already has the {entry.kind} {quoted(entry.id)}. Choose another id."
            )


def _scaffold(name: str, id: str) -> dict[str, bytes]:
    written = Document.open(_SCAFFOLDS / f"{name}.yaml").read(dict[str, str])
    return {
        path.replace("__ID__", id): text.replace("__ID__", id).replace("__TITLE__", _title(id)).encode()
        for path, text in written.items()
    }


def _title(name: str) -> str:
    words = " ".join(name.replace("_", " ").replace("-", " ").split()) or "Untitled"
    return words[0].upper() + words[1:]
