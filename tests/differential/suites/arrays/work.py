import numpy as np


def clip_in_place(array, high):
    array[array > high] = high


def column(array, index):
    return array[:, index]


def centre(array):
    return array[1:-1, 1:-1].copy()


def normalised(array):
    return array / array.sum(axis=1, keepdims=True)


def border(size):
    mask = np.ones((size, size), dtype=bool)
    mask[1:-1, 1:-1] = False
    return mask


def stats(array):
    return float(array.min()), float(array.mean())
