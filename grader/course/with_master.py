"""Joins what a master notebook makes with the exercise's own exercise.yaml and data."""

from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from grader.course import files, notebook
from grader.course.master.master import Master
from grader.course.model import MASTER, Files, main_file, notebook_file
from grader.course.problems import Problem, SpecError, quoted, shown
from grader.course.source import Source
from grader.course.spec import ExerciseSpec

_FROM_THE_MASTER = ("starter", "solution", "cases", "variables")


def with_master(source: Source, task: ExerciseSpec) -> Source:
    """`source` is the exercise as its other files give it."""
    folder, main = source.folder, main_file(source.id)
    hidden = [name for name in task.hidden_files if name]
    master = Master(source.id, folder / MASTER, hidden)
    problems = source.document.problems
    for key in _FROM_THE_MASTER:
        if getattr(task, key):
            problems.append(source.problem((key,), f"An exercise with {MASTER} cannot have `{key}`."))
    if task.kind != "code":
        problems.append(source.problem(("kind",), f"{MASTER} is for the kind `code`."))
    solutions = (source.solution_folder or folder).joinpath
    rivals = [
        place(name)
        for place in (solutions, (folder / "starter").joinpath)
        for name in (main, notebook_file(source.id))
    ]
    for path in filter(None, (source.checks, source.visible_checks, *filter(Path.is_file, rivals))):
        message = f"{MASTER} gives the starter, the solution and the checks. Remove this file, or the master."
        problems.append(Problem(shown(path), 1, message))
    data = listed_files(folder / MASTER, [*filter(None, task.files), *master.draft.files])
    secret = listed_files(folder / MASTER, master.draft.hidden_files)
    for name in data.keys() & {MASTER, "exercise.yaml", *secret}:
        problems.append(source.problem(("files",), f"{quoted(name)} is secret, so `files` cannot have it."))
    has_points = source.document.find(("points",))[1] is not None
    paths = {name: folder / name for name in master.checks}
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
        checks=paths.get("checks.py"),
        visible_checks=paths.get("visible_checks.py"),
        master=master,
    )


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
