title: Double
kind: code
released: true
cases:
  - call: "double(2)"
    returns: |-
      4
  - call: "double(3)"
    returns: |-
      6
hints:
  - Multiply.
  - "By two."
points: 4
