# yaml-language-server: $schema=../exercise.schema.json
title: Head size and brain weight
points: 2
prompt: |
  Can the size of a head predict the weight of the brain? `made_up_heads.csv` has a row for each of 16
  people, with the head's size in cm³ in the column `Head Size(cm^3)` and the brain's weight in grams in
  `BrainWeight`. **These people are made up**, but the columns are those of a real study, which R. J. Gladstone
  published in 1905.

  1. `read_heads(path)` returns two lists of floats: the sizes and the weights.
  2. `best_line(xs, ys)` returns `(w, b)`, as in `courier_formula`.
  3. `rmse(w, b, xs, ys)` returns the root of the line's mean squared error.
  4. `report(path)` is written for you. Once the other three work, the program prints:

  ```
  16 people
  w = 0.23335, b = 437.266
  RMSE = 54.13 g
  ```

  Your functions will be tried on other files and numbers too.
limits: {seconds: 0.5}
cases:
  - call: best_line([1, 2, 6], [5, 7, 15])
    returns: (2, 3)
  - call: rmse(2, 1, [1, 2], [2, 12])
    returns: 5
  - name: the program prints the report
    prints: |
      16 people
      w = 0.23335, b = 437.266
      RMSE = 54.13 g
hints:
  - "`csv.DictReader(file)` gives you one row at a time, as a dictionary whose keys are the column names."
  - Everything in a CSV file is text. `float` turns it into a number.
  - For the RMSE, square the errors, take their mean, and only then take the root.
mistakes:
  - replace: (total / len(xs)) ** 0.5
    with: total / len(xs)
    say: That is the MSE, in squared grams. One more step brings it back to grams.
  - replace: (total / len(xs)) ** 0.5
    with: total**0.5 / len(xs)
    say: You take the root of the sum, and then divide. The RMSE is the root of the mean.
  - replace: (total / len(xs)) ** 0.5
    with: total**0.5
    say: You add the squares but never divide by the number of people.
  - replace: return sizes, weights
    with: return weights, sizes
    say: "`read_heads` returns the two lists the wrong way round. The sizes come first."
  - replace: |
      x_mean = sum(xs) / len(xs)
    with: |
      xs, ys = ys, xs
      x_mean = sum(xs) / len(xs)
    say: "`xs` and `ys` have changed places. The line is given an x, and predicts a y."
  - replace: return w, y_mean - w * x_mean
    with: return y_mean - w * x_mean, w
    say: You return the right two numbers in the wrong order. The slope comes first.
equivalent:  # the lists are equally long; the distances from a mean add up to zero; only the last w counts
  - x_mean = sum(xs) / len(ys)
  - y_mean = sum(ys) / len(xs)
  - top += (x + x_mean) * (y - y_mean)
  - top += (x - x_mean) * (y + y_mean)
  - top += (x - y_mean) * (y - y_mean)
  - top += (x - x_mean) * (y - x_mean)
  - w = top / bottom (indented)
  - return (total / len(ys)) ** 0.5
  - print(len(weights), "people")
