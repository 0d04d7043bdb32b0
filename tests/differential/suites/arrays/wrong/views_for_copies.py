from work import *


def centre(array):
    return array[1:-1, 1:-1]


def normalised(array):
    array /= array.sum(axis=1, keepdims=True)
    return array
