"""The teacher's known mistakes, recognised by what a submission does and not by how it is written."""

import ast
import re
from collections.abc import Callable, Sequence

from grader.analysis import syntax
from grader.analysis.mistaken import apply
from grader.analysis.syntax import Program
from grader.course.decoding import text_of
from grader.course.model import Mistake
from grader.diagnosis.attempt import Attempt, function_called, literal
from grader.errors import GradeError
from grader.grading.compare import same_value
from grader.grading.verdict import Finding, Observation

_PRINTED = 20_000  # characters; longer outputs are compared by their digests alone
_FLOAT = re.compile(r"\b\d{1,15}\.\d{12,}")
_SHAPED = (ast.Return, ast.Assign, ast.AugAssign, ast.Expr, ast.If, ast.For, ast.While, ast.Raise)


Behaviour = Sequence[Observation]
Run = Callable[[Mistake, bool], Behaviour]
"""What the cases, and if asked the hidden checks too, show of the solution with a mistake in it."""


def recognise(attempt: Attempt, run: Run) -> Finding | None:
    exercise, best = attempt.exercise, None
    for mistake in exercise.mistakes:
        if not (alike := _accounted_for(attempt, mistake, run)):
            continue
        line, same_shape = _place(attempt, mistake)
        whole = len(alike) == len(attempt.failures)
        # That the same checks fail is no sign by itself, so it takes a line that is built alike.
        told = [seen for seen in alike if seen.cause]
        if not ((told and _telling(attempt, told, whole)) or (same_shape and (whole or not told))):
            continue
        # Two mistakes may act alike, as `=` for `+=` and a loop that is cut short do.
        rank = len(alike), same_shape
        if best is None or rank > best[0]:
            best = rank, Finding(kind="mistake", file=exercise.main, line=line, facts={"say": mistake.say})
        if whole and same_shape:
            break
    return best[1] if best else None


def _accounted_for(attempt: Attempt, mistake: Mistake, run: Run) -> list[Observation]:
    exercise, ours = attempt.exercise, attempt.verdict.observations
    if mistake.behaviour:
        digests = dict(enumerate(mistake.behaviour))
        theirs: Behaviour = [
            Observation(behaviour=digests.get(n, "")) for n in attempt.verdict.positions or digests
        ]
    else:
        # The cases are cheaper than the hidden checks, and rule out most mistakes.
        if exercise.cases and exercise.checks and not _unrefuted(ours, run(mistake, False)):
            return []
        theirs = run(mistake, True)
    return _unrefuted(ours, theirs) if len(ours) == len(theirs) else []


def _unrefuted(ours: Behaviour, theirs: Behaviour) -> list[Observation]:
    """The failures that the mistake may account for. It must account for all of a function's, or none."""
    unlike = set()
    failures = []
    for one, other in zip(ours, theirs, strict=False):
        if one.status == "passed":
            if other.status != "passed" and other.behaviour != one.behaviour:
                return []
        elif one.status != "skipped":
            # A check whose facts are withheld calls what it called in the teacher's program.
            failures.append((one, called := (one.part, function_called(one if one.cause else other))))
            if not _same(one, other):
                unlike.add(called)
    return [seen for seen, called in failures if called not in unlike]


def _same(one: Observation, other: Observation) -> bool:
    if other.status == "passed" or not one.cause:
        return other.status != "passed"
    if one.actual and other.actual and one.actual.text == other.actual.text == "None":
        return _print_alike(one, other)  # what is printed is then the only result
    if one.status == other.status == "timeout" or (one.behaviour and one.behaviour == other.behaviour):
        return True
    if one.cause == other.cause == "output":
        return _print_alike(one, other)
    if one.raised and other.raised:
        return (one.raised.type, one.raised.message) == (other.raised.type, other.raised.message)
    if one.actual and other.actual and one.call == other.call and one.actual.literal and other.actual.literal:
        # A stray print() changes the digest, and so does adding floats up in another order.
        returned = literal(one.actual)
        return returned is not None and same_value(literal(other.actual), returned)
    return False


