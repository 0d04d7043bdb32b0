"""Signs that a handed-in file is not what its name says. Nothing here runs any code."""

import ast
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property

from grader.analysis.syntax import tree_of
from grader.course.course import Course
from grader.course.decoding import python_text, source_of
from grader.course.files import defined_in
from grader.course.model import Exercise
from grader.course.problems import SpecError


def is_text(code: bytes) -> bool:
    """Whether Python can read a file's characters. TextEdit saves rich text under any name."""
    text = python_text(code)
    return text is not None and "\0" not in text and not text.startswith("{\\rtf")


class Mixups:
    def __init__(self, course: Course) -> None:
        self._course = course
        self._signs: dict[str, tuple[set[str], set[str]]] = {}

    def has_work_on(self, exercise: Exercise, code: bytes) -> bool:
        """Whether code has the tests, the functions or the texts that an exercise asks for."""
        if exercise.module:
            imports = re.search(rf"\b(?:from|import)\b.{{0,200}}\b{exercise.module}\b", source_of(code))
            return bool(imports) and _binds(code, r"test\w*")
        names, texts = self._of(exercise)
        if names:
            return self._defines(exercise, code)
        # A program's saved output and its tests have its texts too, but they print nothing.
        prints = re.search(r"\b(?:print|input|write|exit)\s*\(", source_of(code))
        return bool(prints) and 0 < len(texts) <= 2 * _count(texts, code)

    def _defines(self, exercise: Exercise, code: bytes) -> bool:
        """Whether code defines most of what an exercise asks for."""
        names = self._of(exercise)[0]
        return 2 * sum(_binds(code, name) for name in names) > len(names)

    def defined_instead(self, exercise: Exercise, code: bytes) -> str | None:
        """The exercise whose functions are in code that has none of this one's."""
        names = self._of(exercise)[0]
        if not names or b"import *" in code or any(_binds(code, name, loosely=True) for name in names):
            return None
        return next((other.id for other in self._exercises if self._defines(other, code)), None)

    def printed_instead(self, exercise: Exercise, code: bytes) -> str | None:
        """The exercise whose texts are in a program that has none of this one's. It may still be right."""
        names, texts = self._of(exercise)
        if names or not texts or _count(texts, code):
            return None
        others = (other for other in self._exercises if other.id != exercise.id)
        for other in others:
            texts = self._of(other)[1]
            if 2 * _count(texts, code) > len(texts) or self._defines(other, code):
                return other.id
        return None

    @cached_property
    def _exercises(self) -> list[Exercise]:
        found = []
        for entry in self._course.contents():
            with suppress(SpecError):
                found += [self._course.exercise(entry.id)] if entry.kind == "exercise" else []
        return [exercise for exercise in found if exercise.kind == "code"]

    def _of(self, exercise: Exercise) -> tuple[set[str], set[str]]:
        """The functions and classes that its checks use, and the texts in its solution."""
        if exercise.id not in self._signs:
            solution = exercise.solution.get(exercise.main, b"")
            calls = [case.call or "" for case in exercise.cases]
            names = {*defined_in(solution), *defined_in(exercise.starter.get(exercise.main, b""))}
            names = names or {name for call in calls for name in re.findall(r"^\w+", call)}
            checks = map(exercise.code_of, (exercise.checks, exercise.visible_checks))
            used = set(re.findall(r"\w+", " ".join([*checks, *calls])))
            constants = (node.value for node in ast.walk(tree_of(solution)) if isinstance(node, ast.Constant))
            texts = {text.strip() for text in constants if isinstance(text, str) and len(text.strip()) > 3}
            self._signs[exercise.id] = (names & used) - {"main"}, texts - {"__main__"}
        return self._signs[exercise.id]


def _binds(code: bytes, name: str, loosely: bool = False) -> bool:
    """Whether the code defines `name`. It is searched as text, as it may not parse, or be a notebook."""
    other_ways = rf"|import\b.{{0,200}}\b{name}\b|\b{name}\b[\w, ]{{0,200}}=" if loosely else ""
    return bool(re.search(rf"(?:def|class) +{name}\b{other_ways}", source_of(code)))


def _count(texts: Iterable[str], code: bytes) -> int:
    lowered = source_of(code).casefold()
    return sum(text.casefold() in lowered for text in texts)
