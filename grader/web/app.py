"""The site: a course in the browser, for the student whose folder it is."""

import os
from pathlib import Path

from flask import Flask, Response, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from grader.errors import GradeError
from grader.report import html
from grader.web import cards, guard
from grader.web.actions import OtherVersion, actions
from grader.web.job_queue import JobQueue
from grader.web.pages import pages
from grader.web.site import Site, render, workspace


def create(root: Path, folder: Path, queue: JobQueue, token: str) -> Flask:
    app = guard.guarded(Flask(__name__), token)
    app.extensions["site"] = Site(root, folder, queue)
    app.register_blueprint(pages)
    app.register_blueprint(actions)
    app.add_url_rule("/result.css", view_func=_result_style, endpoint="result_style")
    app.register_error_handler(Exception, _error_page)
    return app


def _result_style() -> Response:
    """The style of a result, which is the same as on the feedback page that a teacher hands back."""
    return Response(
        html.assets(workspace().course, "result.css", "work.css", "steps.css"), mimetype="text/css"
    )


def _error_page(error: Exception) -> ResponseReturnValue:
    changed = isinstance(error, OtherVersion)
    if isinstance(error, HTTPException):
        status, obstacle = error.code or 500, cards.obstacle("", GradeError(error.description))
    elif isinstance(error, GradeError):
        status, obstacle = 409 if changed else 422, cards.obstacle("", error)
    elif os.environ.get("GRADE_DEBUG"):
        raise error
    else:
        words = (
            f"The grader itself failed ({type(error).__name__}). To see why, serve with GRADE_DEBUG=1 set."
        )
        status, obstacle = 500, cards.obstacle("", GradeError(words))
    try:
        if request.method != "POST":
            return render("web/trouble.html", card=obstacle, status=status), status
        return render("web/problem.html", card=obstacle, changed=changed, action=request.endpoint), status
    except GradeError as unrendered:  # the course's own templates are at fault
        return Response(str(unrendered), status, mimetype="text/plain")
