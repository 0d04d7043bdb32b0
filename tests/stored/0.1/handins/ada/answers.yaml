# Your answers. Hand this file in with your code.
version: 1
student: ada
answers:
  bill: "180"
  fixed: "d) a tuple"
  bug: "2"
  warm_up.1: "2"
  warm_up.2: abab
seen:
  bill: "5ea25678"
  fixed: "1202b945"
  bug: "1202b945"
  warm_up: "warm_up.1 warm_up.2"
  warm_up.1: "1202b945"
  warm_up.2: "1202b945"
