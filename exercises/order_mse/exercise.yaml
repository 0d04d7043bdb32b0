# yaml-language-server: $schema=../exercise.schema.json
title: Put the MSE together
kind: order_lines
prompt: |
  Put these lines in order, to make a function that returns the mean squared error. They are already
  indented. Two of them are not needed.
spare:
  - "        total = error * error"
  - "        return total / len(facts)"
limits: {seconds: 0.5}
cases:
  - call: mse([3, 8], [4, 5])
    returns: 5
hints:
  - A variable must get a value before a line can use it.
  - The indentation tells you which lines are inside the loop. Should the function end there?
why: The total starts at zero before the loop, grows inside it, and is divided once, after the last error is in.
