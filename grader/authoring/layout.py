"""Files that a teacher meant to be part of the course, but that it would pass over in silence."""

from collections.abc import Iterator
from pathlib import Path

from grader.course.course import Course
from grader.course.files import is_litter
from grader.course.model import Entry
from grader.course.problems import Problem, did_you_mean, quoted, shown


def problems(course: Course) -> Iterator[Problem]:
    contents = course.contents()
    exercises = {entry.id for entry in contents if entry.kind == "exercise"}
    first: dict[str, Entry] = {}
    for entry in contents:
        twin = entry if entry.kind == "lesson" else first.setdefault(entry.id.casefold(), entry)
        if twin != entry:
            path = course.quiz_path(entry.id) if entry.kind == "quiz" else course.spec_path(entry.id)
            yield _problem(path, f"The {twin.kind} {quoted(twin.id)} has the same id. Rename one of them.")
    for folder in _inside(course.root / "exercises"):
        if folder.is_dir() and folder.name not in exercises:
            yield _problem(folder, "This folder has no exercise.yaml, spelt just so. Add or rename it.")
        elif folder.name in exercises:
            yield from _exercise(folder)
    for path in [*_inside(course.root / "quizzes"), course.root / "course.yml"]:
        is_yaml = path.name.lower().endswith((".yml", ".yaml", ".yaml.txt"))
        if is_yaml and path.suffix != ".yaml" and path.exists():
            yield _problem(path, "This file is not read. End its name in .yaml.")
    for path in _inside(course.root / "solutions"):
        is_code = path.suffix in (".py", ".ipynb")
        id = path.stem if is_code else path.name
        if id not in exercises and (path.is_dir() or is_code):
            remedy = did_you_mean(id, exercises) or " Rename or remove it."
            yield _problem(path, f"This solution belongs to no exercise.{remedy}", warning=True)
        elif is_code and path.with_suffix("").is_dir():
            yield _problem(
                path, f"The folder solutions/{id} is the solution, so this file is not read. Keep one."
            )
        elif path.suffix == ".ipynb" and path.with_suffix(".py").is_file():
            yield _problem(
                path, f"{id}.py is the solution, so this file is not read. Keep one.", warning=True
            )


def _exercise(folder: Path) -> Iterator[Problem]:
    unchecked = not (folder / "checks.py").exists()
    for path in _inside(folder):
        if path.stem in (folder.name, "starter") and path.suffix in (".py", ".ipynb"):
            message = f"Students do not get this file. A starter is starter/{folder.name}{path.suffix}."
            yield _problem(path, message, warning=True)
        elif unchecked and path.suffix == ".py" and path.name.lower().startswith(("test", "check")):
            yield _problem(path, "These checks are not run. Rename the file to checks.py.")
    code = [path for path in _inside(folder / "starter") if path.suffix in (".py", ".ipynb")]
    if code and folder.name not in [path.stem for path in code]:
        main = folder.name + code[0].suffix
        message = f"The starter has no {quoted(main)}, the file that is graded. Add it, or rename this one."
        yield _problem(code[0], message, warning=True)


def _inside(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*") if not is_litter(path.name))


def _problem(path: Path, message: str, warning: bool = False) -> Problem:
    return Problem(shown(path), 1, message, warning)
