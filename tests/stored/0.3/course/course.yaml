title: Stored
timezone: Europe/Sofia
assignments:
  week1:
    work: [double, bill, fixed, bug, warm_up]
    due: 2021-01-18 23:59
    late: {per_day: 10%}
