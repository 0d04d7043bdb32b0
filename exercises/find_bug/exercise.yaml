# yaml-language-server: $schema=../exercise.schema.json
title: Why does the flat line win?
kind: find_bug
prompt: |
  This program should pick the line whose mean squared error is nearest to zero. It picks line C, which
  says 25 hours however far the parcel goes. One line of code is to blame. Which?
hints:
  - Line C guesses far too long for near customers and far too short for distant ones. Yet its loss comes out as 0.
  - Follow `total` for two deliveries whose errors are 15 and -15.
mistakes:
  - answer: error = w * km + b - hours
    say: That is prediction minus fact, as it should be. A single error may well be negative.
  - answer: return total / len(KM)
    say: Dividing by the number of deliveries is right for a mean. For line C, `total` is 0 before that.
  - answer: abs(loss(w, b))
    say: "`abs` does no harm here. The loss of line C is already 0 when it arrives."
  - answer: min(distance_from_zero
    say: The smallest loss should win, so `min` is right. It is given the wrong losses.
why: |
  The errors are added without being squared, so line C's big errors cancel out to exactly 0. With the
  square its loss is 124, and line B wins with 1.83.
