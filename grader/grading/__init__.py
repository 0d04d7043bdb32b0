"""An exercise and a submission become a verdict."""

from grader.sandbox.private_builtins import protect

protect(__path__)
