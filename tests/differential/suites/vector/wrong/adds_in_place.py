from work import *


def add_in_place(self, other):
    self.x += other.x
    self.y += other.y
    return self


Vector.__iadd__ = add_in_place
del Vector.__rmul__
