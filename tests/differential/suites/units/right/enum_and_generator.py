from work import *

import enum
from collections import defaultdict


class Name(enum.StrEnum):
    TEA = "tea"
    JAM = "jam"


class Euros(float):
    def __str__(self):
        return f"€{self:.2f}"


class Stock(Stock):
    def names(self):
        yield from map(Name, self.amounts)

    def counts(self):
        return defaultdict(int, {Name(name): amount for name, amount in self.amounts.items()})

    def value(self):
        return Euros(super().value())
