class Vector(complex):
    x = property(lambda self: round(self.real))
    y = property(lambda self: round(self.imag))

    def coordinates(self):
        return tuple(self)

    def __iter__(self):
        return iter([self.x, self.y])

    def __lt__(self, other):
        return abs(self) < abs(other)

    def __add__(self, other):
        if type(other) is not Vector:
            raise TypeError("only vectors can be added")
        return Vector(self.x + other.x, self.y + other.y)

    def __sub__(self, other):
        return Vector(self.x - other.x, self.y - other.y)

    def __mul__(self, factor):
        return Vector(self.x * factor, self.y * factor)

    __rmul__ = __mul__

    def __repr__(self):
        return f"Vector(x={self.x}, y={self.y})"
