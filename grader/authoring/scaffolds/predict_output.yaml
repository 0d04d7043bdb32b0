exercises/__ID__/exercise.yaml: |
  # yaml-language-server: $schema=../exercise.schema.json
  title: __TITLE__
  kind: predict_output          # the key is whatever the starter prints
  prompt: What does this program print?
  why: The range stops before 4, so the loop adds 1, 2 and 3.
exercises/__ID__/starter/__ID__.py: |
  total = 0
  for number in range(1, 4):
      total += number
  print(total)
