from work import *


def counted(function):
    function.calls = 0
    return lambda *args, **kwargs: function(*args, **kwargs)
