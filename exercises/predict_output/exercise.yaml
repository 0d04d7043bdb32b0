# yaml-language-server: $schema=../exercise.schema.json
title: Be the computer
kind: predict_output
prompt: |
  A courier guesses that a parcel costs €2 for each kilogram. This program scores that guess on three
  parcels. Follow it with pencil and paper: what does it print?
hints:
  - Make a small table with a row for each parcel, and columns for the guess, the error and its square.
  - "`:.2f` shows a number with exactly two digits after the point, even when they are zeros."
why: |
  The guesses are 2, 4 and 6, so every error is -1 and every square is 1. Their mean is 3 / 3, which
  `:.2f` shows as 1.00.
