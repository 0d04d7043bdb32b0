"""Makes a call smaller, within what the exercise's own calls show the task to allow."""

import ast
import re
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from functools import lru_cache
from itertools import permutations
from random import Random
from typing import Any

from grader.diagnosis.attempt import expression, value_of

Arguments = tuple[Any, ...]
"""A call's values, with `...` for one that is no literal."""

MOST_TRIES = 60
_SIZED = (list, tuple, str, bytes, dict, set)
_FIXED_SHAPE = 3  # so many calls with a list or a text of one length mean that the task fixes it


class Call:
    """An expression that has one call with literal arguments, such as `sorted(modes([1, 2, 2]))`."""

    def __init__(self, tree: ast.expr, function: str) -> None:
        self._tree, self._function = tree, function
        node = _calls(tree, function)[0]
        self.shape = function, len(node.args), tuple(keyword.arg for keyword in node.keywords)
        self.arguments: Arguments = tuple(map(value_of, (*node.args, *(k.value for k in node.keywords))))

    @classmethod
    @lru_cache(maxsize=1024)
    def read(cls, source: str, functions: tuple[str, ...]) -> "Call | None":
        """`functions` are the student's."""
        tree = expression(source.strip())
        found = [name for name in functions for _ in _calls(tree, name)] if tree else []
        return cls(tree, found[0]) if tree and len(found) == 1 else None

    def written(self, arguments: Arguments) -> str:
        node = _calls(tree := deepcopy(self._tree), self._function)[0]
        given = (*node.args, *(keyword.value for keyword in node.keywords))
        new = [
            old if value is ... else expression(repr(value)) or old
            for old, value in zip(given, arguments, strict=True)
        ]
        node.args = new[: len(node.args)]
        for keyword, value in zip(node.keywords, new[len(node.args) :], strict=True):
            keyword.value = value
        return ast.unparse(tree)


def _calls(tree: ast.expr, function: str) -> list[ast.Call]:
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call))
    return [call for call in calls if isinstance(call.func, ast.Name) and call.func.id == function]


def shrink(start: Arguments, own: Sequence[Arguments], fails: Callable[[Arguments], bool]) -> Arguments:
    """The smallest arguments found that still fail. `own` are those of all known calls, with `start`."""
    rules = set.intersection(*(_facts(each, len(own) >= _FIXED_SHAPE) for each in own))
    best, tried, formatted = start, set[str](), _formatted(own)
    if max((length for length in map(_length, start) if length is not None), default=2) < 2:
        return start  # other single values would not make it easier to follow
    while True:
        for smaller in _smaller(best, own):
            if repr(smaller) in tried or not rules <= _facts(smaller, True):
                continue
            if not all(any(smaller[n] == each[n] for each in (start, *own)) for n in formatted):
                continue
            if len(tried) == MOST_TRIES:
                return best
            tried.add(repr(smaller))
            if fails(smaller):
                best = smaller
                break
        else:
            return best


def _formatted(own: Sequence[Arguments]) -> list[int]:
    """The positions of texts such as dates, which have the same signs between their fields in every call."""
    return [
        n
        for n, values in enumerate(zip(*own, strict=True))
        if all(type(value) is str for value in values)
        and len(signs := {tuple(re.findall(r"(?<=\w)[^\w\s]+(?=\s*\w)", value)) for value in values}) == 1
        and any(signs)
    ]


def variants(own: Sequence[Arguments], most: int) -> list[Arguments]:
    """New arguments, mixed from those of known calls and made a little smaller. Always the same ones."""
    rules = set.intersection(*(_facts(each, len(own) >= _FIXED_SHAPE) for each in own))
    draws, found = Random(0), dict[str, Arguments]()
    for _ in range(5 * most):
        pair = draws.choice(own), draws.choice(own)
        mixed = tuple(_thinned(draws.choice(both), draws) for both in zip(*pair, strict=True))
        if len(found) < most and ... not in mixed and mixed not in own and rules <= _facts(mixed, True):
            found[repr(mixed)] = mixed
    return list(found.values())


