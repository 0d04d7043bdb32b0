"""Builds a one-exercise course, and runs a submission through the engine."""

from support import source, write

from grader.course.model import Exercise, Limits
from grader.grading.engine import Engine


def exercise_in(
    root, checks=None, *, cases=(), solution=None, starter=None, seconds=2, beside=None, **limits
):
    folder = write(root / "course/exercises/work", {"exercise.yaml": "title: Work\n", **(beside or {})})
    if checks is not None:
        write(folder, {"checks.py": checks})
    return Exercise(
        id="work",
        title="Work",
        folder=folder,
        cases=tuple(cases),
        checks=None if checks is None else folder / "checks.py",
        starter=files(starter or {}),
        solution=files(solution or {}),
        limits=Limits(seconds=seconds, **limits),
    )


def files(code):
    named = code if isinstance(code, dict) else {"work.py": code}
    return {name: text if isinstance(text, bytes) else source(text) for name, text in named.items()}


def run(root, code, checks=None, **options):
    with Engine([root / "course"]) as engine:
        return engine.run(exercise_in(root, checks, **options), files(code))


def causes(verdict):
    return [seen.cause for seen in verdict.observations]
