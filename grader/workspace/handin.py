"""The zip that a student hands in: what `grade ID` grades in their folder, and their answers."""

import zipfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from posixpath import basename

from msgspec import Struct

from grader.course import kinds, needed
from grader.course.model import Exercise
from grader.errors import GradeError
from grader.submissions import answers, handin
from grader.submissions.folder import MEGABYTE, Folder, Refused, is_document
from grader.submissions.names import holds, is_code, outside_courses, plain, ranked
from grader.submissions.packing import HANDIN_COMMENT, zipped
from grader.submissions.tree import LARGEST_ZIP
from grader.workspace import files
from grader.workspace.workspace import Workspace

NAME = "handin.zip"


class Packed(Struct, kw_only=True):
    files: dict[str, bytes] = {}
    refused: dict[str, str] = {}
    """By exercise: why its work could not be packed."""
    notes: list[str] = []
    left_out: list[str] = []
    """Files in the folder that look like work, and that are no exercise's."""


def pack(workspace: Workspace, ids: Sequence[str]) -> Packed:
    course, folder, packed = workspace.course, Folder(workspace.folder, nested=False), Packed()
    asked = {*ids, *needed.within_quizzes(course, ids)}
    used: set[str] = set()
    for id in (entry.id for entry in course.contents() if entry.kind == "exercise"):
        try:
            exercise = workspace.exercise(id)
            picked = handin.Picked() if kinds.of(exercise).typed else _work(workspace, exercise, folder)
            used |= picked.used
            if id in asked:
                packed.files |= {name: folder[name] for name in picked.used if name in folder}
                packed.notes += picked.notes
                if not picked.files and not kinds.of(exercise).typed:
                    packed.notes += _elsewhere(workspace, exercise)
        except GradeError as error:
            if id in asked:
                packed.refused[id] = str(error)
    if name := handin.answers_file(folder):
        packed.files |= _answers(folder[name], asked)
    packed.files = dict(sorted(packed.files.items()))
    packed.left_out = [name for name in folder if _looks_like_work(name, ids) and name not in used]
    return packed


def _looks_like_work(name: str, ids: Sequence[str]) -> bool:
    return is_code(name) or (is_document(name) and any(holds(name, plain(id)) for id in ids))


def write(path: Path, packed: Packed) -> None:
    if path.exists() and not _is_ours(path):
        raise GradeError(f"{path} is there already, and `grade handin` did not write it. Move it away.")
    content = zipped(packed.files, comment=HANDIN_COMMENT)
    if len(content) > LARGEST_ZIP:
        largest = max(packed.files, key=lambda name: len(packed.files[name]))
        raise GradeError(
            f"{path} was not written: your teacher's grader refuses a zip over {LARGEST_ZIP // MEGABYTE} MB. "
            f"The largest file is {largest}. Clear the outputs of your notebooks, or hand in less at a time."
        )
    try:
        files.replace(path, content, durable=True)
    except OSError as error:
        raise GradeError(f"{path} cannot be written: {error.strerror}. Name another with --out.") from error


def _is_ours(path: Path) -> bool:
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return archive.comment == HANDIN_COMMENT
    return False


def _work(workspace: Workspace, exercise: Exercise, folder: Folder) -> handin.Picked:
    """The work on an exercise. A project's modules count, even if its given main file was deleted."""
    picked = workspace.work(exercise)
    present = [name for name in exercise.starter if name in folder]
    return picked if picked.files else handin.modules_alone(exercise, folder, present, guess=False)


def _elsewhere(workspace: Workspace, exercise: Exercise) -> list[str]:
    """Notes on likely work in other folders. It may be a classmate's, so it is not packed."""
    found = list(ranked(exercise.file, outside_courses(Folder(workspace.folder))))[:3]
    return [
        f"{name} is in another folder. If it is your work, move it here, as {basename(name)}."
        for name in found
    ]


def _answers(content: bytes, asked: set[str]) -> dict[str, bytes]:
    """The student's id, and their answers to what is handed in. A damaged file goes as it is."""
    try:
        stored = answers.parse(content)
    except Refused:
        return {answers.NAME: content}
    own = stored.only(lambda key: key in asked or key.partition(".")[0] in asked)
    return {answers.NAME: answers.dump(own)} if own.student or own.typed else {}
