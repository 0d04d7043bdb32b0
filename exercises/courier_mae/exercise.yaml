# yaml-language-server: $schema=../exercise.schema.json
title: The courier's price, by another loss
prompt: |
  The same eight parcels and the same three lines. Does line A still win if big errors get no extra weight?

  1. Write `mae(w, b)`. It returns the mean absolute error of price = w · kg + b: the mean size of the
     errors, whatever their signs.
  2. Use it to print exactly this:

  ```
  line A (€0.90/kg + €3.80): MAE 0.1000
  line B (€1.10/kg + €3.20): MAE 0.2500
  line C (€0.70/kg + €4.60): MAE 0.4750
  smallest MAE: line A
  ```

  Your `mae` will be tried on other lines too.
limits: {seconds: 0.5}
cases:
  - call: mae(1, 3.4)
    returns: 0.1125
  - name: the program prints the comparison
    prints: |
      line A (€0.90/kg + €3.80): MAE 0.1000
      line B (€1.10/kg + €3.20): MAE 0.2500
      line C (€0.70/kg + €4.60): MAE 0.4750
      smallest MAE: line A
hints:
  - Start from your `mse`. Only what each error adds to the total has to change.
  - An error of -0.2 and an error of 0.2 should both add 0.2. Python has a built-in function for that.
mistakes:
  - replace: abs(error)
    with: error
    say: You add the errors with their signs, so those above the line cancel those below it.
  - replace: abs(error)
    with: error * error
    say: You square the errors, which gives the MSE. The MAE only drops their signs.
  - replace: "abs(error)\n    return total /"
    with: "error\n    return abs(total) /"
    say: You drop the sign of the sum, but by then the errors have cancelled out. Each error must lose its own sign.
  - replace: total / len(KG)
    with: total
    say: You add everything up, but never divide by the number of parcels. That is a sum, not a mean.
  - replace: |
      total += abs(error)
    with: |
      total += abs(error)
      return total / len(KG)
    say: Your `return` is inside the loop, so the function ends after the first parcel.
  - replace: total += abs(error)
    with: total = abs(error)
    say: Each parcel replaces the total instead of adding to it, so only the last parcel counts.
  - replace: w * kg + b
    with: b * kg + w
    say: "`w` and `b` have changed places. Which is the price of a kilogram, and which is the fixed fee?"
  - replace: w * kg + b - eur
    with: w * eur + b - kg
    say: The weights and the prices have changed places. The line is given a weight, and predicts a price.
