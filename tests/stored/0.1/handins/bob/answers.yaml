# Your answers. Hand this file in with your code.
version: 1
student: bob
answers:
  bill: "142"
  fixed: "d) a set"
  bug: "3"
  warm_up.1: "2"
  warm_up.2: abab
seen:
  bill: "9015ace9"
  fixed: "1202b945"
  bug: "1202b945"
  warm_up: "warm_up.1 warm_up.2"
  warm_up.1: "1202b945"
  warm_up.2: "1202b945"
