title: Immutable
kind: choice
released: true
prompt: "Which cannot be changed in place?"
choices:
  - "a set"
  - "a dict"
  - "a tuple"
  - "a list"
points: 1
shuffle: true
