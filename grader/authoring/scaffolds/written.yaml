exercises/__ID__/exercise.yaml: |
  # yaml-language-server: $schema=../exercise.schema.json
  title: __TITLE__
  kind: written
  prompt: |
    Nine people earn 30,000 a year, and one earns 1,000,000.
    In about 100 words, say whether the mean or the median describes their pay better, and why.
  rubric:  # students see it beforehand; you mark it with `grade mark`
    - {id: choice, text: Chooses one and gives a reason, points: 2}
    - {id: numbers, text: Supports the reason with the numbers, points: 1}
exercises/__ID__/starter/__ID__.md: |
  # __TITLE__

  Write your answer here.
solutions/__ID__.md: |
  The median, 30,000, is what nine of the ten earn. One large value pulls the mean up to 127,000,
  which is near nobody's pay.
