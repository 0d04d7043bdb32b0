from collections import Counter, namedtuple
from dataclasses import dataclass, field
from decimal import Decimal

Line = namedtuple("Line", "name amount")


@dataclass
class OutOfStock(LookupError):
    name: str
    short: int

    def __str__(self):
        return f"{self.short} too few of {self.name}"


@dataclass
class Stock:
    held: Counter = field(default_factory=Counter)
    prices: dict = field(default_factory=dict)

    def add(self, name, amount, price):
        self.held[name] += amount
        self.prices[name] = Decimal(str(price))

    def take(self, name, amount):
        if self.held[name] < amount:
            raise OutOfStock(name, amount - self.held[name])
        self.held -= {name: amount}

    def has(self, name):
        return name in self.held

    def counts(self):
        return +self.held

    def names(self):
        return self.held.keys()

    def value(self):
        return sum(map(self.prices.get, self.held.elements()))

    def dearest(self):
        return Line(*max(self.held.items(), key=lambda line: self.prices[line[0]]))
