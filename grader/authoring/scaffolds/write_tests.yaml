exercises/__ID__/exercise.yaml: |
  # yaml-language-server: $schema=../exercise.schema.json
  title: __TITLE__
  kind: write_tests
  module: __ID___module         # students get the one in starter/; to hide it, move it to solutions/__ID__/
  prompt: |
    `mean(values)` returns the mean of a list of numbers, and raises `ValueError` if the list is empty.
    Write pytest tests for it.
  mistakes:                     # the faults to catch; without any, the grader makes mutants
    - replace: sum(values) / len(values)
      with: sum(values)
      say: the number of values is ignored
      visible: true             # students get this one, to practise on
    - replace: sum(values) / len(values)
      with: sum(values) // len(values)
      say: the result is not always exact
    - replace: raise ValueError("no values")
      with: return 0
      say: an empty list is accepted
exercises/__ID__/starter/__ID__.py: |
  import pytest
  from __ID___module import mean


  def test_one_value():
      assert mean([4]) == pytest.approx(4)


  # Your tests go here.
exercises/__ID__/starter/__ID___module.py: |
  def mean(values):
      if not values:
          raise ValueError("no values")
      return sum(values) / len(values)
solutions/__ID__.py: |
  import pytest
  from __ID___module import mean


  def test_the_mean_keeps_its_fraction():
      assert mean([1, 2]) == pytest.approx(1.5)


  def test_an_empty_list_is_refused():
      with pytest.raises(ValueError):
          mean([])
