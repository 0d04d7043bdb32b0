"""Explains a failure whose facts are withheld, from the text of the student's file alone."""

import ast
import re
from collections.abc import Iterator

from msgspec.structs import replace

from grader.analysis.syntax import Function
from grader.diagnosis import name_errors, returns
from grader.diagnosis.attempt import Attempt, own_nodes
from grader.grading.verdict import Finding, Value


def findings(attempt: Attempt) -> Iterator[Finding | None]:
    """Each function of the teacher's that the checks name is looked at as if it had been called."""
    exercise, program = attempt.exercise, attempt.program()
    named = set(re.findall(r"\w+", exercise.code_of(exercise.checks)))
    for wanted in attempt.teachers.tree.body if program.tree.body else ():
        if not isinstance(wanted, Function) or wanted.name not in named:
            continue
        facts = {"call": f"{wanted.name}()", "missing": wanted.name, "actual": Value("None", "None")}
        called = attempt.about(replace(attempt.seen, **facts))
        if not {wanted.name, "*"} & program.bindings[program.tree].keys():
            yield name_errors.missing(called)
        elif called.function:
            yield returns.unwritten(called)
            if _gives_a_value(wanted) and not _gives_a_value(called.function):
                yield returns.nothing(called)


def _gives_a_value(function: Function) -> bool:
    return any(isinstance(n, ast.Return | ast.Yield | ast.YieldFrom) and n.value for n in own_nodes(function))
