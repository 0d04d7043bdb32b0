KG = [0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 5.0, 6.0]
EUR = [4.10, 4.60, 5.00, 5.60, 6.40, 7.50, 8.30, 9.40]

# Each line's name, its price for a kilogram (w) and its fixed fee (b).
LINES = [("A", 0.90, 3.80), ("B", 1.10, 3.20), ("C", 0.70, 4.60)]


def mae(w, b):
    total = 0
    for kg, eur in zip(KG, EUR):
        error = w * kg + b - eur
        total += abs(error)
    return total / len(KG)


losses = {}
for name, w, b in LINES:
    losses[name] = mae(w, b)
    print(f"line {name} (€{w:.2f}/kg + €{b:.2f}): MAE {losses[name]:.4f}")
print("smallest MAE: line", min(losses, key=losses.get))
