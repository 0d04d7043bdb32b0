import pytest
from support import source, write

from grader.api import Audience, Grader
from grader.course.course import Course
from grader.submissions.task import Submission, Task


@pytest.fixture(scope="module")
def grader(tmp_path_factory):
    with Grader(tmp_path_factory.mktemp("empty")) as grader:
        yield grader


@pytest.fixture
def course(tmp_path):
    return Course(tmp_path)


@pytest.fixture
def exercise(course):
    """Write the exercise `work`, and read it."""

    def exercise(spec="", *, solution=None, checks=None):
        files = {
            "exercises/work/exercise.yaml": b"title: Work\n" + source(spec),
            "exercises/work/checks.py": checks,
            "solutions/work.py": solution,
        }
        write(course.root, {name: text for name, text in files.items() if text})
        return Course(course.root).exercise("work")

    return exercise


@pytest.fixture
def grade_part(grader, course):
    """Some code as it is graded for an audience, on any exercise, whether or not it is on disk."""

    def grade_part(exercise, code, audience=Audience.TEACHER, **modules):
        files = {exercise.main: code, **{f"{name}.py": text for name, text in modules.items()}}
        handed = {n: t if isinstance(t, bytes) else source(t) for n, t in files.items()}
        task = Task(student="", id=exercise.id, submissions=(Submission(exercise=exercise.id, files=handed),))
        holding = Course(course.root)
        holding.exercise = lambda *_: exercise
        return grader.grade(holding, task, audience)[0]

    return grade_part


@pytest.fixture
def graded(grader, grade_part):
    """The verdict on some code, with or without the search for a repair."""

    def graded(exercise, code, *, repair=False, **more):
        part = grade_part(exercise, code, **more)
        return (grader.repair(part) if repair else part).verdict

    return graded


@pytest.fixture
def runs(grader, monkeypatch):
    """The files of every run that the engine makes from here on."""
    made, run = [], grader.marking.engine.run

    def counted(exercise, files, **options):
        made.append(files)
        return run(exercise, files, **options)

    monkeypatch.setattr(grader.marking.engine, "run", counted)
    return made
