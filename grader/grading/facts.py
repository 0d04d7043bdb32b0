"""Why a check did not pass, as plain data: the fields of an `Observation`, before they are validated."""

from typing import Any

from grader.sandbox.session import Session
from grader.sandbox.trouble import Trouble
from grader.sandbox.wire.frames import WireError

Facts = dict[str, Any]
EARLIER: Facts = {"cause": "earlier"}
NOT_RUN: Facts = {"cause": "assertion", "note": "The check could not go on with what your code gave it."}


def of_trouble(trouble: Trouble) -> Facts:
    return {"cause": trouble.cause, **trouble.facts}


def of_error(session: Session, error: BaseException, cause: str = "raised") -> Facts:
    """The student's code raised `error`."""
    raised = session.explain(error)
    kind = type(error)
    if kind is SystemExit:
        cause = "exited"
    elif kind is EOFError and cause != "load":
        cause = "input"
    elif kind is OSError and getattr(error, "errno", None) == 27:  # EFBIG: the limit on a file's size
        cause = "disk"
    elif kind is RuntimeError and raised.get("message") == "can't start new thread":
        cause = "threads"
    elif kind is NameError and not raised.get("frames") and type(raised.get("name")) is str:
        return of_missing(session, raised["name"])  # the case's own call named it
    return {"cause": cause, "raised": raised}


def of_missing(session: Session, name: str) -> Facts:
    try:
        defined = session.names()
    except (WireError, Exception):
        defined = []
    return {"cause": "missing", "missing": name, "defined": defined, "raised": session.stopped}


def load(session: Session) -> Facts | None:
    """Load the student's file, and say why if that cannot be done."""
    try:
        session.module()
    except Trouble as trouble:
        return of_trouble(session.end() or trouble) | {"printed": session.record.output}
    except BaseException as error:
        if not session.is_students(error):
            raise
        return of_error(session, error, "load")
    return None


def is_failure(facts: Facts) -> bool:
    return bool(facts) and facts["cause"] != "teacher"
