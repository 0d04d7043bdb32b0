"""A skipped check has no weight, so a skip must be the teacher's doing and not the submission's."""

from typing import Any

from _pytest.skipping import evaluate_skip_marks, evaluate_xfail_marks

from grader.grading import facts
from grader.grading.checks.bridge import Bridge
from grader.grading.facts import Facts
from grader.sandbox.session import Session


def is_set_aside(item: Any) -> bool:
    """Whether marks skip the check, or expect it to fail."""
    skipped = any(getattr(each, "__unittest_skip__", False) for each in (vars(item).get("_obj"), item.cls))
    return skipped or bool(evaluate_skip_marks(item) or evaluate_xfail_marks(item))


def doubt(session: Session, bridge: Bridge) -> Facts:
    """How the student's code may have led to a skip just now. Empty if it was not involved."""
    if bridge.absent is not None:
        return {"instead": facts.of_missing(session, bridge.absent), "is_likely": True}
    if session.record.was_used:
        return {"instead": facts.NOT_RUN, "is_likely": session.record.has_raised}
    return {}


def doubt_marks(item: Any, at_collection: Facts) -> Facts:
    """Conditions on marks, and lists of parameters, were worked out when the checks were collected."""
    mark = item.get_closest_marker("skip")
    if mark is None or not at_collection:
        return at_collection
    is_empty = str(mark.kwargs.get("reason")).startswith("got empty parameter set")
    return at_collection | {"is_likely": True} if is_empty else {}
