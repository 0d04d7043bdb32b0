from typing import NamedTuple


class Vector(NamedTuple):
    x: float
    y: float

    def coordinates(self):
        return self

    def __add__(self, other):
        x, y = other
        return Vector(self.x + x, self.y + y)

    def __sub__(self, other):
        return Vector(self.x - other.x, self.y - other.y)

    def __mul__(self, factor):
        return self._make(factor * a for a in self)

    def __rmul__(self, factor):
        return self * factor

    def __abs__(self):
        return abs(complex(*self))

    def __bool__(self):
        return self != (0, 0)
