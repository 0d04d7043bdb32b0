import itertools

CALLS = itertools.count(1)


def next_number(number):
    return next(CALLS)
