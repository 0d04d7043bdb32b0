from collections import deque
from collections.abc import Generator
from fractions import Fraction
from itertools import islice


def chunks(items, size):
    if size <= 0:
        raise ValueError(f"bad size: {size}")
    source = iter(items)
    return iter(lambda: tuple(islice(source, size)), ())


def evens(limit):
    yield from range(0, limit, 2)


class squares:
    def __init__(self, numbers):
        self.numbers = iter(numbers)

    def __iter__(self):
        return self

    def __next__(self):
        return next(self.numbers) ** 2


def flatten(items):
    flat = deque()
    for item in items:
        flat.extend(flatten(item) if type(item) is list else [item])
    return flat


class averager(Generator):
    def __init__(self):
        self.seen, self.is_open = [], True

    def send(self, number):
        if not self.is_open:
            raise StopIteration
        if number is not None:
            self.seen.append(number)
            return Fraction(sum(self.seen), len(self.seen))

    def throw(self, error, *_):
        self.is_open = False
        raise error
