from work import *


class Settings(dict):
    __getattr__ = dict.__getitem__


class Cents(int):
    def __repr__(self):
        return f"Cents({self:d})"

    __str__ = int.__repr__


SETTINGS = Settings(fee=0)


def total(prices):
    return Cents(sum(prices) + SETTINGS.fee)
