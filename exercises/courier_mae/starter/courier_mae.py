KG = [0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 5.0, 6.0]
EUR = [4.10, 4.60, 5.00, 5.60, 6.40, 7.50, 8.30, 9.40]

# Each line's name, its price for a kilogram (w) and its fixed fee (b).
LINES = [("A", 0.90, 3.80), ("B", 1.10, 3.20), ("C", 0.70, 4.60)]


def mae(w, b):
    """Return the mean absolute error of price = w * kg + b over the eight parcels."""
    # Your code goes here.


# Print each line with its MAE, and then the name of the best one.
