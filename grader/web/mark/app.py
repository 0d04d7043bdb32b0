"""The marking site. It shows hidden checks and changes marks."""

import os
from pathlib import Path

from flask import Flask, Response, g, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from grader.errors import GradeError
from grader.gradebook.records import Busy
from grader.markers.editing import StalePage
from grader.web import guard
from grader.web.mark.actions import actions
from grader.web.mark.pages import pages
from grader.web.mark.site import Site, View, render


def create(out: Path, marker: str, token: str) -> Flask:
    own = Site(out, marker)
    if not own.marks.classwork.topics:
        raise GradeError(
            f"No exercise in {out} has a rubric. Add one to the exercise, and run `grade batch` again."
        )
    app = guard.guarded(Flask(__name__), token)
    app.extensions["site"] = own

    @app.before_request
    def take_turn() -> None:
        g.holds_lock = own.lock.acquire()
        if request.method == "GET" and request.endpoint not in ("static", "pages.style"):
            own.marks.refresh()

    @app.teardown_request
    def release(_: BaseException | None) -> None:
        if g.pop("holds_lock", False):
            own.lock.release()

    app.register_blueprint(pages)
    app.register_blueprint(actions)
    app.register_error_handler(Exception, _error_page)
    return app


def _error_page(error: Exception) -> ResponseReturnValue:
    if isinstance(error, HTTPException):
        status, words = error.code or 500, str(error.description)
    elif isinstance(error, Busy):
        status, words = 503, "`grade batch` is writing to the out folder. Marking goes on when it has done."
    elif isinstance(error, GradeError):
        status, words = 409 if isinstance(error, StalePage) else 422, str(error)
    elif os.environ.get("GRADE_DEBUG"):
        raise error
    else:
        status, words = (
            500,
            f"The grader itself failed ({type(error).__name__}). To see why, set GRADE_DEBUG=1.",
        )
    if request.method == "POST" or "holds_lock" not in g:  # a page would hold the token
        return Response(words, status, mimetype="text/plain")
    return render("trouble", View(), words=words, status=status), status
