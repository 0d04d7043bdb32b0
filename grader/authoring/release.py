"""What a release holds: the students' copy of a course, or all of it for practice."""

from collections.abc import Iterator
from pathlib import Path

from grader.api import Grader
from grader.authoring import students_copy
from grader.course import files
from grader.course.course import Course
from grader.course.model import Entry, Files
from grader.course.problems import Problem, SpecError
from grader.course.yaml_write import dump
from grader.errors import GradeError


def check(course: Course) -> list[Entry]:
    """The course's entries, once every version of each is known to load."""
    if course.released:
        raise GradeError(f"{course.root} is already a students' copy. Release the course that it came from.")
    entries, problems = course.outline()
    for entry in entries:
        try:
            if entry.kind != "lesson":
                sources = (
                    course.quiz_source(entry.id)[1] if entry.kind == "quiz" else [course.source(entry.id)]
                )
                for source in sources:
                    for number in range(source.versions):
                        source.version(number)
        except SpecError as error:
            problems += error.problems
    if problems:
        raise SpecError(problems)
    if not entries:
        raise GradeError("The course is empty. Add an exercise with `grade new code ID`.")
    return entries


def for_practice(course: Course) -> Files:
    entries = check(course)
    everything = _copied(course.root, "exercises", "solutions", "quizzes", "lessons", "templates")
    return {"course.yaml": _settings(course, entries, released=False), **dict(everything)}


def for_students(course: Course) -> Files:
    entries = check(course)
    release = {"course.yaml": _settings(course, entries, released=True)}
    release |= _copied(course.root, "lessons", "templates")
    problems: list[Problem] = []
    with Grader(course.root) as grader:
        for entry in entries:
            try:
                if entry.kind == "exercise":
                    own = students_copy.exercise_files(course.source(entry.id), grader)
                    release |= {f"exercises/{entry.id}/{name}": content for name, content in own.items()}
                elif entry.kind == "quiz":
                    release[f"quizzes/{entry.id}.yaml"] = students_copy.quiz_file(
                        *course.quiz_source(entry.id), grader
                    )
            except SpecError as error:
                problems += error.problems
    if problems:
        raise SpecError(problems)
    return release


def fewer_mistakes(course: Course, copy: Course) -> list[str]:
    """The exercises with a known mistake that the students' copy cannot recognise."""
    sources = (course.source(entry.id) for entry in course.contents() if entry.kind == "exercise")
    with_mistakes = (source for source in sources if source.task.mistakes)
    return [s.id for s in with_mistakes if len(copy.source(s.id).task.mistakes) < len(s.task.mistakes)]


def _settings(course: Course, entries: list[Entry], released: bool) -> bytes:
    order = [{entry.kind: entry.id} for entry in entries]
    return dump({"title": course.title, **({"released": True} if released else {}), "order": order}).encode()


def _copied(root: Path, *folders: str) -> Iterator[tuple[str, bytes]]:
    for folder in folders:
        for path in files.walk(root / folder):
            yield path.relative_to(root).as_posix(), path.read_bytes()
