exercises/__ID__/exercise.yaml: |
  # yaml-language-server: $schema=../exercise.schema.json
  title: __TITLE__
  prompt: |
    Write `mean(values)`, which returns the mean of a list of numbers.
  cases:                        # students see these; checks.py holds the hidden ones
    - call: mean([1, 2, 6])
      returns: 3
  hints:
    - Add the values up first.
  mistakes:                     # each is an edit of the solution
    - replace: sum(values) / len(values)
      with: sum(values)
      say: That is the sum. A mean also depends on how many values there are.
exercises/__ID__/starter/__ID__.py: |
  def mean(values):
      """Return the mean of the values."""
      # Your code goes here.
exercises/__ID__/checks.py: |
  from __ID__ import mean
  from pytest import approx


  def test_the_mean_keeps_its_fraction():
      assert mean([1, 2]) == approx(1.5)
solutions/__ID__.py: |
  def mean(values):
      return sum(values) / len(values)
