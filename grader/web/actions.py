"""What a page can ask for. A reply holds the parts of the page that changed, for `site.js` to swap in."""

from contextlib import suppress
from typing import Any

from flask import Blueprint, abort, request

from grader.api import Graded, Grader
from grader.course import kinds
from grader.course.model import Exercise, Quiz
from grader.errors import GradeError
from grader.web import cards
from grader.web.live import Save
from grader.web.site import render, site, workspace

actions = Blueprint("actions", __name__)


@actions.post("/exercises/<id>/answer")
def answer(id: str) -> str:
    at, exercise, quiz = workspace(), _exercise(id, code=False), _quiz()
    typed = request.form.getlist("answer")

    def mark(grader: Grader) -> Graded:
        return at.grade(grader, at.task(id, at.record([(exercise, typed)])), explain=quiz is not None)[0]

    return _update(exercise, site().queue.do(mark), quiz)


@actions.post("/exercises/<id>/hint")
def hint(id: str) -> str:
    exercise = _exercise(id)
    workspace().next_hint(exercise)
    return render("web/hints.html", card=cards.card(workspace(), exercise), fresh=True)


@actions.post("/exercises/<id>/start")
def start(id: str) -> str:
    exercise = _exercise(id, code=True)
    if not workspace().path(exercise):
        workspace().start(exercise)
    return feedback(id)


@actions.post("/exercises/<id>/feedback")
def feedback(id: str) -> str:
    return _saved(site().saves.grade(workspace(), _exercise(id, code=True)))


@actions.post("/exercises/<id>/search")
def search(id: str) -> str:
    return _saved(site().saves.search(workspace(), _exercise(id, code=True)))


@actions.post("/saves")
def saves() -> list[str]:
    """Takes each watched id with its stamp, and replies once a file has been saved."""
    exercises = []
    for id in request.form:
        with suppress(GradeError):  # a teacher is editing this one; the others are still watched
            exercises.append(workspace().exercise(id))
    return site().saves.wait(workspace(), exercises, request.form)


@actions.post("/student")
def student() -> str:
    at, typed = workspace(), request.form.get("student", "")
    site().queue.do(lambda _: at.set_student(typed))
    return ""


def _exercise(id: str, *, code: bool | None = None) -> Exercise:
    if workspace().lacks_student(id):
        raise GradeError("This exercise needs your student id. Reload the page to give it.")
    exercise = workspace().exercise(id)
    if code is not None and code == kinds.of(exercise).typed:
        abort(404)
    return exercise


def _quiz() -> Quiz | None:
    """The quiz within which the page shows the exercise."""
    id = request.args.get("quiz")
    if not id:
        return None
    quiz = workspace().quiz(id)
    asked = (request.view_args or {})["id"]
    return quiz if any(question.id == asked for question in quiz.questions) else abort(404)


def _saved(save: Save) -> str:
    return _update(save.exercise, save.graded, _quiz(), save=save)


def _update(exercise: Exercise, graded: Graded | None, quiz: Quiz | None, **facts: Any) -> str:
    card = cards.card(workspace(), exercise, graded)
    return render("web/update.html", card=card, tally=quiz and cards.tally(workspace(), quiz), **facts)
