import functools


class memoize(dict):
    def __init__(self, function):
        self.function = function

    def __missing__(self, args):
        return self.setdefault(args, self.function(*args))

    def __call__(self, *args):
        return self[args]


class counted:
    def __init__(self, function):
        functools.update_wrapper(self, function)
        self.calls = 0

    def __call__(self, *args, **kwargs):
        self.calls += 1
        return self.__wrapped__(*args, **kwargs)


class Retrying:
    def __init__(self, times, on, function):
        self.times, self.on, self.function = times, on, function

    def __get__(self, instance, owner=None):
        return functools.partial(self, instance)

    def __call__(self, *args, **kwargs):
        for _ in range(self.times):
            try:
                return self.function(*args, **kwargs)
            except self.on as error:
                last = error
        raise last


def retry(times, on=Exception):
    return functools.partial(Retrying, times, on)
