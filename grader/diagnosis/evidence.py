"""Finds a small input on which the student's code goes wrong, and records its run on that input.

It works from the verdict that the reader may see, so it knows a hidden check only if they do. It runs in
processes of its own, after the verdict, and so cannot change one.
"""

import ast
import builtins
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import cache, partial

from msgspec.structs import replace

from grader.analysis.syntax import Function
from grader.course.model import Case, DialogueStep, Exercise, Files
from grader.diagnosis import shrinking
from grader.diagnosis.attempt import Attempt, expression, literal
from grader.diagnosis.shrinking import Arguments, Call
from grader.grading import cases, expectations
from grader.grading.engine import Engine
from grader.grading.verdict import Evidence, Observation
from grader.sandbox.session import Session
from grader.sandbox.trouble import Traced, Trouble

LINES_A_TRY = 20_000
MOST_ATTEMPTS = 3
"""Of the failures that can be run again, so many are tried."""

_ENDLESS = ("cpu", "steps", "too_much_output", "memory")
_NOT_RUN_AGAIN = ("", "load", "missing", "no_file", "forbidden", "wall", "liar", "crashed", "disk", "threads")
# No code gives these, so a case that expects one fails, and tells what the code gave instead.
_NO_VALUE, _NO_OUTPUT = repr("\0"), "\0"
_CHECKS_TOLERANCE = 0.01  # a check's own is not known

Answers = dict[str, Case | None]


def gather(engine: Engine, attempt: Attempt, answers: Answers) -> Evidence | None:
    if attempt.verdict.finding and attempt.verdict.finding.kind == "unwritten":
        return None
    for _, (seen, case, earlier) in zip(range(MOST_ATTEMPTS), _repeatable(attempt), strict=False):
        try:
            if found := _gather(engine, attempt.about(seen), case, earlier, answers):
                return found
        except Trouble:
            return None
    return None


def _repeatable(attempt: Attempt) -> Iterator[tuple[Observation, Case, Sequence[Case]]]:
    """Each failure that runs code of the student's, as a case, with the cases that ran before it."""
    exercise = attempt.exercise
    own = [case for case in exercise.cases if exercise.only_part in ("", case.part)]
    for n, seen in enumerate(attempt.verdict.observations):
        if seen.status in ("passed", "skipped") or seen.cause in _NOT_RUN_AGAIN:
            continue
        case = own[n] if n < len(own) else _as_case(seen)
        # Running a whole notebook again would be slow, and its steps too many.
        if case and not (attempt.verdict.notebook and _reads_a_variable(attempt, case)):
            yield seen, case, own[:n] if n < len(own) else ()


def _reads_a_variable(attempt: Attempt, case: Case) -> bool:
    """Whether the case calls nothing of the student's, so that the work was done as the file loaded."""
    if case.call is None:
        return False
    files = (name for name in attempt.files if name.endswith(".py"))
    bodies = (node for file in files for node in attempt.program(file).nodes)
    if not any(isinstance(node, Function | ast.Lambda) for node in bodies):
        return True
    called = re.findall(r"(\w+)\s*\(", case.call)
    return all(hasattr(builtins, name) and name not in _functions(attempt) for name in called)


def _functions(attempt: Attempt) -> tuple[str, ...]:
    return tuple(
        {node.name: None for node in attempt.program().tree.body if isinstance(node, Function | ast.ClassDef)}
    )


def _as_case(seen: Observation) -> Case | None:
    """What a check did last, as far as its observation tells."""
    if seen.call is not None:
        tree = expression(seen.call)
        if tree is None or "..." in seen.call:
            return None
        is_known = seen.cause == "value" and seen.expected and seen.expected.literal
        returns = seen.expected.text if is_known and seen.expected else _NO_VALUE
        return Case(call=seen.call, returns=returns, tolerance=_CHECKS_TOLERANCE)
    if seen.files or not (seen.stdin or seen.arguments or seen.conversation or seen.cause == "output"):
        return None
    typed = [turn.typed for turn in seen.conversation if turn.typed is not None]
    steps = [DialogueStep(type=line) if line else DialogueStep(eof=True) for line in typed]
    dialogue = (*steps, DialogueStep(asks=True)) if seen.conversation else ()
    return Case(stdin=seen.stdin, args=seen.arguments, dialogue=dialogue, prints=_NO_OUTPUT)


def _gather(
    engine: Engine, attempt: Attempt, case: Case, earlier: Sequence[Case], answers: Answers
) -> Evidence | None:
    """Each recorded run has a new process, so that the student sees the same when they try it themselves."""
    runs: list[tuple[Case, Observation, Sequence[Case]]] = [(case, attempt.seen, ())]
    runs += [(case, attempt.seen, earlier)] * bool(earlier)
    if smaller := _smaller(engine, attempt, case, answers):
        runs.insert(0, (*smaller, ()))
    for asked, seen, before in runs:
        with engine.session(attempt.exercise, attempt.files, LINES_A_TRY) as session:
            for other in before:
                cases.run(session, other)
            session.context.recorded = "load" if _reads_a_variable(attempt, case) else "run"
            again = cases.run(session, asked)
        if again is None or not _is_the_same(seen, again):
            continue
        steps = session.context.steps
        sources = {file: attempt.text(file) for file in list({step.file: None for step in steps})[:20]}
        lengths = {file: text.count("\n") + 1 if text else 0 for file, text in sources.items()}
        kept = _by_statement(attempt, [step for step in steps if 0 < step.line <= lengths.get(step.file, 0)])
        found = Evidence(
            seen=replace(seen, name=attempt.seen.name),
            is_smaller=asked is not case,
            follows_others=bool(before and case.call),
            steps=kept,
            is_cut=again.cause in _ENDLESS and not again.raised,
            sources=sources,
        )
        return found if kept else None
    return None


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


