"""A student's work as pieces to show: files, a notebook's cells, questions and answers.

The class report, the feedback pages and the marking site all draw it here, with `html/work.html`.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Literal

from markupsafe import Markup
from msgspec import Struct
from msgspec.structs import replace

from grader import cells
from grader.course.course import Course
from grader.course.decoding import source_of, text_of
from grader.course.model import Files
from grader.course.notebook import as_saved
from grader.report import notebook_outputs, text
from grader.report.notebook_outputs import Output
from grader.report.result import Check, Diagnosis, Result
from grader.report.templating import render

_MOST_LISTED = 30_000  # bytes of a file
_MOST_FILES = 10
_MOST_FOR_MARKERS = 2**21


class Code(Struct, frozen=True, omit_defaults=True):
    """One piece of the work. Its lines are counted from 1."""

    name: str
    text: str
    marked: int | None = None
    form: Literal["code", "markdown", "picture", "question", "answer"] = "code"
    """A `question` is the teacher's Markdown. The pieces up to the next one are the work on it."""
    outputs: tuple[Output, ...] = ()
    cut: bool = False
    """Some of it is too long to show."""


class LineComment(Struct, frozen=True):
    piece: str
    """The name of a piece."""
    line: int
    text: str
    id: str = ""
    by: str = ""


def listings(
    files: Files,
    main: str,
    diagnosis: Diagnosis | None,
    notebook: bytes | None = None,
    *,
    whole: bool = False,
) -> tuple[Code, ...]:
    """The graded file first, with lines counted as Python counts them. A notebook has a piece a cell.

    `notebook` is the file that `main` was made from, for its text cells and outputs. `whole` is for work that
    a marker reads: long files are not cut short.
    """
    found: list[Code] = []
    most = _MOST_FOR_MARKERS if whole else _MOST_LISTED
    for name in sorted(files, key=lambda name: name != main)[: None if whole else _MOST_FILES]:
        line = diagnosis.line if diagnosis and (diagnosis.file or main) == name else None
        if picture := notebook_outputs.picture_file(name, files[name]):
            found.append(Code(text.safe(name), "", form="picture", outputs=(picture,)))
            continue
        is_prose = name.endswith(".md")
        if not is_prose and (script := cells.split(files[name])):
            cell = diagnosis.cell if diagnosis else None
            code = [Code(f"Cell {c.number}", c.source, line if c.number == cell else None) for c in script]
            found += _fitted(_as_saved(code, notebook) if notebook and name == main else code, 3 * most)
            continue
        read = source_of if name.endswith(".py") else text_of
        source, cut = read(files[name][:most]).rstrip(), len(files[name]) > most
        source += "\n# The rest of the file is too long to show." * cut
        found.append(
            Code(text.safe(name), text.safe(source), line, "markdown" if is_prose else "code", cut=cut)
        )
    return tuple(found)


def _as_saved(code: list[Code], notebook: bytes) -> Iterator[Code]:
    """The code cells with their outputs, and the text cells between them."""
    waiting, reader, texts = iter(code), notebook_outputs.OutputReader(), 0
    for cell, source, is_run in as_saved(notebook):
        if is_run and (piece := next(waiting, None)):
            yield replace(piece, outputs=reader.outputs(cell))
        elif source.strip():
            texts += 1
            source, pictures = reader.text_cell(cell, text_of(source.encode(errors="replace")))
            yield Code(f"Text {texts}", source, form="markdown", outputs=pictures)


def _fitted(pieces: Iterable[Code], room: int) -> Iterator[Code]:
    for piece in pieces:
        cut = len(piece.text) > room
        source = piece.text[:room].rstrip() + "\n# The rest is too long to show." * cut
        room -= len(piece.text) + 50
        yield replace(piece, text=text.safe(source), cut=room < 0)
        if room < 0:
            return


def view(
    course: Course,
    pieces: Sequence[Code],
    comments: Sequence[LineComment] = (),
    colour: bool = True,
    whose: str = "The",
) -> Markup:
    """The pieces, with each comment under its line. It needs work.css, and no script.

    A comment whose line is not there comes at the end. Colouring takes longer than all the rest. `whose` is
    the word before "answer".
    """
    from grader.report import highlight, markdown  # `grade ID` has no need of them

    counts = {piece.name: piece.text.count("\n") + 1 for piece in pieces}
    placed: dict[str, dict[int, list[LineComment]]] = {}
    strays = []
    for comment in comments:
        if 1 <= comment.line <= counts.get(comment.piece, 0):
            placed.setdefault(comment.piece, {}).setdefault(comment.line, []).append(comment)
        else:
            strays.append(comment)
    shown = []
    for piece in pieces:
        blocks = markdown.blocks(piece.text) if piece.form in ("markdown", "question") else None
        is_coloured = colour and piece.form == "code"
        lines = highlight.lines(piece.text) if is_coloured else piece.text.split("\n")
        shown.append((piece, blocks, lines, placed.pop(piece.name, {})))
    return Markup(render(course, "html/work.html", pieces=shown, strays=strays, whose=whose))


def questions(course: Course, result: Result, pieces: Sequence[Code], whose: str) -> list[Markup]:
    """Each question with the work on it and its verdict. Nothing, where the work is not on questions."""
    starts = [n for n, piece in enumerate(pieces) if piece.form == "question"]
    if result.kind == "quiz":
        spans = enumerate(pairwise([*starts, len(pieces)]))
        return [_question(course, tuple(pieces[a:b]), whose, result.checks[n], None) for n, (a, b) in spans]
    if not starts:
        return []
    own = (replace(pieces[0], name=""), *pieces[1:])  # the page already has its title
    if len(result.checks) == 1 and not result.diagnosis:
        return [_question(course, own, whose, result.checks[0], None)]
    return [_question(course, own, whose, None, replace(result, student="", figures=()))]


@lru_cache(maxsize=512)
def _question(
    course: Course, pieces: tuple[Code, ...], whose: str, check: Check | None, result: Result | None
) -> Markup:
    """One question as HTML. Much of a class gives the same few answers, so this is cached."""
    work = view(course, pieces, colour=False, whose=whose)
    return Markup(render(course, "html/question.html", work=work, check=check, result=result))
