"""What the site keeps between requests, and how it fills in a page."""

from pathlib import Path
from typing import Any, cast

from flask import current_app, g, url_for
from markupsafe import Markup

from grader.course.course import Course
from grader.course.model import Entry
from grader.course.problems import Problem, SpecError
from grader.errors import GradeError
from grader.grading.examples import Shown
from grader.report import highlight, templating
from grader.web import prose
from grader.web.job_queue import JobQueue
from grader.web.saves import Saves
from grader.workspace.progress import Progress
from grader.workspace.workspace import Workspace


class Site:
    def __init__(self, root: Path, folder: Path, queue: JobQueue) -> None:
        self.root = root
        self.folder = folder
        self.queue = queue
        self.saves = Saves(queue)
        self.examples: dict[Path, tuple[object, list[Shown]]] = {}
        """By lesson: the state of its files, and what its examples showed."""


def site() -> Site:
    return cast(Site, current_app.extensions["site"])


def workspace() -> Workspace:
    """The course is read again for each request, so a teacher sees an edit by reloading the page."""
    if "workspace" not in g:
        g.workspace = Workspace(Course(site().root), site().folder)
    return cast(Workspace, g.workspace)


def order() -> list[Entry]:
    """The course's order, or all its contents by name if course.yaml is faulty."""
    if "order" not in g:
        try:
            g.order = workspace().course.order()
        except GradeError:
            g.order = workspace().course.contents()
    return cast(list[Entry], g.order)


def progress() -> Progress:
    """The student's progress. It does not include what is graded later in this request."""
    if "progress" not in g:
        g.progress = workspace().progress(site().queue.do)
    return cast(Progress, g.progress)


def render(template: str, /, **facts: Any) -> Markup:
    """Fill in one of `templates/web/`."""
    course = workspace().course
    tools = {"prose": prose, "highlight": highlight.lines, "url_for": url_for, "link": _link, "done": _done}
    about = {"course_title": course.title, "released": course.released, "course_faults": _course_faults}
    return Markup(templating.render(course, template, **about, **tools, **facts))


def _course_faults() -> list[Problem]:
    """The faults of course.yaml. A student may see them, since that file holds no key."""
    course = workspace().course
    try:
        found = course.outline()[1]
    except SpecError as error:
        found = list(error.problems)
    return [problem for problem in found if not problem.warning][:5]


def _link(entry: Entry) -> str:
    return url_for(f"pages.{entry.kind}", id=entry.id)


def _done() -> tuple[int, int]:
    """How many exercises and quizzes are done, and how many there are."""
    states = [progress().of(entry.id).done for entry in order() if entry.kind != "lesson"]
    return sum(states), len(states)
