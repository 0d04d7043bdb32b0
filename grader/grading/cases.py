"""Runs an exercise's visible cases. They need no pytest, so they run in the engine's own process."""

import shlex
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache

from msgspec.structs import replace

from grader.course.model import Case
from grader.grading import dialogue, expectations, observations, showing
from grader.grading.observations import Loading, Report, Row
from grader.grading.verdict import Observation
from grader.sandbox.session import Session
from grader.sandbox.trouble import Trouble

_exact = lru_cache(maxsize=64)(lambda weight: Fraction(str(weight)))


def title(case: Case) -> str:
    if case.name:
        return case.name
    if case.call is not None:
        return _shortened("; ".join(case.call.strip().splitlines()))
    lines = [repr(line[:-1]) if line else "Ctrl-D" for line in dialogue.lines(case.dialogue)]
    typed = ", ".join(lines or map(repr, case.stdin.splitlines()))
    given = [f"the arguments {shlex.join(case.args)}"] * bool(case.args) + [f"the input {typed}"] * bool(
        typed
    )
    if case.dialogue:
        subject = "the conversation"
    elif case.writes or case.exits is not None:
        subject, given = "the program", given or ["no arguments"]
    else:
        subject = "the program's output"
    return _shortened(f"{subject} for {' and '.join(given)}" if given else subject)


def _shortened(text: str) -> str:
    return text if len(text) <= 100 else text[:97] + "..."


def run_all(loading: Loading, cases: Sequence[Case], stop_early: bool, part: str = "") -> Report:
    """Run the cases. With `part`, those of other parts are not run, and their rows hold only weights."""
    session = loading.session
    session.keeps_figures = not stop_early
    rows = [] if cases else [Row("the file loads", Fraction(1), loading.attempt())]
    for case in cases:
        if part and case.part != part:
            rows.append(Row(title(case), _exact(case.weight), None, case.part))
            continue
        if not session.is_loaded:
            session.begin()
        needs_module = case.call is not None and not case.has_own_folder
        failure = loading.attempt() if needs_module or loading.is_hopeless else None
        seen = failure or run(session, case)
        if seen is not None and seen.cause == "load" and not (case.has_own_folder and case.call):
            loading.failure = seen  # a program that is not Python
        rows.append(Row(title(case), _exact(case.weight), seen, case.part, session.lines()))
        if stop_early and seen is not None:
            break
    cells = observations.of_cells(session)
    session.close()  # which collects the figures
    return Report(rows, session.figures, loading.failure, cells)


def run(session: Session, case: Case) -> Observation | None:
    """Run one case. Returns None if it passes."""
    session.begin(more_output=2 * sum(map(len, (case.prints or "", *case.written.values()))))
    seen = None
    try:
        with session.giving(expectations.given(case)):
            seen = Loading(session).attempt() if case.call is not None else None
            seen = seen or expectations.judge(session, case, *expectations.attempt(session, case))
    except Trouble as trouble:
        session.record.failed(trouble)
    if (trouble_seen := session.end()) is not None:
        seen = observations.of_trouble(trouble_seen)
    if seen is None:
        return None
    expected = None if case.returns is None else showing.shown(expectations.expected_value(case.returns))
    return replace(
        expectations.with_run(observations.unless_machines_fault(session, seen), session.record),
        call=case.call and case.call.strip()[: showing.MAX_TEXT],
        expected=seen.expected or expected,
        expected_error=case.raises,
        expected_output=case.prints if seen.expected_output is None else seen.expected_output,
    )
