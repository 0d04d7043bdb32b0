def best_line(xs, ys):
    x_mean = sum(xs) / len(xs)
    y_mean = sum(ys) / len(ys)
    top = 0
    bottom = 0
    for x, y in zip(xs, ys):
        top += (x - x_mean) - (y - y_mean)
        bottom += (x - x_mean) ** 2
    w = top / bottom
    return w, y_mean - w * x_mean
