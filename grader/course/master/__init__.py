"""An exercise that is written as one master notebook, in nbgrader's or Otter's conventions.

Nothing that is made from the master is stored. Its starter, solution, checks and rubric are made anew each
time that the exercise is read, so none of them can be out of date.
"""
