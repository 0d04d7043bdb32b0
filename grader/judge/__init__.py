"""An exercise and a submission become a verdict."""

from grader.sandbox.pristine import protect

protect(__path__)
