"""The student's process, and the wire to it."""

from grader.sandbox.private_builtins import protect

protect(__path__)
