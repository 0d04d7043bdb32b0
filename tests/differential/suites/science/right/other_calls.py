from work import *


class Line(LinearRegression):
    pass


def double(array):
    np.multiply(array, 2, out=array)


def add_total(frame):
    frame.insert(len(frame.columns), "total", [sum(row) for row in frame.itertuples(index=False)])


def fit(xs, ys):
    return Line().fit([[x] for x in xs], ys)


def draw(values):
    _, axes = plt.subplots()
    axes.plot(values)
    axes.set(title="Values")
