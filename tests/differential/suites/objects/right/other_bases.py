from work import *

import collections


class Bag(collections.defaultdict):
    def __init__(self):
        super().__init__(int)

    def add(self, key):
        self[key] += 1


class Colour(enum.Flag):
    RED = enum.auto()
    BLUE = enum.auto()


class Level:
    LOW = 1


@dataclasses.dataclass(frozen=True, slots=True)
class Point:
    x: int
    y: int = 0
