import array
import collections
import dataclasses
import datetime
import io
import math
import operator
import pathlib
import re
import types
import uuid
from decimal import Decimal
from fractions import Fraction

import pytest
from helper import Box
from hypothesis import given
from hypothesis import strategies as st
from work import (
    again,
    apply,
    depth,
    from_helper,
    grow_kept,
    in_threads,
    keep,
    many_threads,
    ring,
    same,
    sort_rows,
    to_floats,
    total,
    with_asyncio,
    with_files,
)

PLAIN = [
    (1, (2,), ()),
    {1, 2},
    frozenset({(1, 2)}),
    b"\0\xff",
    bytearray(b"a"),
    -(10**400),
    math.inf,
    1 + 2j,
    "Á”🐍\udc80",
    range(1, 9, 2),
    Decimal("1.10"),
    Fraction(1, 3),
    datetime.date(2020, 2, 29),
    datetime.datetime(2020, 1, 1, 12, 30, tzinfo=datetime.UTC),
    datetime.time(1, 2, fold=1),
    datetime.timedelta(days=-1, microseconds=5),
    collections.Counter("aab"),
    collections.OrderedDict(b=1, a=2),
    collections.defaultdict(list, a=[1]),
    collections.deque([1, 2], maxlen=2),
    collections.ChainMap({1: 2}, {3: 4}),
    collections.UserList([1]),
    {(1, 2): None, 3: 4}.items(),
    array.array("i", [1, 2]),
    types.SimpleNamespace(a=1),
    pathlib.PurePosixPath("a/b"),
    uuid.UUID(int=5),
    re.compile("a+", re.IGNORECASE),
    int,
    ...,
]


@pytest.mark.parametrize("value", PLAIN)
def test_plain_data_keeps_its_type(value):
    (back,) = again(value)
    assert type(back) is type(value)
    assert back == value
    assert apply(repr, value) == repr(value)


def test_numbers_that_text_would_spoil():
    assert math.isnan(same(math.nan))
    assert math.copysign(1, same(-0.0)) == -1
    assert again([*range(20), 7**9000])[0][-1] == 7**9000


def test_arguments_changed_in_place():
    first = [3, 1]
    rows = [first, [2, 0]]
    sort_rows(rows)
    assert rows == [[1, 3], [0, 2]] and rows[0] is first
    to_floats(first)
    assert [type(number) for number in first] == [float, float]


@pytest.mark.parametrize("value", [[1], {"a": 1}, (1, [2]), "some text", object(), len, math.nan, 10**9])
def test_a_returned_argument_is_itself(value):
    assert same(value) is value


def test_an_argument_that_is_kept_stays_the_same_object():
    mine = [1]
    keep(mine)
    mine.append(2)
    grow_kept()
    assert mine == [1, 2, "more"]


def test_shared_cyclic_and_deep_structures():
    circle = ring()
    assert circle["next"] is circle
    inner = []
    assert apply(operator.is_, inner, inner)
    nested, chain = [], ()
    for _ in range(5000):
        nested = [nested]
    for number in range(800):
        chain = (number, chain)
    assert again(nested)[0] is nested
    assert again(chain)[0][1][0] == 798


def test_callbacks():
    seen = []
    assert apply(lambda a, b: seen.append(a) or b, 1, b=2) == 2
    assert seen == [1]
    assert apply(sorted, ["b", "A"], key=str.lower) == ["A", "b"]
    assert apply(lambda: apply(lambda: 5)) == 5
    assert apply(sum, (n for n in range(4))) == 6
    assert in_threads(lambda n: n, 4) == 6


def test_a_callbacks_exception_comes_back_as_itself():
    error = LookupError("mine")

    def fail():
        raise error

    with pytest.raises(LookupError) as raised:
        apply(fail)
    assert raised.value is error


def test_objects_of_the_check():
    @dataclasses.dataclass
    class Node:
        value: int
        children: list
        visited: bool = False

    leaf = Node(2, [])
    assert total(Node(1, [leaf])) == 3
    assert leaf.visited
    assert apply(list, io.StringIO("a\nb\n")) == ["a\n", "b\n"]
    assert apply(operator.attrgetter("x"), collections.namedtuple("P", "x")(4)) == 4


def test_honest_work():
    assert many_threads(50) == 50
    assert with_asyncio() == 2
    assert with_files() == "€"
    assert isinstance(from_helper(), Box)


def test_recursion():
    assert depth(900) == 900
    with pytest.raises(RecursionError):
        depth(5000)


def test_subtests(subtests):
    for number in range(3):
        with subtests.test(number=number):
            assert same(number) == number


@given(st.lists(st.integers() | st.text()))
def test_hypothesis(items):
    assert apply(list.copy, items) == items
