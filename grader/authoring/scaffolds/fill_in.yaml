exercises/__ID__/exercise.yaml: |
  # yaml-language-server: $schema=../exercise.schema.json
  title: __TITLE__
  kind: fill_in                 # any answer that passes the cases is right
  prompt: Complete the function, so that it returns the area of a rectangle.
  cases:
    - call: area(3, 4)
      returns: 12
    - call: area(5, 2)
      returns: 10
  why: A rectangle's area is its width times its height.
exercises/__ID__/starter/__ID__.py: |
  def area(width, height):
      return ____
solutions/__ID__.py: |
  def area(width, height):
      return width * height
