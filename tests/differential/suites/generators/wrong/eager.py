from work import *


def squares(numbers):
    return iter([number**2 for number in numbers])


def chunks(items, size):
    items = list(items)
    return (items[start : start + size] for start in range(0, len(items), size))
