from work import *

import contextlib

memoize = functools.lru_cache(maxsize=None)


def retry(times, on=Exception):
    def decorate(function):
        @functools.wraps(function)
        def wrapper(*args, **kwargs):
            for _ in range(times - 1):
                with contextlib.suppress(on):
                    return function(*args, **kwargs)
            return function(*args, **kwargs)

        return wrapper

    return decorate
