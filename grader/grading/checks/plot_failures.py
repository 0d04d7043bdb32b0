"""A check that looks at a plot fails in matplotlib's terms. This restates it in terms of what was drawn."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from traceback import walk_tb
from typing import Any, NamedTuple

from grader.grading import plots, showing
from grader.grading.checks.bridge import PYPLOT, Bridge
from grader.grading.checks.operands import Operands
from grader.grading.checks.pytest_internals import is_approx
from grader.grading.verdict import Compared, Observation
from grader.sandbox.context import Attribute, Call, Record
from grader.sandbox.inside.tables import kind_of
from grader.sandbox.session import Session
from grader.sandbox.wire.frames import WireError
from grader.sandbox.wire.handles import is_handle


class LookedAt(NamedTuple):
    parts: Sequence[Any] | None
    """Figures, or parts of them. None stands for all that have been drawn."""
    calls: list[tuple[Call, Any]]


def looked_at(error: BaseException, bridge: Bridge, fixtures: Collection[str]) -> LookedAt | None:
    """The plots that the check was looking at when it failed. None if the failure is not about plots."""
    if not (bridge.setup.draws or "figures" in fixtures):
        return None
    calls = list(bridge.session.record.calls)
    frames = [f for f, _ in walk_tb(error.__traceback__) if f.f_code.co_filename.startswith(bridge.folder)]
    names = {name: value for frame in frames for name, value in frame.f_locals.items()}
    for values in (names.values(), (value for _, value in calls)):
        if parts := list(filter(plots.is_drawn, values)):
            return LookedAt(parts, calls)
    # A fixture or a comprehension may have picked plots from all the figures.
    for value in names.values():
        if type(value) in (list, tuple) and value and all(map(plots.is_drawn, value[:50])):
            return LookedAt(value, calls)
    if "figures" in fixtures:
        return LookedAt(None, calls)
    uses_pyplot = any(type(call.of) is Attribute and call.of.of == PYPLOT for call, _ in calls[-1:])
    return LookedAt(None, calls) if uses_pyplot else None


def restated(seen: Observation, at: LookedAt, operands: Operands | None, session: Session) -> Observation:
    if seen.cause == "raised" and seen.raised and not seen.raised.frames and _is_librarys(session):
        seen = Observation(cause="unusable", note=f"{seen.raised.type}: {seen.raised.message}")
    if seen.cause not in ("value", "assertion", "unusable"):
        return seen
    record = session.record
    session.context.record = Record(session.plan.output_bytes)  # the questions below are not the check's
    try:
        with suppress(Exception, WireError):
            seen = _with_plots(seen, at, operands, session)
    finally:
        session.context.record = record
    if seen.plots is not None:
        own = [call for call, _ in at.calls if type(call.of) is Attribute and call.of.of == ""]
        record.last_call = own[-1] if own else None
    return seen


def _is_librarys(session: Session) -> bool:
    """Whether an error came from a library, and not from a call of the student's function."""
    last = session.record.calls[-1:]
    return not any(issubclass(type(value), type) and getattr(c.of, "of", None) == "" for c, value in last)


def _with_plots(seen: Observation, at: LookedAt, operands: Operands | None, session: Session) -> Observation:
    drawn = plots.describe(session.shown_figures() if at.parts is None else at.parts)
    compared = None
    if operands:
        actual, name = operands.actual, _property(at, operands.actual)
        expected = operands.expected.expected if is_approx(operands.expected) else operands.expected
        if is_handle(actual) and kind_of(actual):  # a scatter plot's points are a masked array
            actual = actual.__array__()
        compared = showing.compared(expected, actual, name, operands.accepts)
        compared = compared or Compared("", showing.text(expected, 200), showing.text(actual, 200))
    return Observation(
        cause="unusable" if seen.cause == "unusable" else "assertion",
        note=seen.note,
        compared=compared,
        plots=drawn,
        behaviour=showing.behaviour(drawn),
    )


def _property(at: LookedAt, value: Any) -> str:
    """`xlabel`, if the value is what `get_xlabel` gave."""
    getters = (call.of.name for call, result in at.calls if result is value and type(call.of) is Attribute)
    return next((name.removeprefix("get_") for name in getters if name.startswith("get_")), "")
