# yaml-language-server: $schema=../exercise.schema.json
title: Be the computer
kind: predict_output
prompt: |
  A courier guesses that a parcel costs €2 for each kilogram. This program scores that guess on three
  parcels. Follow it with pencil and paper: what does it print?
hints:
  - Make a small table with a row for each parcel, and columns for the guess, the error and its square.
  - "`:.2f` shows a number with exactly two digits after the point, even when they are zeros."
mistakes:
  - answer: "-1.00"
    say: That is the mean of the errors themselves. Look again at what is added to `total`.
  - answer: "3.00"
    say: That is `total` when the loop ends. The last line does something more with it.
  - answer: "0.33"
    say: That counts one parcel only. `+=` adds to `total`, and keeps what is already there.
  - answer: "0.00"
    say: The guess is not exact. It says €2 for the first parcel, which really costs €3.
why: |
  The guesses are 2, 4 and 6, so every error is -1 and every square is 1. Their mean is 3 / 3, which
  `:.2f` shows as 1.00.
