weights = [1, 2, 3]
prices = [3, 5, 7]

total = 0
for kg, price in zip(weights, prices):
    error = 2 * kg - price
    total += error * error

print(f"{total / len(weights):.2f}")
