"""What a student hands in for one exercise."""

from msgspec import Struct

from grader.course.model import Files


class Submission(Struct, frozen=True, kw_only=True):
    student: str = ""
    files: Files = {}
    """The student's Python files, with the graded one under the name `Exercise.main`."""
    answer: tuple[str, ...] | None = None
    """What was typed for a question: one text a blank, choice or line."""
