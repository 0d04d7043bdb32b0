"""The student's process, and the wire to it."""

from grader.sandbox.pristine import protect

protect(__path__)
