"""The pages: the overview, a lesson, an exercise and a quiz."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import UTC, datetime

from flask import Blueprint, abort, redirect, send_from_directory, url_for
from flask.typing import ResponseReturnValue
from markupsafe import Markup
from msgspec import Struct

from grader.course import lessons
from grader.course.files import walk
from grader.course.lessons import Embed, Lesson
from grader.course.model import Entry
from grader.errors import GradeError
from grader.grading import examples
from grader.report.html import pictures
from grader.web import cards, prose
from grader.web.changes import edits
from grader.web.site import order, progress, render, site, workspace
from grader.workspace.deadlines import Deadline, deadlines
from grader.workspace.progress_file import Standing

pages = Blueprint("pages", __name__)


class Row(Struct, frozen=True):
    entry: Entry
    title: str | None
    """None where its file cannot be read."""
    standing: Standing


@pages.get("/")
def overview() -> str:
    course, noted = workspace().course, progress()
    rows = [Row(entry, course.title_of(entry), noted.of(entry.id)) for entry in order()]
    waiting = next((row for row in rows if row.entry.kind != "lesson" and row.standing.needs_work), None)
    return render(
        "web/overview.html",
        rows=rows,
        deadlines=_deadlines(),
        waiting=waiting,
        resume=waiting and _place_of(waiting.entry),
        folder=workspace().folder,
        student=workspace().student,
    )


@pages.get("/exercises/<id>", endpoint="exercise", defaults={"kind": "exercise"})
@pages.get("/quizzes/<id>", endpoint="quiz", defaults={"kind": "quiz"})
def task(kind: str, id: str) -> str:
    entry = next((entry for entry in order() if (entry.kind, entry.id) == (kind, id)), None) or abort(404)
    card = cards.show(workspace(), site().queue, id)
    due = [each for each in _deadlines() if id in each.work]
    return render("web/task.html", id=id, card=card, title=_title(entry), deadlines=due, **_around(entry))


@pages.get("/slots/<int:level>/<id>")
def slot(level: int, id: str, anchor: str = "") -> Markup:
    """An exercise or a quiz alone, with its title as a heading of that level."""
    card = cards.show(workspace(), site().queue, id)
    return render("web/inset.html", id=id, card=card, level=level, anchor=anchor)


@pages.get("/status")
def status() -> str:
    return render("web/status.html")


@pages.get("/lessons/<path:id>")
def lesson(id: str) -> ResponseReturnValue:
    """A lesson, or one of the files beside it, so that its relative links work as they do on disk."""
    if id.endswith(".md") and Entry("lesson", id[:-3]) in order():
        return redirect(url_for(".lesson", id=id[:-3]))
    if (entry := Entry("lesson", id)) not in order():
        return _lesson_file(id)
    read = lessons.read(workspace().course.lesson_path(id))
    insets: dict[int, Markup] = defaultdict(Markup)
    for line, inset in _insets(read):
        insets[line] += inset
    body, headings = prose.lesson(read.text, insets)
    inside = {(embed.kind, embed.id) for embed in read.embeds}
    around = _around(entry, skip=inside)
    due = [each for each in _deadlines() if any(embed.id in each.work for embed in read.embeds)]
    return render(
        "web/lesson.html", title=_title(entry), body=body, headings=headings, deadlines=due, **around
    )


def _deadlines() -> list[Deadline]:
    with suppress(GradeError):  # as with the order, a faulty course.yaml must not stop the work
        return deadlines(workspace().course, progress(), datetime.now(UTC))
    return []


def _around(entry: Entry, skip: Collection[tuple[str, str]] = ()) -> dict[str, tuple[Entry, str]]:
    """The pages before and after this one. A lesson leads on past the exercises that it holds."""
    place = order().index(entry)
    onward = (other for other in order()[place + 1 :] if (other.kind, other.id) not in skip)
    near = {"previous": order()[place - 1] if place else None, "following": next(onward, None)}
    return {side: (other, _title(other)) for side, other in near.items() if other}


def _place_of(entry: Entry) -> str:
    """The address of an exercise or a quiz within the lesson before it, or else of its own page."""
    for other in reversed(order()[: order().index(entry)]):
        if other.kind == "lesson":
            with suppress(GradeError):
                embeds = lessons.read(workspace().course.lesson_path(other.id)).embeds
                if any((embed.kind, embed.id) == (entry.kind, entry.id) for embed in embeds):
                    return url_for(".lesson", id=other.id, _anchor=f"{entry.kind}:{entry.id}")
            break
    return url_for(f".{entry.kind}", id=entry.id)


def _title(entry: Entry) -> str:
    return workspace().course.title_of(entry) or entry.id


def _lesson_file(name: str) -> ResponseReturnValue:
    folder = (site().root / "lessons").resolve()
    with suppress(OSError, ValueError):
        path = (folder / name).resolve()  # through any link, which could lead to a solution
        if path.is_relative_to(folder) and not any(part[0] == "." for part in path.relative_to(folder).parts):
            return send_from_directory(folder, name)
    abort(404)


def _insets(read: Lesson) -> Iterator[tuple[int, Markup]]:
    for embed in read.embeds:
        anchor = f"{embed.kind}:{embed.id}"
        yield embed.line, _figure(read, embed) if embed.kind == "figure" else slot(3, embed.id, anchor)
    for shown in _examples(read) if read.examples else ():
        yield shown.example.line, render("web/example.html", shown=shown, pictures=pictures(shown.figures))
    for fault in read.faults:
        yield fault.line, render("web/fault.html", fault=fault, file=read.path.name)


def _figure(read: Lesson, embed: Embed) -> Markup:
    def address(suffix: str) -> str | None:
        name = f"{read.folder.name}/{embed.id}{suffix}"
        return url_for(".lesson", id=name) if (read.path.parent / name).is_file() else None

    # A figure is the teacher's own HTML, and as trusted as the course's checks.
    html = Markup((read.folder / f"{embed.id}.html").read_text(encoding="utf-8-sig"))
    return render("web/figure.html", html=html, script=address(".js"), style=address(".css"))


def _examples(read: Lesson) -> list[examples.Shown]:
    state = (read.examples, edits(walk(read.folder)))
    known, shown = site().examples.get(read.path, (None, []))
    if known != state:
        try:
            shown = site().queue.do(lambda grader: examples.run(grader.marking.engine, read))
        except GradeError as error:
            return [examples.Shown(example=example, fault=str(error)) for example in read.examples]
        site().examples[read.path] = (state, shown)
    return shown
