title: Warm-up
questions:
  - {kind: number, prompt: What is 17 % 5?, answer: 2}
  - {kind: predict_output, starter: print("ab" * 2)}
