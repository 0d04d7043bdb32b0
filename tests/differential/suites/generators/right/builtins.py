from work import *

import functools
import itertools


def evens(limit):
    return range(0, limit, 2)


squares = functools.partial(map, functools.partial(pow, exp=2))


def flatten(items):
    return itertools.chain.from_iterable(flatten(x) if isinstance(x, list) else (x,) for x in items)
