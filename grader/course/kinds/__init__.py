"""The kinds of exercise. The kind `fill_in` is the class `FillIn` of the file `fill_in.py`, and so on."""

from functools import cache
from importlib import import_module
from typing import cast

from grader.course.kind import Kind
from grader.course.model import Exercise


@cache
def named(name: str) -> type[Kind]:
    return cast(type[Kind], getattr(import_module(f"{__name__}.{name}"), name.title().replace("_", "")))


def of(exercise: Exercise) -> Kind:
    return named(exercise.kind)(exercise)
