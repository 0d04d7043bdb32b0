"""The files that grading reads: what a rerun watches, and what travels to a cluster or an autograder."""

from collections.abc import Iterable
from pathlib import Path

from grader.course.course import Course
from grader.course.files import walk


def within_quizzes(course: Course, ids: Iterable[str]) -> set[str]:
    """The exercises that these quizzes ask, whose points are part of the quizzes' own."""
    quizzes = (id for id in ids if course.lookup(id) == "quiz")
    return {source.id for quiz in quizzes for source in course.quiz_source(quiz)[1]}


def files(course: Course, ids: Iterable[str]) -> list[Path]:
    names = {id.partition(".")[0] for id in ids}
    places = [course.root / "templates", *map(course.quiz_path, names)]
    names |= within_quizzes(course, names)
    solutions = course.root / "solutions"
    for name in names:
        places += [
            course.root / "exercises" / name,
            *(solutions / f"{name}{end}" for end in ("", ".py", ".ipynb", ".md")),
        ]
    found = (path for place in places for path in ([place] if place.is_file() else walk(place)))
    return sorted(found, key=Path.as_posix)
