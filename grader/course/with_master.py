"""Joins what a master notebook makes with the exercise's own exercise.yaml and data."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec.structs import replace

from grader.course import files, notebook
from grader.course.master.master import Master
from grader.course.model import MASTER, Files, main_file, notebook_file
from grader.course.problems import Problem, SpecError, quoted, shown
from grader.course.source import Source
from grader.course.spec import ExerciseSpec

_SECRET = (MASTER, "exercise.yaml", "checks.py")


def with_master(source: Source, task: ExerciseSpec) -> Source:
    """Add what the master makes to `source`, which is the exercise as its other files give it."""
    path, main = source.folder / MASTER, main_file(source.id)
    master = Master(source.id, path, [name for name in task.hidden_files if name])
    source.document.problems += _rivals(source, has_tests=bool(master.checks))
    data = listed_files(path, [*filter(None, task.files), *master.draft.files])
    for name in data.keys() & {*_SECRET, *listed_files(path, master.draft.hidden_files)}:
        message = f"{quoted(name)} is secret, so `files` cannot have it."
        source.document.problems.append(source.problem(("files",), message))
    is_checked_otherwise = task.cases or source.checks or source.visible_checks
    has_points = is_checked_otherwise or source.document.find(("points",))[1] is not None
    made = {name: source.folder / name for name in master.checks}
    return replace(
        source,
        task=replace(
            task,
            points=task.points if has_points else master.points,
            rubric=(*master.draft.rubric, *task.rubric),
        ),
        starter={**source.starter, **data, main: notebook.script(master.handout)},
        notebook=master.handout,
        solution={**source.solution, main: master.solution},
        checks=made.get("checks.py", source.checks),
        visible_checks=made.get("visible_checks.py", source.visible_checks),
        master=master,
    )


def _rivals(source: Source, has_tests: bool) -> Iterator[Problem]:
    """What else in the exercise would give what the master gives."""
    if source.task.kind != "code":
        yield source.problem(("kind",), f"{MASTER} is for the kind `code`.")
    for key in ("starter", "solution", "variables"):
        if getattr(source.task, key):
            yield source.problem((key,), f"An exercise with {MASTER} cannot have `{key}`.")
    for folder in filter(None, (source.solution_folder, source.folder / "starter")):
        for path in (folder / main_file(source.id), folder / notebook_file(source.id)):
            if path.is_file():
                yield Problem(
                    shown(path), 1, f"{MASTER} gives the starter and the solution. Remove this file."
                )
    message = f"The test cells of {MASTER} have the points. Write this as a test cell too."
    if has_tests and source.task.cases:
        yield source.problem(("cases",), message)
    for path in filter(None, (source.checks, source.visible_checks)) if has_tests else ():
        yield Problem(shown(path), 1, message)


def listed_files(master: Path, names: Iterable[str]) -> Files:
    """The files and folders with these names, which must lie in the master's folder."""
    folder = master.parent
    found: dict[str, bytes] = {}
    for name in names:
        path = Path(name)
        if path.is_absolute() or ".." in path.parts or not path.parts or not (folder / path).exists():
            message = (
                f"{quoted(name)} is listed among the files, but is not in the master's folder. Put it there."
            )
            raise SpecError([Problem(shown(master), 1, message)])
        if (folder / path).is_dir():
            inside = files.read_folder(folder / path)
            found |= {(path / each).as_posix(): content for each, content in inside.items()}
        else:
            found[path.as_posix()] = files.read_file(folder / path)
    return found
