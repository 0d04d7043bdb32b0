import csv


def read_heads(path):
    """Return two lists of floats: the head sizes and the brain weights."""
    # Your code goes here.


def best_line(xs, ys):
    """Return (w, b) for the least squares line through the points."""
    # Your code goes here.


def rmse(w, b, xs, ys):
    """Return the root mean squared error of y = w * x + b over the points."""
    # Your code goes here.


def report(path):
    sizes, weights = read_heads(path)
    w, b = best_line(sizes, weights)
    print(len(sizes), "people")
    print(f"w = {w:.5f}, b = {b:.3f}")
    print(f"RMSE = {rmse(w, b, sizes, weights):.2f} g")


if __name__ == "__main__":
    report("made_up_heads.csv")
