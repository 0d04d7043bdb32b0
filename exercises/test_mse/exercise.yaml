# yaml-language-server: $schema=../exercise.schema.json
title: Tests for the MSE
kind: write_tests
module: losses
prompt: |
  This time the code is written, and you check it. `losses.py` has `mse(w, b, xs, ys)`:

  - It returns the mean squared error of the line y = w · x + b on the points in `xs` and `ys`.
  - It raises `ValueError` if there are no points, or if the two lists differ in length.

  Write pytest tests for it in `test_mse.py`. They must all pass on the right `mse`. Then they face faulty
  versions, and earn a share of the point for each one that makes a test fail.
limits: {seconds: 0.5}
hints:
  - On a line through every point, most faulty versions give 0 too. Pick points that the line misses.
  - "Small numbers hide faults: 1 is its own square, and dividing by one point changes nothing."
  - To test for an error, put the call in a `with pytest.raises(ValueError):` block.
mistakes:
  - replace: error * error
    with: error
    say: the errors keep their signs
    visible: true
  - replace: error * error
    with: abs(error)
    say: large errors weigh too little
  - replace: total / len(xs)
    with: total
    say: the number of points is ignored
  - replace: total / len(xs)
    with: (total / len(xs)) ** 0.5
    say: the result is in the wrong unit
  - replace: total += error * error
    with: total = error * error
    say: not every point counts
  - replace: w * x + b
    with: b * x + w
    say: two arguments are mixed up
  - replace: len(xs) != len(ys)
    with: len(xs) > len(ys)
    say: some lists of different lengths are accepted
  - replace: raise ValueError("there are no points")
    with: return 0
    say: empty lists are accepted
