# yaml-language-server: $schema=../exercise.schema.json
title: Several features at once
prompt: |
  A delivery now has three features: its distance in km, its weight in kg, and the number of parcels in the
  van. The model has one weight for each feature:

  hours = 0.12 · km + 0.5 · kg + 0.1 · parcels + 3

  1. Write `predict(weights, b, features)`. It returns the model's prediction for one delivery.
  2. Write `rmse(weights, b, rows, facts)`. Each of the `rows` holds one delivery's features, and `facts`
     holds the real times. It returns the root mean squared error.

  Both must work with any number of features.
limits: {seconds: 0.5}
cases:
  - call: predict([0.12, 0.5, 0.1], 3, [100, 4, 20])
    returns: 19
  - call: rmse([0.12, 0.5, 0.1], 3, [[100, 4, 20], [200, 2, 10]], [20, 22])
    returns: 5
hints:
  - "`zip(weights, features)` pairs each feature with its weight."
  - However many features there are, `b` is added only once.
  - "`rmse` can call `predict` for each row. The rest is as it was for a line."
mistakes:
  - replace: total = b
    with: total = 0
    say: Your prediction leaves out `b`, the time that every delivery takes whatever its features.
  - replace: total = b
    with: total = b * len(weights)
    say: You add `b` once for every feature. The model has only one intercept.
  - replace: total += weight * feature
    with: total = b + weight * feature
    say: Each feature replaces the total instead of adding to it, so only the last feature counts.
  - replace: (total / len(rows)) ** 0.5
    with: total / len(rows)
    say: That is the MSE, in squared hours. One more step brings it back to hours.
  - replace: (total / len(rows)) ** 0.5
    with: (total / len(weights)) ** 0.5
    say: You divide by the number of features. The mean is taken over the deliveries.
  - replace: (total / len(rows)) ** 0.5
    with: total**0.5 / len(rows)
    say: You take the root of the sum, and then divide. The RMSE is the root of the mean.
equivalent:  # there is one fact for each row
  - return (total / len(facts)) ** 0.5
