"""What the HTML templates need beyond a result: code to list, pictures and styles."""

from base64 import b64encode
from collections.abc import Iterable, Iterator
from functools import lru_cache

from markupsafe import Markup
from msgspec import Struct
from msgspec.structs import replace

from grader import cells
from grader.course.course import Course
from grader.course.files import text_of
from grader.course.model import Files
from grader.report import text
from grader.report.result import Diagnosis, Result
from grader.report.templating import environment, render

_MOST_LISTED = 30_000  # bytes of a file
_MOST_FILES = 10


class Code(Struct, frozen=True):
    name: str
    text: str
    marked: int | None = None


def listings(files: Files, main: str, diagnosis: Diagnosis | None) -> tuple[Code, ...]:
    """The graded file first, with lines counted as Python counts them. A notebook has a listing a cell."""
    found: list[Code] = []
    for name in sorted(files, key=lambda name: name != main)[:_MOST_FILES]:
        line = diagnosis.line if diagnosis and (diagnosis.file or main) == name else None
        if notebook := cells.split(files[name]):
            found += _cells(notebook, diagnosis.cell if diagnosis else None, line)
            continue
        source = text_of(files[name][:_MOST_LISTED]).rstrip()
        if len(files[name]) > _MOST_LISTED:
            source += "\n# The rest of the file is too long to show."
        found.append(Code(text.safe(name), text.safe(source), line))
    return tuple(found)


def _cells(notebook: tuple[cells.Cell, ...], marked: int | None, line: int | None) -> Iterator[Code]:
    room = 3 * _MOST_LISTED
    for cell in notebook:
        source = cell.source[:room].rstrip() + "\n# The rest is too long to show." * (len(cell.source) > room)
        yield Code(f"Cell {cell.number}", text.safe(source), line if cell.number == marked else None)
        if (room := room - len(cell.source) - 50) < 0:
            return


def outcome(course: Course, result: Result) -> Markup:
    """The diagnosis and the checks. Much of a class shares a few outcomes, so those are drawn once."""
    return _outcome(course, replace(result, student="", figures=()))


@lru_cache(maxsize=64)
def _outcome(course: Course, result: Result) -> Markup:
    return Markup(render(course, "html/outcome.html", result=result))


def pictures(pngs: Iterable[bytes]) -> list[str]:
    return [b64encode(png).decode() for png in pngs]


@lru_cache(maxsize=16)
def assets(course: Course, *names: str) -> Markup:
    """Style sheets or scripts to set into a page. A course's own `templates/html/NAME` comes first."""
    jinja = environment(course.root)
    assert jinja.loader
    return Markup("".join(jinja.loader.get_source(jinja, f"html/{name}")[0] for name in names))
