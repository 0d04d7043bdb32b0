"""Runs an exercise's visible cases. They need no pytest, so they run in the engine's own process."""

import ast
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any

from msgspec.structs import replace

from grader.course import literals
from grader.course.model import Case
from grader.grading import observations, showing
from grader.grading.compare import normal_output, same_output, same_value
from grader.grading.observations import Loading, Report, Row
from grader.grading.verdict import Observation
from grader.sandbox.session import Session
from grader.sandbox.trouble import Trouble

_expected = lru_cache(maxsize=4096)(literals.parse)
_exact = lru_cache(maxsize=64)(lambda weight: Fraction(str(weight)))


def title(case: Case) -> str:
    if case.name:
        return case.name
    if case.call is not None:
        return _shortened("; ".join(case.call.strip().splitlines()))
    typed = ", ".join(map(repr, case.stdin.splitlines()))
    return _shortened(f"the program's output for the input {typed}" if typed else "the program's output")


def _shortened(text: str) -> str:
    return text if len(text) <= 100 else text[:97] + "..."


@lru_cache(maxsize=4096)
def _split(call: str) -> tuple[str, str]:
    """A call's leading statements, and its last expression."""
    *leading, last = ast.parse(call.strip()).body
    if not isinstance(last, ast.Expr):
        return call.strip(), "None"
    return ("\n".join(map(ast.unparse, leading)), ast.unparse(last)) if leading else ("", call.strip())


def run_all(loading: Loading, cases: Sequence[Case], stop_early: bool, part: str = "") -> Report:
    """With `part`, the cases of other parts are not run, and their rows hold only their weights."""
    session = loading.session
    session.keeps_figures = not stop_early
    rows = [] if cases else [Row("the file loads", Fraction(1), loading.attempt())]
    for case in cases:
        if part and case.part != part:
            rows.append(Row(title(case), _exact(case.weight), None, case.part))
            continue
        if not session.is_loaded:
            session.begin()
        failure = loading.attempt() if case.call is not None or loading.is_hopeless else None
        seen = failure or run(session, case)
        if seen is not None and seen.cause == "load":  # a program that is not Python
            loading.failure = seen
        rows.append(Row(title(case), _exact(case.weight), seen, case.part))
        if stop_early and seen is not None:
            break
    cells = observations.of_cells(session)
    session.close()  # which collects the figures
    return Report(rows, session.figures, loading.failure, cells)


def run(session: Session, case: Case) -> Observation | None:
    """What went wrong, if anything did. A case with a call needs the file loaded."""
    session.begin(more_output=2 * len(case.prints or ""))
    seen = None
    try:
        seen = _judge(session, case, *_attempt(session, case))
    except Trouble as trouble:
        session.record.failed(trouble)
    if (trouble_seen := session.end()) is not None:
        seen = observations.of_trouble(trouble_seen)
    if seen is None:
        return None
    return replace(
        observations.unless_machines_fault(session, seen),
        call=case.call and case.call.strip()[: showing.MAX_TEXT],
        stdin=case.stdin,
        printed=session.record.output,
        expected=seen.expected or (None if case.returns is None else showing.shown(_expected(case.returns))),
        expected_error=case.raises,
        expected_output=case.prints,
    )


def _attempt(session: Session, case: Case) -> tuple[Any, BaseException | None]:
    if case.call is None:
        return None, session.run(case.stdin)
    try:
        return session.evaluate(*_split(case.call), case.stdin), None
    except BaseException as error:
        if not session.is_students(error):
            raise
        return None, error


def _judge(session: Session, case: Case, value: Any, error: BaseException | None) -> Observation | None:
    printed = session.record.output if case.prints is not None else ""
    prints_well = case.prints is None or same_output(case.prints, printed)
    if error is not None:
        wanted = (case.raises or "").rpartition(".")[2]
        is_expected = any(kind.__name__ == wanted for kind in type(error).__mro__)
        # A program may end with `exit()`, once it has printed all that it should.
        has_ended = (
            case.call is None and type(error) is SystemExit and case.prints is not None and prints_well
        )
        if not (is_expected or (has_ended and not case.raises)):
            return _of_error(session, case, error)
        # A function or a method that is not there raises an Exception too.
        if wanted in _BROAD and case.call is not None:
            found = _of_error(session, case, error)
            is_absent = type(error) in (AttributeError, TypeError) and not (
                found.raised and found.raised.frames
            )
            if found.cause == "missing" or is_absent:
                return found
    elif case.raises is not None and not (case.call is None and _a_cell_raised(session, case.raises)):
        return Observation(cause="no_raise", actual=showing.shown(value), behaviour=showing.behaviour(value))
    elif case.returns is not None:
        expected = _expected(case.returns)
        if not same_value(expected, value, case.tolerance):
            return replace(showing.comparison(expected, value), behaviour=showing.behaviour(value))
    if prints_well:
        return None
    if case.call is None and (cells := observations.of_cells(session)):
        return cells[0]  # a notebook goes on after an error, but that is the likeliest reason
    actual = None if case.call is None else showing.shown(value)
    return Observation(cause="output", actual=actual, behaviour=showing.behaviour(normal_output(printed)))


def _a_cell_raised(session: Session, wanted: str) -> bool:
    return any(
        cell.raised and wanted.rpartition(".")[2] in cell.raised.bases for cell in session.failed_cells
    )


_BROAD = ("NameError", "Exception", "BaseException")


def _of_error(session: Session, case: Case, error: BaseException) -> Observation:
    seen = observations.of_error(session, error)
    is_unread = case.call is None and type(error) in (SyntaxError, IndentationError, TabError)
    return replace(seen, cause="load" if is_unread else seen.cause, behaviour=showing.behaviour(type(error)))
