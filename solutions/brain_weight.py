import csv


def read_heads(path):
    sizes = []
    weights = []
    with open(path, encoding="utf-8-sig") as file:
        for row in csv.DictReader(file):
            sizes.append(float(row["Head Size(cm^3)"]))
            weights.append(float(row["BrainWeight"]))
    return sizes, weights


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


def rmse(w, b, xs, ys):
    total = 0
    for x, y in zip(xs, ys):
        total += (w * x + b - y) ** 2
    return (total / len(xs)) ** 0.5


def report(path):
    sizes, weights = read_heads(path)
    w, b = best_line(sizes, weights)
    print(len(sizes), "people")
    print(f"w = {w:.5f}, b = {b:.3f}")
    print(f"RMSE = {rmse(w, b, sizes, weights):.2f} g")


if __name__ == "__main__":
    report("made_up_heads.csv")
