KG = [0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 5.0, 6.0]
EUR = [4.10, 4.60, 5.00, 5.60, 6.40, 7.50, 8.30, 9.40]


def mse(w, b):
    return sum((w * kg + b - eur) ** 2 for kg, eur in zip(KG, EUR)) / len(KG)


def best_line(xs, ys):
    """Return (w, b) for the least squares line through the points."""
    # Your code goes here.


# Print the best line for the parcels. Then compare its MSE with that of line A, €0.90/kg + €3.80.
