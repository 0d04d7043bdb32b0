"""Looks for a smaller call that fails in the same way, by running the solution and the student's code."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import cache, partial

from msgspec.structs import replace

from grader.course.model import Case, Files
from grader.diagnosis import shrinking
from grader.diagnosis.attempt import Attempt, literal
from grader.diagnosis.reference import Reference
from grader.diagnosis.rerun import LINES_A_RUN, NO_VALUE, as_case
from grader.diagnosis.shrinking import Arguments, Call
from grader.grading import cases, expectations
from grader.grading.verdict import Observation
from grader.sandbox.session import Session
from grader.sandbox.trouble import Trouble

_MOST_KNOWN = 50  # failures whose calls show what the task allows
_MOST_REVERSED = 10  # known calls that show whether the order of a list matters


class _TooSlow(Exception):
    """A try has used up a limit, and the next might too."""


def smaller_failure(reference: Reference, attempt: Attempt, case: Case) -> tuple[Case, Observation] | None:
    """A smaller call that fails as `attempt.seen` does, where the solution returns what the task may."""
    exercise, seen = attempt.exercise, attempt.seen
    is_plain = case.is_plain_call and not (case.stdin or case.raises or attempt.verdict.notebook)
    is_comparable = seen.cause == "raised" or (seen.cause in ("value", "output") and case.returns != NO_VALUE)
    if not (exercise.solution and is_plain and is_comparable):
        return None
    if (call := Call.read(case.call or "", attempt.definitions)) is None:
        return None
    own = _known_arguments(attempt, call)
    kinds = {_kind(each.returns) for each in (case, *exercise.cases) if each.returns not in (None, NO_VALUE)}
    found: list[tuple[Case, Observation]] = []
    with ExitStack() as stack, suppress(_TooSlow):

        @cache
        def session(is_solution: bool) -> Session:
            files: Files = exercise.solution if is_solution else attempt.files
            return stack.enter_context(reference.engine.session(exercise, files, LINES_A_RUN))

        def answer(arguments: Arguments) -> Case | None:
            return _answer(call.written(arguments), partial(session, True), reference.answers)

        unordered = cache(partial(_unordered, own, answer))

        def fails(arguments: Arguments) -> bool:
            if (right := answer(arguments)) is None:
                return False
            if kinds and case.returns and _kind(right.returns) not in kinds:
                return False
            if any(answer(_reversed(arguments, n)) != right for n in unordered()):
                return False  # a tie, which the task has not settled
            asked = replace(case, call=call.written(arguments), name=None)
            asked = replace(
                asked, returns=case.returns and right.returns, prints=case.prints and right.prints
            )
            again = cases.run(session(False), asked)
            if again is not None and again.cause in ("cpu", "wall", "memory", "broken"):
                raise _TooSlow
            if again is None or _failure(again) != _failure(seen):
                return False
            found.append((asked, again))
            return True

        shrinking.shrink(call.arguments, own, fails)
    return found[-1] if found else None


def _known_arguments(attempt: Attempt, call: Call) -> list[Arguments]:
    """Of the calls of this function in the cases, and in the failures that the reader may see."""
    known = [*attempt.exercise.cases, *filter(None, map(as_case, attempt.failures[:_MOST_KNOWN]))]
    texts = dict.fromkeys(each.call.strip() for each in known if each.call and not each.raises)
    calls = (Call.read(text, attempt.definitions) for text in texts)
    own = {repr(each.arguments): each.arguments for each in calls if each and each.shape == call.shape}
    return list(own.values()) or [call.arguments]


def _unordered(own: Sequence[Arguments], answer: Callable[[Arguments], Case | None]) -> list[int]:
    """The positions of the lists whose order makes no difference in any known call."""
    return [
        n
        for n in range(len(own[0]))
        if all(type(each[n]) in (list, tuple) for each in own)
        and any(each != _reversed(each, n) for each in own[:_MOST_REVERSED])
        and all(answer(each) == answer(_reversed(each, n)) for each in own[:_MOST_REVERSED])
    ]


def _reversed(arguments: Arguments, position: int) -> Arguments:
    return tuple(value[::-1] if n == position else value for n, value in enumerate(arguments))


def _answer(call: str, solution: Callable[[], Session], answers: dict[str, Case | None]) -> Case | None:
    """What the solution returns and prints."""
    if call not in answers:
        seen = cases.run(solution(), Case(call=call, returns=NO_VALUE))
        if seen and seen.transient:
            raise Trouble("broken")
        is_plain = seen and seen.cause == "value" and literal(seen.actual) is not ...
        answers[call] = (
            Case(returns=seen.actual.text, prints=seen.printed) if is_plain and seen and seen.actual else None
        )
    return answers[call]


def _kind(returns: str | None) -> type:
    kind = type(expectations.expected_value(returns or "None"))
    return float if kind is int else kind


def _failure(seen: Observation) -> tuple[object, ...]:
    """What two failures must share to be taken for one fault."""
    if seen.raised:
        return seen.cause, seen.raised.type, [frame.line for frame in seen.raised.frames[-1:]]
    return seen.cause, seen.actual is not None and seen.actual.text == "None"
