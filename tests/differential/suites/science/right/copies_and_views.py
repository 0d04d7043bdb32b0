from work import *

import copy


def again(value):
    return (copy.deepcopy(value),)


def double(array):
    view = array[...]
    view += view


def means(frame):
    return frame.pivot_table(index=["a", "b"], aggfunc="mean")


def noise():
    return np.random.random_sample(1)[0]
