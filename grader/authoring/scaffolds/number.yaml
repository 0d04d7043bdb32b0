exercises/__ID__/exercise.yaml: |
  # yaml-language-server: $schema=../exercise.schema.json
  title: __TITLE__
  kind: number
  prompt: What is the mean of 1, 2 and 4? Give two decimal places.
  answer: 7/3
  tolerance: 0.005
  why: The three numbers add up to 7, and 7 / 3 is about 2.33.
