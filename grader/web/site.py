"""What the site keeps between requests, and how it fills in a page."""

from pathlib import Path
from typing import Any, cast

from flask import current_app, g, url_for
from markupsafe import Markup

from grader.course.course import Course
from grader.course.model import Entry
from grader.errors import GradeError
from grader.judge.examples import Shown
from grader.report import highlight, templating
from grader.study.desk import Desk
from grader.web import prose
from grader.web.live import Saves
from grader.web.worker import Worker


class Site:
    def __init__(self, root: Path, folder: Path, worker: Worker) -> None:
        self.root = root
        self.folder = folder
        self.worker = worker
        self.saves = Saves(worker)
        self.examples: dict[Path, tuple[object, list[Shown]]] = {}
        """By lesson: the state of its files, and what its examples showed."""


def site() -> Site:
    return cast(Site, current_app.extensions["site"])


def desk() -> Desk:
    """The course is read again for each request, so a teacher sees an edit by reloading the page."""
    if "desk" not in g:
        g.desk = Desk(Course(site().root), site().folder)
    return cast(Desk, g.desk)


def order() -> list[Entry]:
    """A faulty course.yaml costs the order and nothing else."""
    if "order" not in g:
        try:
            g.order = desk().course.order()
        except GradeError:
            g.order = desk().course.contents()
    return cast(list[Entry], g.order)


def render(template: str, /, **facts: Any) -> Markup:
    """Fill in one of `templates/web/`."""
    course = desk().course
    tools = {"prose": prose, "highlight": highlight.lines, "url_for": url_for, "link": _link, "done": _done}
    return Markup(
        templating.render(
            course, template, course_title=course.title, released=course.released, **tools, **facts
        )
    )


def _link(entry: Entry) -> str:
    return url_for(f"pages.{entry.kind}", id=entry.id)


def _done() -> tuple[int, int]:
    """How many exercises and quizzes are done, and how many there are."""
    noted = desk().progress()
    states = [noted.of(entry.id).done for entry in order() if entry.kind != "lesson"]
    return sum(states), len(states)
