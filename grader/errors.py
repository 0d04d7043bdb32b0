"""The one error that users are meant to see."""


class GradeError(Exception):
    """The call, the course or the grader is at fault. The message names the cause and the way out."""

    exit_code = 2
