"""Gathering an exercise's or a question's parts, from its spec and from the files around it."""

import re
from pathlib import Path

from msgspec import structs

from grader.course import files, kinds, rules
from grader.course.model import Files, main_file
from grader.course.problems import SpecError, quoted
from grader.course.source import Source
from grader.course.spec import ExerciseSpec, QuestionSpec
from grader.course.yaml_read import Document


def read_exercise(root: Path, id: str) -> Source:
    folder, main = root / "exercises" / id, main_file(id)
    document = Document.open(folder / "exercise.yaml")
    spec = document.read_partly(ExerciseSpec)
    if fault := rules.id_fault(id):
        document.problems.append(document.problem((), f"{fault} Rename the folder."))
    solutions = root / "solutions"
    if (solutions / id).is_dir():
        solutions, solution = solutions / id, files.read_folder(solutions / id)
    else:
        solution = {main: files.read_file(solutions / main)} if (solutions / main).is_file() else {}
    starter = files.read_folder(folder / "starter")
    for part, found, text in (("starter", starter, spec.starter), ("solution", solution, spec.solution)):
        if main in found and text is not None:
            document.problems.append(
                document.problem((part,), f"The {part} is a file too. Keep one of the two.")
            )
    starter, solution = kinds.named(spec.kind).files(
        id, spec, {**starter, **_inline(id, spec.starter)}, {**solution, **_inline(id, spec.solution)}
    )
    return Source(
        id=id,
        title=spec.title,
        task=spec,
        document=document,
        folder=folder,
        starter=starter,
        solution=solution,
        solution_folder=solutions,
        checks=_if_there(folder / "checks.py"),
        visible_checks=_if_there(folder / "visible_checks.py"),
    )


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
            "Add the question's `kind`, such as `number`, or its `choices`. "
            "For code, write an exercise and list its id here."
        )
        raise SpecError([document.problem(place, message)])
    if spec.id and not re.fullmatch(r"[\w-]+", spec.id):
        message = f"{quoted(spec.id)} cannot be a question's id. Use letters, digits and `_`."
        raise SpecError([document.problem((*place, "id"), message)])
    id = f"{quiz.stem}.{spec.id or n + 1}"
    starter, solution = kind.files(id, spec, _inline(id, spec.starter), _inline(id, spec.solution))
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


def _inline(id: str, code: str | None) -> Files:
    return {} if code is None else {main_file(id): code.encode()}
