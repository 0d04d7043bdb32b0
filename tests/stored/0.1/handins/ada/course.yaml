title: Stored
released: true
order:
  - exercise: bill
  - exercise: bug
  - exercise: double
  - exercise: fixed
  - quiz: warm_up
