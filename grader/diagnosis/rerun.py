"""Turns a failure into a case, so that it can be run again without the checks."""

from grader.course.model import Case, DialogueStep
from grader.diagnosis.attempt import expression
from grader.grading.verdict import Observation

LINES_A_RUN = 20_000
# No code gives these, so a case that expects one fails, and tells what the code gave instead.
NO_VALUE, _NO_OUTPUT = repr("\0"), "\0"
_CHECKS_TOLERANCE = 0.01  # a check's own is not known


def as_case(seen: Observation) -> Case | None:
    """What a check did last, as far as its observation tells."""
    if seen.call is not None:
        tree = expression(seen.call)
        if tree is None or "..." in seen.call:
            return None
        is_known = seen.cause == "value" and seen.expected and seen.expected.literal
        returns = seen.expected.text if is_known and seen.expected else NO_VALUE
        return Case(call=seen.call, returns=returns, tolerance=_CHECKS_TOLERANCE)
    if seen.files or not (seen.stdin or seen.arguments or seen.conversation or seen.cause == "output"):
        return None
    typed = [turn.typed for turn in seen.conversation if turn.typed is not None]
    steps = [DialogueStep(type=line) if line else DialogueStep(eof=True) for line in typed]
    dialogue = (*steps, DialogueStep(asks=True)) if seen.conversation else ()
    return Case(stdin=seen.stdin, args=seen.arguments, dialogue=dialogue, prints=_NO_OUTPUT)
