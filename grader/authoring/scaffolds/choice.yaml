exercises/__ID__/exercise.yaml: |
  # yaml-language-server: $schema=../exercise.schema.json
  title: __TITLE__
  kind: choice
  prompt: What is the type of `6 / 3`?
  choices:
    - text: int
      why: The result has no fraction, but `/` never gives an int.
    - text: float
      why: In Python, `/` always gives a float, even when the division is exact.
    - text: str
      why: Only text in quotes is a str.
  answer: float                 # a choice's text or letter; a list, where several are right
