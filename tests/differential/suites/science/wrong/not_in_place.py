from work import *


def double(array):
    return array * 2


def noise():
    return np.random.default_rng(0).random()


def invert(matrix):
    return np.linalg.pinv(matrix)
