from work import *


def column(array, index):
    return array[:, [index]].ravel()


def clip_in_place(array, high):
    array = np.minimum(array, high)
