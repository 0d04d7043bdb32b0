def mse(w, b, xs, ys):
    """Return the mean squared error of the line y = w * x + b."""
    if len(xs) != len(ys):
        raise ValueError("the lists differ in length")
    if not xs:
        raise ValueError("there are no points")
    total = 0
    for x, y in zip(xs, ys, strict=False):
        error = w * x + b - y
        total += error * error
    return total / len(xs)
