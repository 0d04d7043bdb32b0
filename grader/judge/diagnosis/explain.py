"""The quick diagnoses, in the order in which they are tried. None of them runs any code."""

from collections.abc import Iterator

from grader.judge.diagnosis import empty, errors, loops, name_errors, output, returns, slips, values
from grader.judge.diagnosis.attempt import Attempt, function_called
from grader.judge.verdict import Finding

_FAILURES = 4
"""How many different failures are looked at."""


def explain(attempt: Attempt) -> Finding | None:
    """The cause of the first failure that has a nameable one; else how the first failure looks."""
    different = {(seen.cause, function_called(seen)): seen for seen in reversed(attempt.failures[:200])}
    looks = None
    for seen in [
        seen for seen in attempt.failures[:200] if different[seen.cause, function_called(seen)] is seen
    ][:_FAILURES]:
        for finding in _findings(attempt.about(seen)):
            if finding and names_a_cause(finding):
                return finding
            looks = looks or finding
        # A program's wrong output may come from a wrong function, which a later check shows. Otherwise
        # a word about another check would only distract from the one that the student is shown.
        if seen.call is not None and looks:
            break
    return looks


def names_a_cause(finding: Finding) -> bool:
    """Whether a finding says why the code fails, and not only how."""
    return finding.kind != "symptom" and finding.facts.get("problem") not in (
        "other",
        "own",
        "no_loop",
        "index_unknown",
    )


def _findings(attempt: Attempt) -> Iterator[Finding | None]:
    seen = attempt.seen
    yield returns.unwritten(attempt)
    if seen.cause == "missing":
        yield name_errors.missing(attempt)
    elif seen.cause in ("raised", "load") and seen.raised:
        yield empty.guard(attempt)
        yield errors.explain(attempt, seen.raised, only_empty=empty.only_empty(attempt))
    elif seen.status == "timeout" or seen.cause in ("too_much_output", "memory"):
        yield loops.explain(attempt)
    elif seen.cause == "output":
        yield output.explain(attempt)
        yield slips.find(attempt)
        yield output.numbers_differ(attempt)
    elif seen.cause == "no_raise":
        yield values.not_raised(attempt)
    elif seen.cause in ("value", "assertion", "unusable"):
        yield empty.guard(attempt)
        yield returns.nothing(attempt)
        yield values.form(attempt)
        if empty.only_empty(attempt):
            yield attempt.observed("near_miss", "empty")
        yield slips.find(attempt, only_order=values.only_order(attempt))
        yield values.first_copy(attempt)
        yield values.pattern(attempt)
        yield values.symptom(attempt)
