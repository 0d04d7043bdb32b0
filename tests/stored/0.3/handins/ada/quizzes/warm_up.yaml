title: Warm-up
questions:
  - id: "1"
    title: "Question 1"
    kind: number
    released: true
    prompt: "What is 17 % 5?"
    points: 1
  - id: "2"
    title: "Question 2"
    kind: predict_output
    released: true
    points: 1
    starter: 'print("ab" * 2)'
