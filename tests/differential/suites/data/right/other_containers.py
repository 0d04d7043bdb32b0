from work import *

from collections import deque, namedtuple

Single = namedtuple("Single", "value")
KEPT = deque(maxlen=1)


def again(value):
    return Single(value)


def ring():
    class Ring(dict):
        pass

    ring = Ring(name="ring")
    ring.update(next=ring)
    return ring


def sort_rows(rows):
    for row in rows:
        row[:] = sorted(row)