def _smaller(
    engine: Engine, attempt: Attempt, case: Case, answers: Answers
) -> tuple[Case, Observation] | None:
    """A smaller call that fails in the same way, where the solution returns what the task may return."""
    exercise, seen, functions = attempt.exercise, attempt.seen, _functions(attempt)
    is_plain = case.is_plain_call and not (case.stdin or case.raises or attempt.verdict.notebook)
    is_comparable = seen.cause == "raised" or (
        seen.cause in ("value", "output") and case.returns != _NO_VALUE
    )
    call = Call.read(case.call or "", functions) if exercise.solution and is_plain and is_comparable else None
    if call is None:
        return None
    known = [*exercise.cases, *filter(None, map(_as_case, attempt.failures[:50]))]
    calls = {
        each.call.strip(): Call.read(each.call, functions) for each in known if each.call and not each.raises
    }
    own = [each.arguments for each in calls.values() if each and each.shape == call.shape]
    kinds = {_kind(each.returns) for each in (case, *exercise.cases) if each.returns not in (None, _NO_VALUE)}
    found: list[tuple[Case, Observation]] = []
    with ExitStack() as stack:
        students, solution = (
            cache(partial(_open, stack, engine, exercise, files))
            for files in (attempt.files, exercise.solution)
        )

        def fails(arguments: Arguments) -> bool:
            asked = _answered(replace(case, call=call.written(arguments), name=None), solution, answers)
            if asked is None or (kinds and asked.returns and _kind(asked.returns) not in kinds):
                return False
            again = cases.run(students(), asked)
            if again is not None and again.cause in ("cpu", "wall", "memory", "broken"):
                raise _TooSlow
            if again is None or _failure(again) != _failure(seen):
                return False
            found.append((asked, again))
            return True

        with suppress(_TooSlow):
            shrinking.shrink(call.arguments, own or [call.arguments], fails)
    return found[-1] if found else None


class _TooSlow(Exception):
    """A try has used up a limit, and the next might too."""


def _open(stack: ExitStack, engine: Engine, exercise: Exercise, files: Files) -> Session:
    return stack.enter_context(engine.session(exercise, files, LINES_A_TRY))


def _answered(case: Case, solution: Callable[[], Session], answers: Answers) -> Case | None:
    """The case, expecting what the solution gives."""
    if (call := case.call or "") not in answers:
        seen = cases.run(solution(), Case(call=call, returns=_NO_VALUE))
        if seen and seen.transient:
            raise Trouble("broken")
        is_plain = seen and seen.cause == "value" and literal(seen.actual) is not ...
        answers[call] = (
            Case(returns=seen.actual.text, prints=seen.printed) if is_plain and seen and seen.actual else None
        )
    if (answer := answers[call]) is None:
        return None
    return replace(case, returns=case.returns and answer.returns, prints=case.prints and answer.prints)


def _kind(returns: str | None) -> type:
    kind = type(expectations.expected_value(returns or "None"))
    return float if kind is int else kind


def _failure(seen: Observation) -> tuple[object, ...]:
    """What two failures must share to be taken for one fault."""
    if seen.raised:
        return seen.cause, seen.raised.type, [frame.line for frame in seen.raised.frames[-1:]]
    return seen.cause, seen.actual is not None and seen.actual.text == "None"


def _by_statement(attempt: Attempt, steps: Sequence[Traced]) -> tuple[Traced, ...]:
    """One step for a statement of several lines, and none for a definition or an import."""
    starts = {file: _statements(attempt, file) for file in {step.file for step in steps}}
    kept: list[Traced] = []
    for step in steps:
        node = starts[step.file].get(step.line)
        is_definition = isinstance(node, Function | ast.ClassDef | ast.Import | ast.ImportFrom)
        if is_definition and not (step.is_call or step.raises):
            continue
        step = replace(step, line=node.lineno) if node else step
        last = kept[-1] if kept else None
        if last and not last.is_call and (last.frame, last.line) == (step.frame, step.line):
            step = replace(
                step,
                changes={**last.changes, **step.changes},
                shown=last.shown + step.shown,
                typed=last.typed + step.typed,
            )
            kept.pop()
        kept.append(step)
    return tuple(kept)


def _statements(attempt: Attempt, file: str) -> dict[int, ast.stmt]:
    """The statement that each line is a part of. A block's own lines are those of its head."""
    found: dict[int, ast.stmt] = {}
    for node in attempt.program(file).nodes:
        if isinstance(node, ast.stmt):
            body = getattr(node, "body", None) or getattr(node, "cases", None)
            first = min([node.lineno, *(each.lineno for each in getattr(node, "decorator_list", ()))])
            last = max(node.lineno, getattr(body[0], "lineno", 0) - 1) if body else node.end_lineno or first
            found |= dict.fromkeys(range(first, last + 1), node)
    return found
