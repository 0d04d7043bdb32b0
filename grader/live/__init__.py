"""`grader.check`: the visible cases and checks, run in a notebook's own kernel on its present names."""
