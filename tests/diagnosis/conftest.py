import pytest
from support import source, write

from grader.course.course import Course
from grader.grading.judge import Judge
from grader.submissions.submission import Submission


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    with Judge(Course(tmp_path_factory.mktemp("empty"))) as judge:
        yield judge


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
def graded(judge):
    """The verdict on some code, with or without the search for a repair."""

    def graded(exercise, code, *, repair=False, **modules):
        files = {exercise.main: code, **{f"{name}.py": text for name, text in modules.items()}}
        submission = Submission(files={n: t if isinstance(t, bytes) else source(t) for n, t in files.items()})
        verdict = judge.grade(exercise, submission)
        return judge.repair(exercise, submission, verdict) if repair else verdict

    return graded


@pytest.fixture
def runs(judge, monkeypatch):
    """The files of every run that the engine makes from here on."""
    made, run = [], judge.engine.run

    def counted(exercise, files, **options):
        made.append(files)
        return run(exercise, files, **options)

    monkeypatch.setattr(judge.engine, "run", counted)
    return made
