from work import *

Pair = dataclasses.make_dataclass("Pair", ["left", "right"])
Money.__hash__ = object.__hash__
Guard.__exit__ = lambda self, *error: True


def naturals():
    return itertools.count()
