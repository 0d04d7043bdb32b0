KG = [0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 5.0, 6.0]
EUR = [4.10, 4.60, 5.00, 5.60, 6.40, 7.50, 8.30, 9.40]


def mse(w, b):
    return sum((w * kg + b - eur) ** 2 for kg, eur in zip(KG, EUR)) / len(KG)


def best_line(xs, ys):
    x_mean = sum(xs) / len(xs)
    y_mean = sum(ys) / len(ys)
    top = 0
    bottom = 0
    for x, y in zip(xs, ys):
        top += (x - x_mean) * (y - y_mean)
        bottom += (x - x_mean) ** 2
    w = top / bottom
    return w, y_mean - w * x_mean


w, b = best_line(KG, EUR)
print(f"best line: €{w:.4f}/kg + €{b:.4f}")
print(f"MSE {mse(w, b):.4f}, against {mse(0.90, 3.80):.4f} for line A")
