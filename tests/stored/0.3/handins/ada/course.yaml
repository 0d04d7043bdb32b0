title: Stored
released: true
order:
  - exercise: bill
  - exercise: bug
  - exercise: double
  - exercise: fixed
  - quiz: warm_up
timezone: "Europe/Sofia"
assignments:
  week1:
    work:
      - exercise: double
      - exercise: bill
      - exercise: fixed
      - exercise: bug
      - quiz: warm_up
    due: "2021-01-18 23:59"
    late:
      per_day: "10%"
