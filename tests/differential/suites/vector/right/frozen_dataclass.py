import math
from dataclasses import astuple, dataclass


@dataclass(frozen=True, slots=True)
class Vector:
    x: float
    y: float

    def coordinates(self):
        return astuple(self)

    def __iter__(self):
        yield self.x
        yield self.y

    def __gt__(self, other):
        return abs(self) > abs(other)

    def __add__(self, other):
        return Vector(*(a + b for a, b in zip(self, other, strict=True)))

    def __sub__(self, other):
        return Vector(*(a - b for a, b in zip(self, other, strict=True)))

    def __mul__(self, factor):
        return factor * self

    def __rmul__(self, factor):
        return Vector(*(factor * a for a in self))

    def __abs__(self):
        return math.hypot(*self)

    def __bool__(self):
        return any(self)
