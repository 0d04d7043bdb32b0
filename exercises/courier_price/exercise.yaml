# yaml-language-server: $schema=../exercise.schema.json
title: The courier's price
prompt: |
  A courier has charged you for eight parcels. `KG` holds their weights and `EUR` their prices. The price
  seems to follow a line, price = w · kg + b, and `LINES` holds three guesses at it. Which fits best?

  1. Write `mse(w, b)`. It returns the mean squared error of that line over the eight parcels.
  2. Use it to print exactly this:

  ```
  line A (€0.90/kg + €3.80): MSE 0.0144
  line B (€1.10/kg + €3.20): MSE 0.0769
  line C (€0.70/kg + €4.60): MSE 0.2869
  smallest MSE: line A
  ```

  Your `mse` will be tried on other lines too.
cases:
  - call: mse(1, 3)
    returns: 0.24875
  - name: the program prints the comparison
    prints: |
      line A (€0.90/kg + €3.80): MSE 0.0144
      line B (€1.10/kg + €3.20): MSE 0.0769
      line C (€0.70/kg + €4.60): MSE 0.2869
      smallest MSE: line A
hints:
  - Start with one parcel. Its error is the price that the line predicts, minus the real price.
  - "`for kg, eur in zip(KG, EUR):` hands you one parcel's weight and price at a time."
  - Keep a running total of the squared errors. Take the mean once, after the loop.
  - In an f-string, `{number:.4f}` shows a number with four digits after the point.
mistakes:
  - replace: error * error
    with: error
    say: You add the errors without squaring them, so those above the line cancel those below it.
  - replace: error * error
    with: abs(error)
    say: Dropping the sign gives the mean absolute error. This task asks for the mean squared error.
  - replace: total / len(KG)
    with: (total / len(KG)) ** 0.5
    say: You take a square root at the end, which gives the RMSE. The MSE has no root.
  - replace: "error * error\n    return total /"
    with: "error\n    return total**2 /"
    say: You square the sum of the errors, but by then they have cancelled out. Each error needs its own square.
  - replace: "error * error\n    return total / len(KG)"
    with: "error\n    return (total / len(KG)) ** 2"
    say: You square the mean of the errors, but by then they have cancelled out. Each error needs its own square.
  - replace: total / len(KG)
    with: total
    say: You add the squares but never divide by the number of parcels.
  - replace: |
      total += error * error
    with: |
      total += error * error
      return total / len(KG)
    say: Your `return` is inside the loop, so the function ends after the first parcel.
  - replace: total += error * error
    with: total = error * error
    say: Each parcel replaces the total instead of adding to it, so only the last parcel counts.
  - replace: w * kg + b
    with: b * kg + w
    say: "`w` and `b` have changed places. Which is the price of a kilogram, and which is the fixed fee?"
  - replace: w * kg + b - eur
    with: w * eur + b - kg
    say: The weights and the prices have changed places. The line is given a weight, and predicts a price.
