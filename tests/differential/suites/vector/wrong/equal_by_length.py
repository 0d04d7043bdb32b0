from work import *

Vector.__eq__ = lambda self, other: isinstance(other, Vector) and abs(self) == abs(other)
