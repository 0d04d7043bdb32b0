"""Near misses: a returned value that is wrong in one nameable way."""

import ast
import math
from collections import Counter
from collections.abc import Callable, Collection
from typing import Any, TypeGuard

from grader.analysis.changes.source import is_call
from grader.diagnosis import texts
from grader.diagnosis.attempt import Attempt, arguments, expression, literal, own_nodes, value_of
from grader.grading.compare import same_value
from grader.grading.verdict import Finding

_CONTAINERS = (list, tuple, set)
_LAZY = frozenset(
    {"generator", "map", "filter", "zip", "range", "reversed", "list_reverseiterator", "enumerate"}
    | {"dict_keys", "dict_values", "dict_items", "odict_keys"}
)
_TOO_BIG = 1e100


def _number(value: object) -> TypeGuard[float]:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < _TOO_BIG


def _return_line(attempt: Attempt) -> int | None:
    function = attempt.function
    lines = [node.lineno for node in own_nodes(function) if isinstance(node, ast.Return)] if function else []
    return lines[0] if len(lines) == 1 else None


def _using(attempt: Attempt, *names: str) -> int | None:
    """The first line that calls one of these builtins."""
    return min(
        (n.lineno for n in attempt.reached() if isinstance(n, ast.Call) and is_call(n, *names)), default=None
    )


def form(attempt: Attempt) -> Finding | None:
    """The right value in the wrong form."""
    seen = attempt.seen
    if not seen.expected or not seen.actual:
        return None
    wanted, got = literal(seen.expected), literal(seen.actual)
    types = {"wanted": seen.expected.type, "got": seen.actual.type}

    def miss(problem: str, line: int | None = None, **facts: Any) -> Finding:
        return attempt.finding("near_miss", problem, line or _return_line(attempt), **types, **facts)

    if seen.actual.type in ("function", "method", "builtin_function_or_method"):
        return miss("function") if seen.expected.literal else None
    if seen.actual.type in _LAZY and seen.expected.type in ("list", "tuple"):
        return miss("lazy")
    if wanted is ... or got is ...:
        return None
    if isinstance(got, str) and isinstance(wanted, str):
        found = texts.compare(wanted, got)
        return miss("text", how=found[0], **found[1]) if found else None
    if isinstance(got, str) and (same_value(wanted, value_of(expression(got.strip()))) or got == str(wanted)):
        return miss("as_text")
    if isinstance(wanted, str) and wanted == str(got):
        return miss("not_text")
    if isinstance(got, _CONTAINERS) and len(got) == 1 and same_value(wanted, next(iter(got))):
        # One item and the wrong container is the likelier reading of `(3,)` for `[3]`.
        return miss("wrapped")
    if isinstance(got, _CONTAINERS) and isinstance(wanted, _CONTAINERS) and wanted:
        unordered = isinstance(got, set) or isinstance(wanted, set)
        if type(got) is not type(wanted) and (
            _same_items(wanted, got) if unordered else same_value([*wanted], [*got])
        ):
            return miss("container")
        if not unordered and len(got) == len(wanted):
            pairs = list(zip(wanted, got, strict=True))
            if all(isinstance(b, str) and not isinstance(a, str) and str(a) == b for a, b in pairs):
                return miss("items_as_text")
            if all(
                isinstance(a, list | tuple) and isinstance(b, list | tuple) and [*a] == [*b] for a, b in pairs
            ):
                types = {"wanted": type(pairs[0][0]).__name__, "got": type(pairs[0][1]).__name__}
                return miss("inner_container") if types["wanted"] != types["got"] else None
            if _same_items(wanted, got) and (line := _using(attempt, "set")):
                return attempt.finding("near_miss", "set_order", line)
            if _throughout(attempt, lambda a, b: isinstance(b, list | tuple) and same_value(a, b[::-1])):
                return attempt.finding("near_miss", "reversed", pair=len(got) == 2 and isinstance(got, tuple))
    return _rounding(attempt, wanted, got)


def _same_items(wanted: Collection[Any], got: Collection[Any]) -> bool:
    return Counter(map(repr, wanted)) == Counter(map(repr, got))


def _pairs(attempt: Attempt) -> list[tuple[Any, Any]]:
    """What was wanted and what came back, for each of the function's wrong values."""
    pairs = [(literal(seen.expected), literal(seen.actual)) for seen in attempt.siblings[:20] if seen.actual]
    return [(wanted, got) for wanted, got in pairs if wanted is not ... and got is not ...]


def _throughout(attempt: Attempt, test: Callable[[Any, Any], bool], at_least: int = 1) -> bool:
    """One example fits many stories, so a pattern counts only if every wrong value shows it."""
    pairs = _pairs(attempt)
    return len({repr(pair) for pair in pairs}) >= at_least and all(test(wanted, got) for wanted, got in pairs)


