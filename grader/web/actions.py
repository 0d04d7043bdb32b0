"""What a page can ask for. A reply holds the parts of the page that changed, for `site.js` to swap in."""

from contextlib import suppress
from typing import Any

from flask import Blueprint, abort, request
from flask.typing import ResponseReturnValue

from grader.api import Graded, Grader
from grader.course import kinds
from grader.course.model import Exercise, Quiz
from grader.errors import GradeError
from grader.web import cards, changes
from grader.web.saves import Save
from grader.web.site import render, site, workspace

actions = Blueprint("actions", __name__)


class OtherVersion(GradeError):
    """The page shows another version of the exercise than the student has now."""


@actions.post("/exercises/<id>/answer")
def answer(id: str) -> ResponseReturnValue:
    here, quiz, exercise = workspace(), _quiz(), _exercise(id, code=False)
    typed = request.form.getlist("answer")
    # A stray space must not replace an answer, even where an empty one can be right.
    if not all(text.strip() for text in typed) and "nothing" not in request.form:
        may_be_empty = kinds.of(exercise).may_be_empty
        return render("web/empty.html", several=len(typed) > 1, may_be_empty=may_be_empty), 422

    def grade(grader: Grader) -> Graded:
        task = here.task(id, here.record([(exercise, typed)]))
        return here.grade(grader, task, explain=quiz is not None)[0]

    return _update(exercise, site().queue.do(grade), quiz)


@actions.post("/exercises/<id>/hint")
def hint(id: str) -> str:
    exercise = _exercise(id)
    workspace().next_hint(exercise)
    return render("web/hints.html", card=cards.card(workspace(), site().queue, exercise), fresh=True)


@actions.post("/exercises/<id>/start")
def start(id: str) -> str:
    exercise = _exercise(id, code=True)
    if not workspace().path(exercise):
        workspace().start(exercise)
    return feedback(id)


@actions.post("/exercises/<id>/feedback")
def feedback(id: str) -> str:
    """Feedback on the work as it is now: the saved file, or the stored answer."""
    here, quiz, exercise = workspace(), _quiz(), _exercise(id)
    if not kinds.of(exercise).typed:
        return _saved(site().saves.grade(here, exercise))
    [graded] = site().queue.do(lambda grader: here.grade(grader, here.task(id), explain=quiz is not None))
    return _update(exercise, graded, quiz, with_form=True)


@actions.post("/exercises/<id>/search")
def search(id: str) -> str:
    return _saved(site().saves.search(workspace(), _exercise(id, code=True)))


@actions.post("/saves")
def saves() -> list[str]:
    """Takes each watched id with its stamp, and replies once a file has been saved."""
    exercises = []
    for id in request.form:
        with suppress(GradeError):  # a teacher is editing this one; the others are still watched
            exercises.append(_exercise(id))
    return site().saves.wait(workspace(), exercises, request.form)


@actions.post("/changes")
def stamps() -> dict[str, Any]:
    """Takes the page's stamp and its ids. Gives the cards' stamps too, unless the page's is as it was."""
    here, ids = workspace(), request.form.getlist("id")
    page = changes.of_page(here, ids)
    if page == request.form.get("page"):
        return {"page": page}
    return {"page": page, "cards": {id: changes.of_card(here, id) for id in ids}}


@actions.post("/student")
def student() -> str:
    here, typed = workspace(), request.form.get("student", "")
    site().queue.do(lambda _: here.set_student(typed))
    return ""


def _exercise(id: str, *, code: bool | None = None) -> Exercise:
    if workspace().lacks_student(id):
        raise OtherVersion
    exercise = workspace().exercise(id)
    if code is not None and code == kinds.of(exercise).typed:
        abort(404)
    if kinds.of(exercise).typed and _is_changed(exercise):
        raise OtherVersion
    return exercise


def _is_changed(exercise: Exercise) -> bool:
    return request.args.get("shown") not in (None, kinds.of(exercise).shown)


def _quiz() -> Quiz | None:
    """The quiz within which the page shows the exercise."""
    id = request.args.get("quiz")
    if not id:
        return None
    quiz = workspace().quiz(id)
    asked = (request.view_args or {})["id"]
    if workspace().lacks_student(id) or all(question.id != asked for question in quiz.questions):
        raise OtherVersion
    return quiz


def _saved(save: Save) -> str:
    return _update(save.exercise, save.graded, _quiz(), save=save, changed=_is_changed(save.exercise))


def _update(exercise: Exercise, graded: Graded | None, quiz: Quiz | None, **facts: Any) -> str:
    card = cards.card(workspace(), site().queue, exercise, graded)
    tally = quiz and cards.tally(workspace(), site().queue, quiz)
    other_draw = tally and request.args.get("drawn") not in (None, tally.drawn)
    return render("web/update.html", card=card, tally=tally, other_draw=other_draw, **facts)
