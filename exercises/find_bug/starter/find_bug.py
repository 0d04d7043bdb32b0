KM = [30, 50, 80, 100, 130, 160, 200, 240, 270, 300]
HOURS = [10, 11, 17, 17, 23, 24, 31, 33, 40, 44]
LINES = {"A": (0.08, 12), "B": (0.12, 6), "C": (0, 25)}


def loss(w, b):
    total = 0
    for km, hours in zip(KM, HOURS):
        error = w * km + b - hours
        total += error
    return total / len(KM)


distance_from_zero = {}
for name, (w, b) in LINES.items():
    distance_from_zero[name] = abs(loss(w, b))
print("best line:", min(distance_from_zero, key=distance_from_zero.get))
