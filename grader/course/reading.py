"""Gathering an exercise's or a question's parts, from its spec and from the files around it."""

import re
from itertools import islice
from pathlib import Path

from msgspec import structs

from grader.course import files, kinds, notebook, rules, starters
from grader.course.model import MASTER, Files, main_file, notebook_file
from grader.course.problems import Problem, SpecError, quoted, shown
from grader.course.source import Source
from grader.course.spec import ExerciseSpec, QuestionSpec
from grader.course.yaml_read import Document


def read_exercise(root: Path, id: str) -> Source:
    folder = root / "exercises" / id
    document = Document.open(folder / "exercise.yaml")
    spec = document.read_partly(ExerciseSpec)
    kind = kinds.named(spec.kind)
    main = main_file(id, kind.work_file)
    if kind.by_hand:
        if spec.points and document.find(("points",))[1]:
            message = f"The kind `{spec.kind}` has only the points of its `rubric`. Remove `points`."
            document.problems.append(document.problem(("points",), message))
        spec = structs.replace(spec, points=0)
    if fault := rules.id_fault(id):
        document.problems.append(document.problem((), f"{fault} Rename the folder."))
    solutions = root / "solutions"
    if (solutions / id).is_dir():
        solutions, solution = solutions / id, files.read_folder(solutions / id)
    else:
        names = (name for name in (main, notebook_file(id)) if (solutions / name).is_file())
        solution = {name: files.read_file(solutions / name) for name in islice(names, 1)}
    starter, handout = _with_notebook(id, files.read_folder(folder / "starter"), folder / "starter")
    solution, _ = _with_notebook(id, solution, solutions)
    if handout and (kind.typed or main != main_file(id)):
        document.problems.append(document.problem(("kind",), "A notebook is for the kind `code`."))
    for part, found, text in (("starter", starter, spec.starter), ("solution", solution, spec.solution)):
        if main in found and text is not None:
            document.problems.append(
                document.problem((part,), f"The {part} is a file too. Keep one of the two.")
            )
    starter, solution = kind.files(
        id, spec, {**starter, **_inline(main, spec.starter)}, {**solution, **_inline(main, spec.solution)}
    )
    source = Source(
        id=id,
        title=spec.title,
        task=spec,
        document=document,
        folder=folder,
        starter=starter,
        notebook=handout,
        released_starters=starters.read(root, id),
        solution=solution,
        solution_folder=solutions,
        checks=_if_there(folder / "checks.py"),
        visible_checks=_if_there(folder / "visible_checks.py"),
    )
    if (folder / MASTER).is_file():
        from grader.course.with_master import with_master  # most exercises have none

        return with_master(source, spec)
    for key in ("files", "hidden_files"):
        if getattr(spec, key):
            message = f"`{key}` is for an exercise with {MASTER}. Students get the files in starter/."
            document.problems.append(document.problem((key,), message))
    return source


def _with_notebook(id: str, found: Files, folder: Path) -> tuple[Files, bytes | None]:
    """The files with a notebook's code as the main file, and that notebook. Beside `ID.py` it is data."""
    name = notebook_file(id)
    if name not in found or main_file(id) in found:
        return found, None
    try:
        code = notebook.script(found[name])
    except notebook.NotANotebook as error:
        raise SpecError([Problem(shown(folder / name), 1, f"This {error}")]) from None
    return {other: found[other] for other in found if other != name} | {main_file(id): code}, found[name]


def _if_there(path: Path) -> Path | None:
    return path if path.is_file() else None


def read_question(quiz: Path, n: int, spec: QuestionSpec, document: Document) -> Source:
    """The question at position `n` of a quiz, where it is written in place."""
    place = ("questions", n)
    if spec.choices and not document.find((*place, "kind"))[1]:
        spec = structs.replace(spec, kind="choice")
    kind = kinds.named(spec.kind)
    if not kind.typed:
        if document.explains(place, document.problems):
            raise SpecError(document.problems)
        message = (
            "A quiz has no marks by hand. Write this as an exercise, and put both in an assignment."
            if kind.by_hand
            else (
                "Add the question's `kind`, such as `number`, or its `choices`. "
                "For code, write an exercise and list its id here."
            )
        )
        raise SpecError([document.problem(place, message)])
    if spec.id and not re.fullmatch(r"[\w-]+", spec.id):
        message = f"{quoted(spec.id)} cannot be a question's id. Use letters, digits and `_`."
        raise SpecError([document.problem((*place, "id"), message)])
    id = f"{quiz.stem}.{spec.id or n + 1}"
    main = main_file(id)
    starter, solution = kind.files(id, spec, _inline(main, spec.starter), _inline(main, spec.solution))
    return Source(
        id=id,
        title=spec.title or f"Question {n + 1}",
        task=spec,
        document=document,
        place=place,
        folder=quiz.parent,
        starter=starter,
        solution=solution,
    )


def _inline(name: str, code: str | None) -> Files:
    return {} if code is None else {name: code.encode()}
