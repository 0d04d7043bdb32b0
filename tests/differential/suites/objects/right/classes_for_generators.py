from work import *

import collections


class Pair(typing.NamedTuple):
    left: int
    right: int


class Bag(collections.Counter):
    def add(self, key):
        self.update([key])


class ignoring(contextlib.AbstractContextManager):
    def __init__(self, kind, log):
        self.kind, self.log = kind, log

    def __enter__(self):
        self.log += ["in"]
        return "resource"

    def __exit__(self, kind, error, traceback):
        if isinstance(error, self.kind):
            self.log += ["ignored"]
            return True


class twice:
    def __init__(self, function):
        functools.update_wrapper(self, function)

    def __call__(self, value):
        return self.__wrapped__(self.__wrapped__(value))
