from collections import namedtuple

import numpy as np

Stats = namedtuple("Stats", "low mean")


def clip_in_place(array, high):
    np.minimum(array, high, out=array)


def column(array, index):
    return array.T[index]


def centre(array):
    return array.copy()[1:-1, 1:-1]


def normalised(array):
    return (array.T / array.sum(axis=1)).T


def border(size):
    return np.pad(np.zeros((size - 2, size - 2), bool), 1, constant_values=True)


def stats(array):
    return Stats(array.min(), array.mean())
