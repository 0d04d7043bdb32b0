exercises/__ID__/exercise.yaml: |
  # yaml-language-server: $schema=../exercise.schema.json
  title: __TITLE__
  kind: order_lines             # students get the solution's lines, shuffled
  prompt: Order the lines, to make a function that adds up its values. One line is not needed.
  spare:
    - "        total = value"
  cases:
    - call: add_up([1, 2, 6])
      returns: 9
  why: The total starts before the loop, grows inside it, and is returned after it.
solutions/__ID__.py: |
  def add_up(values):
      total = 0
      for value in values:
          total += value
      return total
