"""What a release holds: the students' copy of a course, or all of it for practice."""

from collections.abc import Collection
from pathlib import Path

import msgspec

from grader.api import Grader
from grader.authoring import selection, students_copy
from grader.course import files, needed
from grader.course.course import Course
from grader.course.model import Entry, Files
from grader.course.problems import Problem, SpecError
from grader.course.yaml_write import dump
from grader.errors import GradeError


def check(course: Course, chosen: Collection[Entry] | None = None) -> list[Entry]:
    """The chosen entries, or all, in the course's order, once every version of each is known to load."""
    if course.released:
        raise GradeError(f"{course.root} is already a students' copy. Release the course that it came from.")
    entries, problems = course.outline()
    if chosen is not None:  # a later week may be unfinished
        entries, problems = [entry for entry in entries if entry in chosen], []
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


def for_practice(course: Course, chosen: Collection[Entry] | None = None) -> Files:
    entries = check(course, chosen)
    release = _shared(course, entries, released=False)
    if len(entries) == len(course.contents()):
        return release | _copied(course.root, "exercises", "solutions", "quizzes")
    graded = needed.files(course, [entry.id for entry in entries if entry.kind != "lesson"])
    return release | {path.relative_to(course.root).as_posix(): path.read_bytes() for path in graded}


def for_students(course: Course, chosen: Collection[Entry] | None = None) -> Files:
    entries = check(course, chosen)
    release = _shared(course, entries, released=True)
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
    sources = (course.source(entry.id) for entry in copy.contents() if entry.kind == "exercise")
    with_mistakes = (
        s for s in sources if any(each.replace for each in s.task.mistakes) and not s.task.module
    )
    return [s.id for s in with_mistakes if len(copy.source(s.id).task.mistakes) < len(s.task.mistakes)]


def _shared(course: Course, entries: list[Entry], released: bool) -> dict[str, bytes]:
    """What is the same for students and for practice."""
    settings: dict[str, object] = {"title": course.title, **({"released": True} if released else {})}
    settings["order"] = [{entry.kind: entry.id} for entry in entries]
    assignments = {}
    for id, assignment in course.assignments.items():
        work = [{entry.kind: entry.id} for entry in assignment.entries if entry in entries]
        if any("lesson" not in step for step in work):
            assignments[id] = msgspec.to_builtins(course.settings.assignments[id]) | {"work": work}
    if assignments:
        settings |= {"timezone": course.settings.timezone, "assignments": assignments}
    whole = len(entries) == len(course.contents())
    lessons = _copied(course.root, "lessons") if whole else selection.lesson_files(course, entries)
    return {"course.yaml": dump(settings).encode(), **lessons, **_copied(course.root, "templates")}


def _copied(root: Path, *folders: str) -> dict[str, bytes]:
    paths = (path for folder in folders for path in files.walk(root / folder))
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in paths}
