"""What the HTML templates need beyond a result: code to list, pictures and styles."""

from base64 import b64encode
from collections.abc import Iterable
from functools import lru_cache

from markupsafe import Markup
from msgspec import Struct
from msgspec.structs import replace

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
    """The graded file first, with lines counted as Python counts them."""
    found = []
    for name in sorted(files, key=lambda name: name != main)[:_MOST_FILES]:
        source = text_of(files[name][:_MOST_LISTED]).rstrip()
        if len(files[name]) > _MOST_LISTED:
            source += "\n# The rest of the file is too long to show."
        marked = diagnosis.line if diagnosis and (diagnosis.file or main) == name else None
        found.append(Code(text.safe(name), text.safe(source), marked))
    return tuple(found)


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
