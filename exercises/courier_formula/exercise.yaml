# yaml-language-server: $schema=../exercise.schema.json
title: The best line, by formula
prompt: |
  Line A was the best of three guesses. Now find the best line of all.

  1. Write `best_line(xs, ys)`. It returns `(w, b)` for the least squares line through any points:

     w = Σ (x − x̄)(y − ȳ) / Σ (x − x̄)², and b = ȳ − w · x̄, where x̄ and ȳ are the means.
  2. Use it on the parcels, with the `mse` that is already there, to print exactly this:

  ```
  best line: €0.9539/kg + €3.6201
  MSE 0.0038, against 0.0144 for line A
  ```

  Your `best_line` will be tried on other data too.
limits: {seconds: 0.5}
cases:
  - call: best_line([1, 2, 6], [5, 7, 15])
    returns: (2, 3)
  - name: the program prints the best line
    prints: |
      best line: €0.9539/kg + €3.6201
      MSE 0.0038, against 0.0144 for line A
hints:
  - Work out the two means first. Everything else uses them.
  - Σ is a loop that adds. Keep one total for the top of the fraction and one for the bottom.
  - Divide once, after the loop. Then `w` gives you `b`.
  - "`w, b = best_line(KG, EUR)` takes the two results apart."
mistakes:
  - replace: |
      x_mean = sum(xs) / len(xs)
    with: |
      xs, ys = ys, xs
      x_mean = sum(xs) / len(xs)
    say: "`xs` and `ys` have changed places. The line is given an x, and predicts a y."
  - replace: return w, y_mean - w * x_mean
    with: return y_mean - w * x_mean, w
    say: You return the right two numbers in the wrong order. The slope comes first.
  - replace: y_mean - w * x_mean
    with: y_mean + w * x_mean
    say: Your slope is right, but the line misses the point of the two means. Check the sign in the formula for `b`.
  - replace: top / bottom
    with: bottom / top
    say: The fraction for `w` is upside down.
  - replace: (x - x_mean) ** 2
    with: abs(x - x_mean)
    say: The bottom of the fraction needs the squares of the distances from the mean, not just their sizes.
  - replace: "+="
    with: "="
    say: Each point replaces your totals instead of adding to them, so only the last point counts.
  - replace: |
      bottom += (x - x_mean) ** 2
    with: |
      bottom += (x - x_mean) ** 2
      return top / bottom, y_mean - top / bottom * x_mean
    say: Your `return` is inside the loop, so only the first point counts.
equivalent:  # the lists are equally long; the distances from a mean add up to zero; only the last w counts
  - x_mean = sum(xs) / len(ys)
  - y_mean = sum(ys) / len(xs)
  - top += (x + x_mean) * (y - y_mean)
  - top += (x - x_mean) * (y + y_mean)
  - top += (x - y_mean) * (y - y_mean)
  - top += (x - x_mean) * (y - x_mean)
  - w = top / bottom (indented)
  - return sum((w * kg + b - eur) ** 2 for kg, eur in zip(KG, EUR)) / len(EUR)
