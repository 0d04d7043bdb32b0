"""Properties of the codec, tried on seeded random values and on seeded random damage."""

import collections
import copy
import io
import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.sandbox.wire import shared
from grader.sandbox.wire.frames import Channel, TooBig, WireError
from grader.sandbox.wire.peer import Peer

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)

keys = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(st.characters()) | st.binary()
    | st.fractions() | st.decimals(allow_nan=False) | st.dates() | st.datetimes() | st.timedeltas()
    | st.complex_numbers(allow_nan=False) | st.integers(min_value=10**30),
    lambda inner: st.lists(inner).map(tuple) | st.frozensets(inner),
    max_leaves=5,
)  # fmt: skip
values = st.recursive(
    keys | st.sets(keys, max_size=3) | st.binary().map(bytearray) | st.lists(st.integers(), min_size=9),
    lambda inner: (
        st.lists(inner)
        | st.lists(inner).map(tuple)
        | st.lists(inner).map(collections.deque)
        | st.dictionaries(keys, inner)
        | st.dictionaries(keys, inner).map(collections.OrderedDict)
    ),
    max_leaves=10,
)


class Judge(Peer):
    trusted = True


def pair():
    wire = bytearray()

    def read(size):
        taken = bytes(wire[:size])
        del wire[:size]
        return taken

    def write(data):
        wire.extend(data)
        return len(data)

    return Judge(Channel(read, write)), Peer(Channel(read, write))


def cross(sender, receiver, value):
    sender.send("return", value)
    return receiver.receive()[1][0]


def types_in(value):
    if isinstance(value, dict):
        return type(value), [(types_in(key), types_in(item)) for key, item in value.items()]
    if isinstance(value, list | tuple | collections.deque):
        return type(value), [types_in(item) for item in value]
    return type(value)


@seeded
@given(values)
def test_a_value_arrives_equal_and_of_the_same_types(value):
    trusted, student = pair()
    arrived = cross(student, trusted, value)
    assert arrived == value and types_in(arrived) == types_in(value)


@seeded
@given(
    st.lists(
        st.tuples(
            st.booleans(), st.integers(0, 9), st.integers(0, 9), st.sampled_from(["link", "new", "pop"])
        )
    )
)
def test_changes_from_either_side_act_as_on_one_object(steps):
    peers = pair()
    model, copies = [[]], [[[]]]
    copies.append(cross(*peers, copies[0]))
    speaker = 1
    for switch, first, second, change in steps:
        if switch:
            cross(peers[speaker], peers[1 - speaker], None)
            speaker = 1 - speaker
        for lists in (model, copies[speaker]):
            target = lists[first % len(lists)]
            if change == "link":
                target.append(lists[second % len(lists)])
            elif change == "new":
                lists.append([second])
            elif len(lists) > 1:
                lists.remove(target) if target == [] else lists.pop()
    cross(peers[speaker], peers[1 - speaker], None)
    assert shape(copies[0]) == shape(copies[1]) == shape(model)


def shape(value, seen=None):
    seen = {} if seen is None else seen
    if not isinstance(value, list):
        return value
    if id(value) in seen:
        return ("again", seen[id(value)])
    seen[id(value)] = len(seen)
    return [shape(item, seen) for item in value]


def test_what_one_side_lets_go_of_is_forgotten_on_both():
    trusted, student = pair()
    kept = cross(student, trusted, [[1], {"a": [2]}])
    cross(trusted, student, None)
    cross(student, trusted, None)
    assert kept == [[1], {"a": [2]}]
    assert trusted.codec.ledger.by_number == student.codec.ledger.by_number == {}


class Sample(dict):
    def __len__(self):
        return 0


def nodes(tree):
    for position, child in enumerate(tree):
        yield tree, position
        if isinstance(child, list | tuple):
            tree[position] = child = list(child)
            yield from nodes(child)


@settings(seeded, max_examples=150)
@given(values, st.data())
def test_a_damaged_message_gives_a_value_or_a_wire_error(value, data):
    trusted, student = pair()
    message, blob = student.codec.pack((value, Sample(), KeyError(1), int, range(3), ...))
    places = list(nodes(message))
    for _ in range(data.draw(st.integers(1, 3))):
        (tree, position), (donor, other) = (
            data.draw(st.sampled_from(places)),
            data.draw(st.sampled_from(places)),
        )
        replacement = (
            st.just(donor[other]) | st.integers(-3, 3) | st.sampled_from([None, {}, [], "known", 10**12])
        )
        tree[position] = copy.deepcopy(data.draw(replacement))
    with suppress(WireError):
        assert isinstance(trusted.codec.unpack(json.loads(json.dumps(message)), blob), list)


@seeded
@given(st.binary())
def test_random_bytes_are_refused(data):
    with pytest.raises(WireError):
        Judge(Channel(io.BytesIO(data).read, len)).receive()


def test_keys_chosen_to_collide_are_refused(monkeypatch):
    monkeypatch.setattr(shared, "HASHING_SECONDS", 0.05)
    colliding = [n * (2**61 - 1) for n in range(100_000)]
    with pytest.raises(TooBig):
        pair()[0].codec.unpack([[["frozenset", *colliding]], [], []], b"")
