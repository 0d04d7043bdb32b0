"""A student's feedback page. It is handed back, so it shows nothing of hidden checks or of classmates."""

from collections import UserList
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, partial

from markupsafe import Markup

from grader.course.course import Course
from grader.gradebook import outputs, placeholders
from grader.gradebook.marks import Mark, Total
from grader.gradebook.scheme import Unit
from grader.gradebook.score import Score
from grader.gradebook.work import Work
from grader.report import html
from grader.report.templating import render
from grader.report.work import questions, view
from grader.submissions.download import Student

Shown = dict[str, object]


class _LazyList(UserList[Shown]):
    """A list that is made when first read. It is slow to make, and only a course's template reads it."""

    def __init__(self, make: Callable[[], Iterable[Shown]]) -> None:
        self._make = make

    @cached_property
    def data(self) -> list[Shown]:  # type: ignore[override]
        return list(self._make())


def section(course: Course, unit: Unit, total: Total, works: Mapping[str, Work]) -> str:
    """One unit's share of the page.

    A course's own template may not draw `view`. The comments on lines then join the teacher's comment.
    """
    shown = [] if total.absent and unit.is_assignment else shown_works(course, unit, total, works)
    draw = partial(render, course, "html/feedback_section.html", unit=unit, total=total, works=shown)
    page = draw()
    pairs = zip(shown, total.marks, strict=False)
    undrawn = [(each, mark) for each, mark in pairs if mark.line_comments and str(each["view"]) not in page]
    for each, mark in undrawn:
        lines = [f"{said.piece} line {said.line}: {said.text}" for said in mark.line_comments]
        each["comment"] = "\n".join([mark.comment, *lines]).strip()
    return draw() if undrawn else page


def shown_works(course: Course, unit: Unit, total: Total, works: Mapping[str, Work]) -> list[Shown]:
    pairs = zip(unit.topics, total.marks, strict=True)
    return [{"title": topic.title, **_shown(course, works.get(mark.id), mark)} for topic, mark in pairs]


def _shown(course: Course, work: Work | None, mark: Mark) -> Shown:
    shown: Shown = {"mark": mark, "score": mark.shown, "comment": mark.comment, "result": {}}
    if work:
        result, intake = outputs.result(work, mark, work.reveal), work.intake
        pieces, comments = work.record.listings(work.reveal), mark.line_comments
        asked = questions(course, work.record.shown(work.reveal), pieces, "Your")
        shown |= {
            "result": result,
            "outcome": html.outcome(course, work.record.shown(work.reveal)),
            "evidence": html.evidence(course, work.record.shown(work.reveal)),
            "notes": [intake.trouble] * work.missing + list(intake.notes),
            "pictures": html.pictures(result.figures),
            "code": [piece for piece in pieces if piece.form != "question"],
            "questions": asked,
            "view": "" if asked else view(course, pieces, comments, colour=False),
        }
    return shown


def page(
    course: Course,
    student: Student,
    total: Score,
    rows: Sequence[tuple[Unit, Total]],
    sections: Iterable[bytes],
    works: Callable[[], Iterable[Shown]],
) -> bytes:
    """The whole page. `sections` are already drawn, and stay bytes, since a term has much text."""
    text = render(
        course,
        "html/feedback.html",
        course=course.title,
        who=student.who,
        late=any(each.lateness.late for _, each in rows),
        total=total.shown,
        full=total.is_full if total.most else all(each.passed for _, each in rows),
        steps=total.steps,
        comment=total.comment,
        rows=[(unit.id, unit.title, each.shown) for unit, each in rows],
        sections=Markup(placeholders.PLACEHOLDER),
        works=_LazyList(works),
        style=html.assets(course, "result.css", "page.css", "work.css", "steps.css"),
    )
    return b"".join(placeholders.filled(text, sections))
