title: "The larger"
kind: find_bug
released: true
points: 1
