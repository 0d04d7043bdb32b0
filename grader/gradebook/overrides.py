"""The teacher's own scores and comments. The grader reads this file, and never writes over it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from msgspec import Struct

from grader.course.problems import did_you_mean
from grader.errors import GradeError
from grader.gradebook import sheet
from grader.gradebook.register import Register

NAME = "overrides.csv"
COLUMNS = ("student", "exercise", "score", "comment")
_ALIASES = {"id": "student", "student id": "student", "points": "score", "comments": "comment"}


class Override(Struct, frozen=True):
    place: str
    student: str
    exercise: str
    """Empty for the student's total."""
    score: float | None
    comment: str


def read(path: Path, graded: Mapping[str, float], total: float, known: Mapping[str, str]) -> list[Override]:
    """`graded` has this run's ids with their points, and `known` every id of the course by its key."""
    if not path.read_bytes().removeprefix(b"\xef\xbb\xbf").strip():
        return []
    found = sheet.read(path, lambda rows: _is_header(_names(rows[0])))
    if found is None:
        raise GradeError(f"{path} needs a header row: {','.join(COLUMNS)}.")
    header = _names(found.rows[0])
    while not header[-1]:
        header.pop()
    overrides, problems = [], []
    lines: dict[tuple[str, str], int] = {}
    for line, row in zip(found.lines[1:], found.rows[1:], strict=True):
        if _names(row)[: len(header)] == header:
            continue
        place = f"{path}:{line}"
        cells = defaultdict(str, zip(header, map(str.strip, row), strict=False))
        exercise = known.get(sheet.key(cells["exercise"]), cells["exercise"])
        score = _score(cells["score"], graded.get(exercise, total))
        problem = ""
        if any(cell.strip() for cell in row[len(header) :]):
            problem = "The row has more cells than the header. Quote a cell that holds a comma."
        elif not cells["student"]:
            problem = "The row names no student."
        elif exercise and exercise not in known.values():
            problem = f"The course has no {exercise!r}.{did_you_mean(exercise, known.values())}"
        elif cells["score"] and score is None:
            problem = f"{cells['score']!r} is not a score. Write points (1.5) or a share (80%)."
        elif not exercise or exercise in graded:
            exercise = exercise or (next(iter(graded)) if len(graded) == 1 else "")
            if (first := lines.setdefault((cells["student"], exercise), line)) != line:
                problem = f"Line {first} is about the same work. Keep one of the two."
            overrides.append(Override(place, cells["student"], exercise, score, cells["comment"]))
        if problem:
            problems.append(f"{place}: {problem}")
    if problems:
        raise GradeError("\n".join(problems[:20]))
    return overrides


def by_student(overrides: Iterable[Override], register: Register) -> dict[str, dict[str, Override]]:
    """Each student's overrides by exercise. One that cannot be applied becomes a remark."""
    applied: dict[str, dict[str, Override]] = defaultdict(dict)
    for override in overrides:
        found = register.lookup(override.student)
        if len(found) != 1:
            why = "could be several students; use the id" if found else "is nobody in this class"
            register.remarks.append(f"{override.place} was not applied: {override.student} {why}.")
        elif earlier := applied[found[0].id].get(override.exercise):
            register.remarks.append(
                f"{override.place} was not applied: {earlier.place} is about the same work."
            )
        else:
            register.admit(found[0])
            applied[found[0].id][override.exercise] = override
    return applied


def _names(row: list[str]) -> list[str]:
    names = [" ".join(cell.replace("_", " ").casefold().split()) for cell in row]
    return [_ALIASES.get(name, name) for name in names]


def _is_header(names: list[str]) -> bool:
    return "student" in names and ("score" in names or "comment" in names)


def _score(cell: str, points: float) -> float | None:
    number = sheet.number(cell.removesuffix("%"))
    return number * points / 100 if number is not None and cell.endswith("%") else number
