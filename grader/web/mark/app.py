"""The marking site. It shows hidden checks and changes marks, so every address starts with a secret token."""

import os
import secrets
from pathlib import Path

from flask import Flask, Response, g, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from grader.errors import GradeError
from grader.gradebook.records import Busy
from grader.markers.marker import Changed
from grader.web import guard
from grader.web.mark.actions import actions
from grader.web.mark.pages import pages
from grader.web.mark.site import Site, View, render


def create(out: Path, marker: str, token: str) -> Flask:
    """The token is in the path, and not in a cookie, which every other server on this computer would get."""
    own = Site(out, marker)
    if not own.marks.classwork.topics:
        raise GradeError(
            f"No exercise in {out} has a rubric. Add one to the exercise, and run `grade batch` again."
        )
    app = guard.guarded(Flask(__name__, static_url_path=f"/{token}/static"))
    app.extensions["site"] = own

    @app.before_request
    def admit() -> Response | None:
        if not secrets.compare_digest(request.path.split("/")[1].encode(), token.encode()):
            return guard.refusal("Open the address that `grade mark` printed. Each start has a new one.")
        g.holds_lock = own.lock.acquire()
        if request.method == "GET" and request.endpoint not in ("static", "pages.style"):
            own.marks.refresh()
        return None

    @app.teardown_request
    def release(_: BaseException | None) -> None:
        if g.pop("holds_lock", False):
            own.lock.release()

    app.register_blueprint(pages, url_prefix=f"/{token}")
    app.register_blueprint(actions, url_prefix=f"/{token}")
    app.register_error_handler(Exception, _trouble)
    return app


def _trouble(error: Exception) -> ResponseReturnValue:
    if isinstance(error, HTTPException):
        status, words = error.code or 500, str(error.description)
    elif isinstance(error, Busy):
        status, words = 503, "`grade batch` is writing to the out folder. Marking goes on when it has done."
    elif isinstance(error, GradeError):
        status, words = 409 if isinstance(error, Changed) else 422, str(error)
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
