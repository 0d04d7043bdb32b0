import functools


@functools.cache
def next_number(number):
    return next_number(number - 1) + 1 if number else 1
