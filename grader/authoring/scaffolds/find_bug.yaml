exercises/__ID__/exercise.yaml: |
  # yaml-language-server: $schema=../exercise.schema.json
  title: __TITLE__
  kind: find_bug                # the key is the one line where the starter and the solution differ
  prompt: This function should add up its values. Which line is wrong?
  cases:                        # these prove the bug, and students do not see them
    - call: add_up([1, 2, 6])
      returns: 9
  why: Each value replaces the total, instead of adding to it.
exercises/__ID__/starter/__ID__.py: |
  def add_up(values):
      total = 0
      for value in values:
          total = value
      return total
solutions/__ID__.py: |
  def add_up(values):
      total = 0
      for value in values:
          total += value
      return total
