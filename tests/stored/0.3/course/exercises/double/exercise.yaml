title: Double
points: 4
starter: "def double(n): ..."
solution: "def double(n): return 2 * n"
cases: [{call: double(2), returns: 4}, {call: double(3), returns: 6}]
hints: [Multiply., By two.]
rubric: [{id: names, text: Good names, points: 1}]