def _rounding(attempt: Attempt, wanted: Any, got: Any) -> Finding | None:
    if isinstance(wanted, list | tuple) and isinstance(got, list | tuple) and len(wanted) == len(got):
        wanted, got = next(
            ((a, b) for a, b in zip(wanted, got, strict=True) if not same_value(a, b)), (None, None)
        )
    if not (isinstance(wanted, float) and _number(wanted) and _number(got)):
        return None
    rounds = _using(attempt, "round")
    if got == math.floor(wanted) or got == math.trunc(wanted):
        operations = (node for node in attempt.reached() if isinstance(node, ast.BinOp | ast.AugAssign))
        floors = (node.lineno for node in operations if isinstance(node.op, ast.FloorDiv))
        if line := next(floors, None) or _using(attempt, "int"):
            return attempt.finding("near_miss", "fraction", line)
    for places in range(10):
        if got == round(wanted, places) and (rounds or (places and got)):
            return attempt.finding("near_miss", "rounded", rounds, places=places)
        if places and wanted == round(got, places) and wanted and abs(got - wanted) < 0.01 * abs(wanted):
            return attempt.finding("near_miss", "not_rounded", _return_line(attempt))
    if rounds and math.isclose(wanted, got, rel_tol=0.05):
        return attempt.finding("near_miss", "rounded_early", rounds)
    return None


def pattern(attempt: Attempt) -> Finding | None:
    """Every wrong value is wrong in the same way."""
    pairs = _pairs(attempt)
    if not pairs or not attempt.seen.actual or literal(attempt.seen.actual) is ...:
        return None
    wanted, got = pairs[0]
    if all(_number(a) and _number(b) for a, b in pairs):
        if _throughout(attempt, lambda a, b: same_value(-a, b), 2):
            return attempt.finding("near_miss", "sign")
        if abs(got - wanted) == 1 and _throughout(attempt, lambda a, b: b - a == got - wanted, 2):
            return attempt.finding("near_miss", "off_by_one", high=got > wanted)
        if wanted and got and _throughout(attempt, lambda a, b: math.isclose(b, a * got / wanted), 2):
            factor = max(abs(got / wanted), abs(wanted / got))
            if math.isclose(factor, round(factor)) and len({a for a, _ in pairs}) > 1:
                return attempt.finding(
                    "near_miss", "factor", factor=round(factor), high=abs(got) > abs(wanted)
                )
    if not attempt.some_pass and _throughout(attempt, lambda a, b: isinstance(a, bool) and b is (not a), 2):
        return attempt.finding("near_miss", "opposite")
    failing = [seen for seen in attempt.siblings[:20] if seen.actual]
    unchanged = len(failing) > 1 and all(literal(seen.actual) in arguments(seen) for seen in failing)
    if unchanged and got and isinstance(got, list | tuple | str):
        return attempt.finding("symptom", "unchanged")
    if len({repr(a) for a, _ in pairs}) > 2 and len({repr(b) for _, b in pairs}) == 1:
        return attempt.finding("symptom", "constant", value=attempt.seen.actual.text[:60])
    return None


def symptom(attempt: Attempt) -> Finding | None:
    """How the value differs, where no cause can be named."""
    seen = attempt.seen
    wanted, got = literal(seen.expected), literal(seen.actual)
    if wanted is ... or got is ...:
        return None
    if type(wanted) is not type(got) and not (_number(wanted) and _number(got)):
        types = {"wanted": type(wanted).__name__, "got": type(got).__name__}
        return attempt.finding("symptom", "type", _return_line(attempt), **types)
    if not isinstance(wanted, list | tuple):
        return None
    have, want = Counter(map(repr, got)), Counter(map(repr, wanted))
    if have == want:
        return attempt.finding("symptom", "order")
    lacking, extra = list(want - have), list(have - want)
    if not lacking:
        return attempt.finding("symptom", "extra", item=extra[0][:60], repeated=extra[0] in want)
    if got and not extra:
        return attempt.finding("symptom", "lacking", item=lacking[0][:60], count=(want - have).total())
    return None


def not_raised(attempt: Attempt) -> Finding | None:
    seen = attempt.seen
    if seen.actual and seen.actual.type in (seen.expected_error, "type"):
        return attempt.finding("near_miss", "returned_error", error=seen.expected_error)
    if seen.printed.strip() or (seen.actual and seen.actual.type == "str"):
        raises = any(isinstance(node, ast.Raise) for node in attempt.reached())
        if attempt.function and not raises:
            return attempt.finding("near_miss", "never_raises", error=seen.expected_error)
    return None
