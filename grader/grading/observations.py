"""Makes the observation of a case or check that did not pass. Its name and status are added last."""

import errno
from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

from msgspec.structs import replace

from grader.grading.verdict import Cause, Observation, Status
from grader.sandbox.inside.figures import MAX_FIGURES
from grader.sandbox.session import Session
from grader.sandbox.trouble import Lines, Raised, Trouble
from grader.sandbox.wire.frames import WireError

MAX_PRINTED = 100_000
"""How much is kept of an output that is not being compared."""

EARLIER = Observation(cause="earlier")
SET_ASIDE = Observation(cause="teacher")
NOT_RUN = Observation(cause="assertion", note="The check could not go on with what your code gave it.")

OF_THE_SCREEN = ("absent", "unmatched", "ended", "unwritten", "written", "status")
"""The causes whose `printed` has standard error too."""

_STATUS: dict[str, Status] = {
    **dict.fromkeys(OF_THE_SCREEN, "failed"),
    **dict.fromkeys(("value", "output", "no_raise", "assertion", "unusable", "liar"), "failed"),
    **dict.fromkeys(("tests", "missed"), "failed"),
    **dict.fromkeys(("raised", "load", "missing", "no_file", "exited", "input", "crashed"), "error"),
    **dict.fromkeys(("cpu", "wall", "steps"), "timeout"),
    **dict.fromkeys(("memory", "too_much_output", "disk", "threads", "too_big"), "limit"),
    **dict.fromkeys(("earlier", "teacher"), "skipped"),
    "broken": "broken",
}
_TEXTS = ("name", "call", "stdin", "expected_error", "expected_output", "printed", "missing", "note")


class Row(NamedTuple):
    """The outcome of one case or check, before it becomes a named observation."""

    name: str
    weight: Fraction
    seen: Observation | None
    """None for a pass."""
    part: str = ""
    lines: Lines = frozenset()


class Report(NamedTuple):
    """What the cases showed, or the checks."""

    rows: list[Row]
    figures: list[bytes]
    load_failure: Observation | None
    cells: tuple[Observation, ...] = ()
    """The notebook's cells that failed."""

    @property
    def has_failure(self) -> bool:
        return any(is_failure(row.seen) for row in self.rows)

    def then(self, later: "Report") -> "Report":
        figures = list(dict.fromkeys(self.figures + later.figures))[:MAX_FIGURES]
        return Report(self.rows + later.rows, figures, later.load_failure, self.cells or later.cells)


def named(row: Row, hidden: bool = False) -> Observation:
    """Complete a row's observation with its name, weight and status."""
    name, weight, seen, part, lines = row
    if seen is None:
        return Observation(
            name=name,
            part=part,
            hidden=hidden,
            status="passed",
            weight=weight,
            behaviour="passed",
            lines=lines,
        )
    seen = replace(
        seen,
        name=name,
        part=part,
        hidden=hidden,
        weight=weight,
        lines=lines,
        status=_STATUS[seen.cause],
        printed=seen.printed if seen.cause == "output" else seen.printed[:MAX_PRINTED],
        behaviour=seen.behaviour or seen.cause,
    )
    texts = ((field, getattr(seen, field)) for field in _TEXTS)
    return replace(seen, **{field: encodable(text) for field, text in texts if text and not text.isascii()})


def encodable(text: str) -> str:
    """Escape lone surrogates, which could not be written to any file."""
    return text.encode(errors="backslashreplace").decode()


def is_failure(seen: Observation | None) -> bool:
    return seen is not None and seen.cause != "teacher"


def broken(note: str) -> Observation:
    return Observation(cause="broken", note=note)


def of_trouble(trouble: Trouble) -> Observation:
    return Observation(
        cause=trouble.cause,
        note=trouble.note,
        raised=trouble.raised,
        stuck=trouble.stuck,
        transient=trouble.transient,
    )


def of_error(session: Session, error: BaseException, cause: Cause = "raised") -> Observation:
    """The observation for an error that the student's code raised."""
    raised = session.explain(error)
    if type(error) is NameError and not raised.frames and raised.name:
        return of_missing(session, raised.name)  # the case's own call named it
    return _of_raised(raised, cause)


def _of_raised(raised: Raised, cause: Cause) -> Observation:
    if raised.type == "PermissionError" and raised.module.startswith("multiprocessing"):
        return broken("The student's code uses `multiprocessing`, which the sandbox does not allow.")
    if raised.is_exit:
        cause = "exited"
    elif raised.type == "EOFError" and cause != "load":
        cause = "input"
    elif raised.errno == errno.EFBIG:  # the limit on a file's size
        cause = "disk"
    elif raised.type == "RuntimeError" and raised.message == "can't start new thread":
        cause = "threads"
    return Observation(cause=cause, raised=raised)


def of_cells(session: Session) -> tuple[Observation, ...]:
    """The cells that failed in the notebook's last run."""
    found = []
    for cell, cause, raised, stuck, note, statements in session.failed_cells:
        if cause is None and raised is not None:
            seen = _of_raised(raised, "raised")
        else:
            seen = Observation(cause=cause or "raised", raised=raised, stuck=stuck, note=note)
        found.append(
            replace(
                unless_machines_fault(session, seen),
                name=f"cell {cell.number}",
                cell=cell,
                statements=statements,
            )
        )
    return tuple(found)


def of_missing(session: Session, name: str) -> Observation:
    try:
        defined = tuple(map(encodable, session.names()))
    except (WireError, Exception):
        defined = ()
    return Observation(cause="missing", missing=name, defined=defined, raised=session.stopped)


def of_both_runs(asked: Observation | None, guarded: Observation | None) -> Observation | None:
    """Combine the run without the object guard and the run with it."""
    if asked is not None or guarded is None:
        return asked
    return guarded if guarded.cause == "broken" else replace(guarded, cause="liar")


def unless_machines_fault(session: Session, seen: Observation) -> Observation:
    trouble = session.machine_fault(seen.cause, seen.raised) if is_failure(seen) else None
    return seen if trouble is None else of_trouble(trouble)


def raise_machines_fault(found: Iterable[Observation | None]) -> None:
    """Raise Trouble if the machine spoilt a run of the solution, since nothing can be learnt from it."""
    for seen in found:
        if seen is not None and seen.transient:
            raise Trouble("broken", seen.note, transient=True)


class Loading:
    """Loads the student's file for calls. It remembers a failure, so that nobody waits for it twice."""

    def __init__(self, session: Session, failure: Observation | None = None) -> None:
        self.session = session
        self.failure = failure

    @property
    def is_hopeless(self) -> bool:
        """Whether the file cannot run at all. One that fails on import may still work as a program."""
        seen = self.failure
        return seen is not None and (
            seen.cause == "no_file" or "SyntaxError" in getattr(seen.raised, "bases", ())
        )

    def attempt(self) -> Observation | None:
        session = self.session
        if self.failure is None and not session.is_loaded:
            try:
                session.module()
                return None
            except Trouble as trouble:
                seen = replace(of_trouble(session.end() or trouble), printed=session.record.output)
            except BaseException as error:
                if not session.is_students(error):
                    raise
                seen = of_error(session, error, "load")
            self.failure = unless_machines_fault(session, seen)
        return self.failure