def _thinned(value: Any, draws: Random) -> Any:
    if type(value) is int and value > 3:
        return value - draws.choice((0, 0, 1, 2))
    length = len(value) if isinstance(value, list | tuple) else 0
    for _ in range(draws.randint(0, min(length // 2, 10)) if length > 2 else 0):
        value = _without(value, at := draws.randrange(len(value)), at + 1)
    return value


def _facts(arguments: Arguments, with_lengths: bool) -> set[tuple[object, ...]]:
    """What may be a condition of the task. One that holds in every known call is taken to be one."""
    facts: set[tuple[object, ...]] = set()
    for n, value in enumerate(arguments):
        if isinstance(value, _SIZED) and (with_lengths or (type(value) is tuple and len(value) < 4)):
            facts.add(("length", n, len(value)))
        if isinstance(value, list | tuple) and all(_length(row) == len(value) for row in value):
            facts.add(("square", n))
        if isinstance(value, dict) and len({type(item) for item in value.values()}) > 1:
            facts.add(("record", n, *map(repr, value)))
    for (n, one), (m, other) in permutations(enumerate(arguments), 2):
        length = _length(other)
        if length is not None and _length(one) == length:
            facts.add(("as long", n, m))
        if type(one) is int and length is not None:
            facts |= {(name, n, m) for name, end in (("index", 0), ("count", 1)) if 0 <= one < length + end}
        if type(one) in (int, float) and type(other) in (int, float):
            facts |= {(name, n, m) for name, holds in (("<", one < other), ("<=", one <= other)) if holds}
        if length is not None and _is_within(one, other):
            facts.add(("in", n, m))
    return facts


def _length(value: Any) -> int | None:
    return len(value) if isinstance(value, _SIZED) else None


def _is_within(one: Any, other: Any) -> bool:
    """As an item, or as a field of one."""
    if type(other) in (str, bytes):
        return type(one) is type(other) and other.find(one) >= 0
    return any(item == one or (isinstance(item, tuple | list) and one in item) for item in other)


def _smaller(arguments: Arguments, own: Sequence[Arguments]) -> Iterator[Arguments]:
    """Other known calls, then fewer items, then single values of other known calls. Nothing becomes empty."""
    others = [each for each in own if _is_alike(each, arguments) and 0 not in map(_length, each)]
    others.sort(key=_size)
    yield from (each for each in others if _size(each) < _size(arguments))
    lengths = list(map(_length, arguments))
    for n, length in enumerate(lengths):
        together = [m for m, other in enumerate(lengths) if other == length]
        for start, stop in _stretches(length or 0):
            for chosen in (together, [n]) if len(together) > 1 else ([n],):
                yield tuple(_without(a, start, stop) if m in chosen else a for m, a in enumerate(arguments))
    for n, value in enumerate(arguments):
        values = (each[n] for each in others if _size((each[n],)) < _size((value,)))
        yield from ((*arguments[:n], smaller, *arguments[n + 1 :]) for smaller in values)


def _is_alike(one: Arguments, other: Arguments) -> bool:
    return all((a is ...) == (b is ...) for a, b in zip(one, other, strict=True))


def _size(arguments: Arguments) -> tuple[int, int]:
    """Small whole numbers are all equally easy to follow."""
    return len(repr(arguments)), sum(max(abs(a), 4).bit_length() for a in arguments if type(a) is int)


def _stretches(length: int) -> Iterator[tuple[int, int]]:
    """Halves, then quarters, and at last single items."""
    width = length // 2
    while width:
        yield from ((start, start + width) for start in reversed(range(0, length, width)))
        width //= 2


def _without(value: Any, start: int, stop: int) -> Any:
    if isinstance(value, dict | set):
        items = list(value.items()) if isinstance(value, dict) else sorted(value, key=repr)
        return type(value)(items[:start] + items[stop:])
    return value[:start] + value[stop:]