def _print_alike(one: Observation, other: Observation) -> bool:
    """The same words, and the same numbers but for the last of a float's many digits."""
    if max(len(one.printed), len(other.printed)) > _PRINTED:
        return False
    ours, theirs = (_FLOAT.sub(lambda n: repr(round(float(n[0]), 9)), seen.printed) for seen in (one, other))
    return ours.split() == theirs.split()


def _telling(attempt: Attempt, alike: list[Observation], whole: bool) -> bool:
    """Whether acting alike is more than chance. All sorts of programs crash, hang or return nothing."""
    results = {
        seen.behaviour: (seen.actual.text if seen.actual and seen.actual.text != "None" else seen.printed)
        for seen in alike
        if seen.status == "failed"
    }
    distinct = {text for text in results.values() if text.strip()}
    distinct |= {seen.behaviour for seen in alike if seen.plots or seen.compared}
    if not whole:
        return len(distinct) > 1 or any(len(text) > len("False") for text in distinct)
    some_pass = len(attempt.failures) < len(attempt.verdict.counted)
    # A check that only read a variable leaves nothing by which two wrong values could be told apart.
    return bool(distinct) or (
        some_pass and all(seen.status == "error" or (seen.status == "failed" and seen.call) for seen in alike)
    )


def _place(attempt: Attempt, mistake: Mistake) -> tuple[int | None, bool]:
    """The student's counterpart of the mistaken line, and whether it is built in the same way."""
    exercise = attempt.exercise
    try:
        edited = apply(exercise, mistake).get(exercise.main, b"")
    except GradeError:
        return None, False
    student = attempt.program(exercise.main)
    right, wrong = (syntax.parse(source) for source in (exercise.solution.get(exercise.main, b""), edited))
    if not (right and wrong):
        return None, False
    identical = text_of(edited).split() == attempt.text(exercise.main).split()
    before, after, own = _shapes(Program(right)), _shapes(Program(wrong)), _shapes(student)
    changed = [shape for shape in after if shape not in before]
    for shape in changed:
        if shape in own:
            return own[shape][0] if len(own[shape]) == 1 else None, True
    if len(changed) == 1 and changed[0][1] in ("Return", "AugAssign"):
        function, kind, _ = changed[0]
        lines = [line for shape, found in own.items() if shape[:2] == (function, kind) for line in found]
        ours, theirs = ([shape[1] for shape in shapes if shape[0] == function] for shapes in (own, after))
        # Lines correspond only where both versions of the function have the same kinds of statement.
        if len(lines) == theirs.count(kind) == 1 and set(ours) == set(theirs):
            return lines[0], identical
    return None, identical


Shape = tuple[str, str, str]


def _shapes(program: Program) -> dict[Shape, list[int]]:
    """The lines of each statement, by its function, its kind and its build, whatever its variables' names."""
    shapes: dict[Shape, list[int]] = {}
    for node in program.nodes:
        if isinstance(node, _SHAPED):
            function = program.function(node)
            heads = [part for part in ast.iter_child_nodes(node) if not isinstance(part, ast.stmt)]
            loops = sum(isinstance(outer, syntax.Loop) for outer in program.around(node))
            build = " ".join(_label(program, part) for head in heads for part in ast.walk(head))
            shape = function.name if function else "", type(node).__name__, f"{loops} {build}"
            shapes.setdefault(shape, []).append(node.lineno)
    return shapes


def _label(program: Program, node: ast.AST) -> str:
    match node:
        case ast.Constant(value=bool() | float() | None) | ast.Constant(value=0 | 1 | 2):
            return repr(node.value)
        case ast.Attribute(attr=name) | ast.Name(id=name) if program.called(node):
            return name
    return type(node).__name__
