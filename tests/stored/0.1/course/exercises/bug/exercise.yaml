title: The larger
kind: find_bug
starter: "def larger(a, b):\n    if a < b:\n        return a\n    return b\n"
solution: "def larger(a, b):\n    if a > b:\n        return a\n    return b\n"
cases: [{call: "larger(1, 2)", returns: 2}]
