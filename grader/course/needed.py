"""The files that grading reads: what a rerun watches, and what travels to a cluster or an autograder."""

from collections.abc import Iterable
from pathlib import Path

from grader.course.course import Course
from grader.course.files import walk


def files(course: Course, ids: Iterable[str]) -> list[Path]:
    names = {id.partition(".")[0] for id in ids}
    places = [course.root / "templates"]
    for quiz in [name for name in names if course.lookup(name) == "quiz"]:
        places.append(course.quiz_path(quiz))
        names |= {source.id for source in course.quiz_source(quiz)[1]}
    solutions = course.root / "solutions"
    for name in names:
        places += [course.root / "exercises" / name, solutions / name, solutions / f"{name}.py"]
    found = (path for place in places for path in ([place] if place.is_file() else walk(place)))
    return sorted(found, key=Path.as_posix)
