from work import *

Vector.__eq__ = lambda self, other: self.x == other.x and self.y == other.y
Vector.__hash__ = None
