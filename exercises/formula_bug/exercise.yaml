# yaml-language-server: $schema=../exercise.schema.json
title: A slope of zero
kind: find_bug
prompt: |
  This function should return the slope and the intercept of the least squares line. But whatever data it
  is given, the slope comes out as zero. Which line is wrong?
hints:
  - A fraction is zero when its top is zero.
  - Hold each line against the formula, w = Σ (x − x̄)(y − ȳ) / Σ (x − x̄)². What do two brackets side by side mean?
mistakes:
  - answer: top = 0
    say: A sum has to start at 0. Ask why it is still 0 after the loop.
  - answer: bottom += (x - x_mean) ** 2
    say: This is the bottom of the formula, Σ (x − x̄)². A bottom cannot make a fraction zero.
  - answer: w = top / bottom
    say: The zero shows here, but this line only divides. One of its two numbers is already wrong.
  - answer: return w, y_mean - w * x_mean
    say: That is the formula for the intercept, and `w` is already zero by then.
why: |
  The two distances from the mean must be multiplied, not subtracted. Distances from a mean always add up
  to zero, so their differences do too.
