from work import *


class Mask(np.ndarray):
    pass


def clip_in_place(array, high):
    for index in np.ndindex(array.shape):
        array[index] = min(array[index], high)


def normalised(array):
    return np.ma.masked_invalid(array / array.sum(axis=1)[:, None])


def border(size):
    edge = np.isin(np.arange(size), [0, size - 1])
    return (edge[:, None] | edge).view(Mask)


def stats(array):
    yield array.min()
    yield array.mean()
