quizzes/__ID__.yaml: |
  # yaml-language-server: $schema=quiz.schema.json
  title: __TITLE__
  questions:                    # each is written here, or is the id of an exercise
    - id: division
      prompt: What is the type of `6 / 3`?
      choices:
        - text: int
          why: The result has no fraction, but `/` never gives an int.
        - text: float
          why: In Python, `/` always gives a float, even when the division is exact.
      answer: float

    - id: remainder
      kind: number
      prompt: What is `17 % 5`?
      answer: 2
      why: Five goes into 17 three times, and 2 is left over.

    - id: repeat
      kind: predict_output
      prompt: What does this program print?
      starter: |
        print("ab" * 2)
      why: Multiplying a text repeats it.
