"""Finding the course. Its checks are trusted code, so a submission must never supply it."""

import os
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from grader.errors import GradeError

PACKAGE = Path(__file__).resolve().parent.parent


class NoCourse(GradeError):
    """None was named or found, and this grader came with a release, which leaves the bundled one out."""


class Found(NamedTuple):
    root: Path
    passed_over: tuple[Path, ...] = ()
    """Nearer courses that may be a student's."""
    bundled: bool = False
    """No course was named or found, so this is the one that comes with the package."""


def find_course(named: Path | None, *, avoid: Iterable[Path] = (), around: Iterable[Path] = ()) -> Found:
    """The named course, else the nearest from the current folder upward, else the bundled one.

    No course inside `avoid` is taken. None inside or around `around` is taken unless it is named.
    """
    hand_ins = [path.resolve() for path in avoid]
    work = [path.resolve() for path in around]
    if named is not None:
        return Found(_named(named, hand_ins))

    here = Path.cwd().resolve()
    passed_over: list[Path] = []
    for folder in (here, *here.parents):
        if not is_course(folder):
            continue
        inside = any(folder.is_relative_to(path) for path in hand_ins + work)
        if not inside and not any(path.is_relative_to(folder) for path in work):
            return Found(folder, tuple(passed_over))
        passed_over.append(folder)
    root = bundled_root()
    if not is_course(root):
        unnamed = f" The one in {passed_over[0]} may be a student's own." if passed_over else ""
        raise NoCourse(
            f"There is no course here.{unnamed} Go to your course's folder, or name it with --course."
        )
    return Found(root, tuple(folder for folder in passed_over if folder != root), bundled=True)


def from_environment() -> Path | None:
    """The course that `GRADE_COURSE` names, for callers that have no `--course`."""
    return Path(named) if (named := os.environ.get("GRADE_COURSE")) else None


def is_course(folder: Path) -> bool:
    try:
        if any(folder.glob("exercises/*/exercise.yaml")):
            return True
        others = chain(folder.glob("quizzes/*.yaml"), folder.glob("lessons/*.md"))
        return (folder / "course.yaml").is_file() and any(others)
    except OSError:
        return False


def bundled_root() -> Path:
    """A wheel carries the course inside the package. In a checkout it is the repository itself."""
    carried = PACKAGE / "bundled"
    return carried if carried.is_dir() else PACKAGE.parent


def _named(named: Path, hand_ins: list[Path]) -> Path:
    root = named.resolve()
    if not root.is_dir():
        raise GradeError(f"The course {named} is not a folder. Check --course and GRADE_COURSE.")
    if any(root.is_relative_to(path) for path in hand_ins):
        raise GradeError(
            f"The course {named} lies inside the hand-ins, so a student could have written its checks. "
            "Keep the hand-ins in a folder of their own."
        )
    if not is_course(root) and not (root / "course.yaml").is_file():
        raise GradeError(
            f"{named} is not a course: it holds no exercises/*/exercise.yaml. "
            "Name the folder that holds `exercises`, or start a course with `grade new code ID`."
        )
    return root
