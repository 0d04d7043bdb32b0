"""Auto-graded Python exercises and quizzes."""

from grader import errors as errors

# Every process of the sandbox imports this file, so it imports nothing more until it is used.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from os import PathLike

    from grader.report.result import Result


def grade(
    id: str,
    path: "str | PathLike[str]",
    course: "str | PathLike[str] | None" = None,
    student: str = "",
    *,
    reveal: bool | None = None,
) -> "Result":
    """Grade a file or a folder, and return what `grade ID PATH --json` prints, as a typed value.

    `reveal` says whether the result shows what hidden checks did. By default it does, except under CI.
    Nothing is written, and no process is left running. A faulty call or course raises `GradeError`.
    """
    from pathlib import Path

    from grader import library

    return library.grade(id, Path(path), None if course is None else Path(course), student, reveal)


def check(
    id: str, part: str | None = None, *, course: "str | PathLike[str] | None" = None, student: str = ""
) -> None:
    """In a notebook: run the visible cases and checks on the names as they are now, and show the result.

    `part` picks one question. The names are left as they were. A faulty call or course raises `GradeError`.
    """
    from pathlib import Path

    from grader.live.check import check

    check(str(id), "" if part is None else str(part), None if course is None else Path(course), student)


def load_ipython_extension(shell: object) -> None:
    """`%load_ext grader` lets `check` see the figures that the cells below it show."""
    from grader.live import history

    history.of(shell)
