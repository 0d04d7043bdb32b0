"""Chooses a failure, and records the student's run on it, or on a smaller input that fails like it.

It works from the verdict that the reader may see, so it knows a hidden check only if they do. It runs in
processes of its own, after the verdict, and so cannot change one.
"""

import ast
import builtins
import re
from collections.abc import Iterator, Sequence
from itertools import islice

from msgspec.structs import replace

from grader.analysis.syntax import Function
from grader.course.model import Case
from grader.diagnosis import returns, steps
from grader.diagnosis.attempt import Attempt
from grader.diagnosis.reference import Reference
from grader.diagnosis.rerun import LINES_A_RUN, as_case
from grader.diagnosis.smaller import smaller_failure
from grader.grading import cases
from grader.grading.engine import Engine
from grader.grading.verdict import Evidence, Observation

_MOST_FAILURES = 3  # that are run again
_ENDLESS = ("cpu", "steps", "too_much_output", "memory")
_NOT_RUN_AGAIN = ("", "load", "missing", "no_file", "forbidden", "wall", "liar", "crashed", "disk", "threads")


def gather(reference: Reference, attempt: Attempt) -> Evidence | None:
    """Raises Trouble if the sandbox does not work."""
    exercise = attempt.exercise
    own = [case for case in exercise.cases if exercise.only_part in ("", case.part)]
    for position, failure in islice(_repeatable(attempt), _MOST_FAILURES):
        if position < len(own):
            found = _of_case(reference, failure, own[position], own[:position])
        else:
            case = as_case(failure.seen)
            found = (case and _of_case(reference, failure, case)) or _of_check(reference.engine, failure)
        if found:
            return found
    return None


def _repeatable(attempt: Attempt) -> Iterator[tuple[int, Attempt]]:
    """Each failure in which code of the student's ran, with its position among all checks."""
    for position, seen in enumerate(attempt.verdict.observations):
        has_run = seen.is_unmet and seen.cause not in _NOT_RUN_AGAIN
        if has_run and not returns.unwritten(failure := attempt.about(seen)):
            yield position, failure


def _of_case(
    reference: Reference, attempt: Attempt, case: Case, earlier: Sequence[Case] = ()
) -> Evidence | None:
    """Each recorded run has a new process, so that the student sees the same when they try it themselves."""
    is_of_loading = _reads_a_variable(attempt, case)
    if is_of_loading and attempt.verdict.notebook:
        return None  # running a whole notebook again would be slow, and its steps too many
    runs: list[tuple[Case, Observation, Sequence[Case]]] = [(case, attempt.seen, ())]
    runs += [(case, attempt.seen, earlier)] * bool(earlier)
    if smaller := smaller_failure(reference, attempt, case):
        runs.insert(0, (*smaller, ()))
    for asked, seen, before in runs:
        with reference.engine.session(attempt.exercise, attempt.files, LINES_A_RUN, records=True) as session:
            for other in before:
                cases.run(session, other)
            session.context.recorded = "load" if is_of_loading else "run"
            again = cases.run(session, asked)
        if again and (found := _evidence(attempt, seen, replace(again, steps=session.context.steps))):
            return replace(found, is_smaller=asked is not case, follows_others=bool(before and case.call))
    return None


def _of_check(engine: Engine, attempt: Attempt) -> Evidence | None:
    """All that a check asks of the student's code, where its last call cannot be made alone."""
    exercise, seen = attempt.exercise, attempt.seen
    is_idle = seen.call is None or _reads_a_variable(attempt, Case(call=seen.call))
    if is_idle and attempt.verdict.notebook:
        return None
    checks = replace(exercise, cases=(), **{"visible_checks" if seen.hidden else "checks": None})
    for again in engine.run(checks, attempt.files, stop_early=True, recorded=seen.name).failures[:1]:
        if again.name == seen.name and (found := _evidence(attempt, seen, again)):
            return replace(found, is_whole_check=True)
    return None


def _evidence(attempt: Attempt, seen: Observation, again: Observation) -> Evidence | None:
    kept, sources = steps.tidied(attempt, again.steps)
    if not (kept and _is_the_same(seen, again)):
        return None
    return Evidence(
        seen=replace(seen, name=attempt.seen.name),
        is_first=attempt.seen is attempt.failures[0],
        steps=kept,
        is_cut=again.cause in _ENDLESS and not again.raised,
        sources=sources,
    )


def _is_the_same(seen: Observation, again: Observation) -> bool:
    """Whether the recorded run went wrong as the graded one did, as far as it was followed."""
    if again.cause == "steps" or seen.cause in _ENDLESS:
        return again.cause in _ENDLESS
    if seen.raised or again.raised:
        return bool(seen.raised and again.raised and seen.raised.type == again.raised.type)
    if seen.conversation:
        shown = [[turn.shown for turn in each.conversation] for each in (seen, again)]
        return shown[0] == shown[1][: len(shown[0])]
    return seen.printed == again.printed and (seen.actual is None or seen.actual == again.actual)


def _reads_a_variable(attempt: Attempt, case: Case) -> bool:
    """Whether the case calls nothing of the student's, so that the work was done as the file loaded."""
    if case.call is None:
        return False
    files = (name for name in attempt.files if name.endswith(".py"))
    bodies = (node for file in files for node in attempt.program(file).nodes)
    if not any(isinstance(node, Function | ast.Lambda) for node in bodies):
        return True
    called = re.findall(r"(\w+)\s*\(", case.call)
    return all(hasattr(builtins, name) and name not in attempt.definitions for name in called)
