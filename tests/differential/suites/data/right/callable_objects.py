from work import *

import functools


class Identity:
    def __call__(self, value):
        return value


class Wrapped(list):
    pass


same = Identity()
from_helper = functools.partial(helper.Box, content=2)


def again(value):
    return Wrapped([value])


def apply(function, /, *args, **kwargs):
    return functools.partial(function, *args, **kwargs)()


def total(node):
    pending, found = [node], 0
    for each in pending:
        each.visited = True
        pending += each.children
        found += each.value
    return found
