title: Immutable
kind: choice
prompt: Which cannot be changed in place?
choices: [a list, a tuple, a set, a dict]
answer: a tuple
shuffle: true
why: It has no method that changes it.
