"""The quick diagnoses, in the order in which they are tried."""

from collections.abc import Callable, Iterator
from itertools import islice

from grader.diagnosis import empty, errors, logic, loops, name_errors, output, returns, tables, unseen, values
from grader.diagnosis.attempt import Attempt, function_called
from grader.grading.verdict import Finding, Observation

Matters = Callable[[Attempt, Finding], bool]
"""Whether a finding may be given."""
_FUNCTIONS = 3  # that are looked at for the cause of a program's wrong output
_NO_CAUSE = ("other", "own", "no_loop", "index_unknown")


def explain(attempt: Attempt, matters: Matters) -> Finding | None:
    """The cause of the first failure, which is the one that the student is shown; else how it looks."""
    finding = _best(attempt, matters)
    of_program = attempt.seen.call is None and attempt.seen.cause == "output"
    if of_program and not (finding and names_a_cause(finding)):
        # A program's output may be wrong because a function is, which a later check shows.
        firsts: dict[str | None, Observation] = {}
        for seen in attempt.failures:
            if seen.call and seen.status == "failed":
                firsts.setdefault(function_called(seen), seen)
        for seen in islice(firsts.values(), _FUNCTIONS):
            if (other := _best(attempt.about(seen), matters)) and names_a_cause(other):
                return other
    return finding


def _best(attempt: Attempt, matters: Matters) -> Finding | None:
    looks = None
    for finding in (each for each in _findings(attempt) if each and matters(attempt, each)):
        if names_a_cause(finding):
            return finding
        looks = looks or finding
    return looks


def names_a_cause(finding: Finding) -> bool:
    """Whether a finding says why the code fails, and not only how."""
    return finding.kind != "symptom" and finding.problem not in _NO_CAUSE


def _findings(attempt: Attempt) -> Iterator[Finding | None]:
    seen = attempt.seen
    yield returns.unwritten(attempt)
    if not seen.cause:
        yield from unseen.findings(attempt)
    elif seen.cause == "missing":
        yield name_errors.missing(attempt)
    elif seen.cause in ("raised", "load") and seen.raised:
        yield empty.guard(attempt)
        yield errors.explain(attempt, seen.raised, only_empty=empty.only_empty(attempt))
    elif seen.status == "timeout" or seen.cause in ("too_much_output", "memory"):
        yield loops.explain(attempt)
    elif seen.cause == "output":
        yield output.explain(attempt)
        yield from logic.suspicions(attempt)
        yield output.numbers_differ(attempt)
    elif seen.cause == "absent":
        yield output.near_miss(attempt)
    elif seen.cause == "no_raise":
        yield values.not_raised(attempt)
    elif seen.cause in ("value", "assertion", "unusable"):
        yield empty.guard(attempt)
        yield returns.nothing(attempt)
        yield tables.cause(attempt)
        yield values.form(attempt)
        if empty.only_empty(attempt):
            yield attempt.finding("near_miss", "empty")
        yield from logic.suspicions(attempt)
        yield values.pattern(attempt)
        yield values.symptom(attempt)
