from work import *

CACHE = {}


def memoize(function):
    return lambda *args: CACHE.get(args) or CACHE.setdefault(args, function(*args))
