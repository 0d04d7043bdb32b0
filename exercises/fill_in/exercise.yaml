# yaml-language-server: $schema=../exercise.schema.json
title: Complete the MSE
kind: fill_in
prompt: |
  This function should return the mean squared error of some guesses. What belongs in the blank?
limits: {seconds: 0.5}
cases:
  - call: mse([5, 1], [2, 6])
    returns: 17
hints:
  - The last line takes the mean. What is it the mean of?
  - An error of -3 should add just as much to `total` as an error of 3, and both should add 9.
why: Each error is squared before it is added, so errors with opposite signs cannot cancel out.
mistakes:
  - replace: error * error
    with: error
    say: Errors with opposite signs cancel out when they are added as they are. What does the S in MSE stand for?
  - replace: error * error
    with: abs(error)
    say: "`abs` stops errors from cancelling, but it gives the mean absolute error. The MSE makes big errors count for more."
  - replace: error * error
    with: error * 2
    say: That doubles the error. Doubling a number is not the same as squaring it.
  - replace: error * error
    with: error ^ 2
    say: In Python `^` is not the power sign. It works on the bits of whole numbers.
