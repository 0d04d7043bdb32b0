import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score


def again(value):
    return [value.copy() if hasattr(value, "copy") else value]


def double(array):
    array *= 2


def add_total(frame):
    frame["total"] = frame.sum(axis=1)


def means(frame):
    return frame.groupby(["a", "b"]).mean()


def fit(xs, ys):
    return LinearRegression(n_jobs=-1).fit(np.reshape(xs, (-1, 1)), ys)


def score(model, xs, ys):
    return cross_val_score(model, xs, ys, cv=2).mean()


def noise():
    return np.random.rand()


def invert(matrix):
    return np.linalg.inv(matrix)


def draw(values):
    pd.Series(values).plot(title="Values")
    plt.show()
