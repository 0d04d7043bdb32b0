# yaml-language-server: $schema=../exercise.schema.json
title: A slope of zero
kind: find_bug
prompt: |
  This function should return the slope and the intercept of the least squares line. But whatever data it
  is given, the slope comes out as zero. Which line is wrong?
hints:
  - A fraction is zero when its top is zero.
  - Hold each line against the formula, w = Σ (x − x̄)(y − ȳ) / Σ (x − x̄)². What do two brackets side by side mean?
why: |
  The two distances from the mean must be multiplied, not subtracted. Distances from a mean always add up
  to zero, so their differences do too.
