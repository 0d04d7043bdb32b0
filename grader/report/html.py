"""What the HTML templates need beyond a result: pictures and styles."""

from base64 import b64encode
from collections.abc import Iterable
from functools import lru_cache

from markupsafe import Markup
from msgspec.structs import replace

from grader.course.course import Course
from grader.report.result import Result
from grader.report.templating import environment, render


def outcome(course: Course, result: Result) -> Markup:
    """The diagnosis and the checks. Much of a class shares a few outcomes, so those are drawn once."""
    return _outcome(course, replace(result, student="", figures=(), evidence=None))


@lru_cache(maxsize=64)
def _outcome(course: Course, result: Result) -> Markup:
    return Markup(render(course, "html/outcome.html", result=result))


def figures(course: Course, result: Result) -> Markup:
    """What the code drew while it was graded."""
    drawn = pictures(result.figures)
    return Markup(render(course, "html/figures.html", pictures=drawn) if drawn else "")


def evidence(course: Course, result: Result) -> Markup:
    """The steps of the student's run. A page may have them for each exercise."""
    if (found := result.evidence) is None:
        return Markup()
    facts = {"name": f"step-{result.exercise}", "width": max(len(line.label) for line in found.lines)}
    return Markup(render(course, "html/evidence.html", evidence=found, **facts))


def pictures(pngs: Iterable[bytes]) -> list[str]:
    return [b64encode(png).decode() for png in pngs]


@lru_cache(maxsize=16)
def assets(course: Course, *names: str) -> Markup:
    """Style sheets or scripts to set into a page. A course's own `templates/html/NAME` comes first."""
    jinja = environment(course.root)
    assert jinja.loader
    return Markup("".join(jinja.loader.get_source(jinja, f"html/{name}")[0] for name in names))
