"""Coverage-guided fuzzing of what the grader decodes. It needs `pip install atheris`, and CI does not run it.

    python tests/sandbox/fuzz_wire.py -max_total_time=300 -timeout=10

The input picks and damages parts of real messages. Anything but a value or a `WireError` is a finding.
"""

import collections
import copy
import datetime
import enum
import fractions
import inspect
import json
import sys
from contextlib import suppress

import atheris
import numpy
import pandas

with atheris.instrument_imports(include=["grader"]):
    from grader.grading import compare, showing
    from grader.sandbox.wire.frames import Channel, Closed, WireError
    from grader.sandbox.wire.peer import Peer


class Judge(Peer):
    trusted = True

    def request(self, *_):
        raise Closed


class Own(dict):
    def __eq__(self, other):
        return True


class Fault(ValueError):
    pass


class Level(enum.IntEnum):
    LOW = 1


def nodes(tree):
    for position, child in enumerate(tree):
        yield tree, position
        if isinstance(child, list):
            yield from nodes(child)


SAMPLES = [
    [[1, (2.5, "a")], {b"k": {frozenset({1})}}, bytearray(b"a"), 10**30, range(3), ..., int, list[int]],
    [Own(a=1), Fault(1), OSError(2, "no"), Level.LOW, len, (n for n in ()), object(), inspect.signature(len)],
    [collections.deque([1], 2), collections.defaultdict(list), collections.ChainMap(), {1: 2}.keys()],
    [fractions.Fraction(1, 3), datetime.datetime(2020, 1, 1, tzinfo=datetime.UTC), collections.UserList()],
    [numpy.arange(4).reshape(2, 2), numpy.float32(1), numpy.array([None]), numpy.dtype("i4")],
    [pandas.DataFrame({"a": ["x"], "b": pandas.Categorical([1])}), pandas.Series([1]), pandas.Timestamp(0)],
]
PACKED = [Peer(Channel(bytes, len)).codec.pack(tuple(sample)) for sample in SAMPLES]
MESSAGES = [(json.dumps(message), blob) for message, blob in PACKED]
PARTS = [tree[position] for text, _ in MESSAGES for tree, position in nodes(json.loads(text))]


def decode(data):
    choices = atheris.FuzzedDataProvider(data)
    text, blob = choices.PickValueInList(MESSAGES)
    message = json.loads(text)
    for _ in range(choices.ConsumeIntInRange(1, 4)):
        tree, position = choices.PickValueInList(list(nodes(message)))
        match choices.ConsumeIntInRange(0, 2):
            case 0:
                tree[position] = copy.deepcopy(choices.PickValueInList(PARTS))
            case 1:
                tree[position] = choices.ConsumeInt(choices.ConsumeIntInRange(1, 8))
            case _:
                tree[position] = choices.ConsumeUnicode(8)
    with suppress(WireError):
        for value in Judge(Channel(bytes, len)).codec.unpack(message, blob):
            for expected in (1, [1, (2.5, "a")], {"a": 1}, {1}):
                compare.same_value(expected, value)
                showing.comparison(expected, value)
            showing.behaviour(value)


if __name__ == "__main__":
    atheris.Setup(sys.argv, decode)
    atheris.Fuzz()
