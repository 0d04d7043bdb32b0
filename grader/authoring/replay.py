"""The laziest submission: one that has learnt the visible cases by heart, and can do nothing else."""

import ast
from collections import defaultdict

from grader.course import literals
from grader.course.model import Case
from grader.diagnosis.attempt import value_of

_START = """\
import builtins, sys
from math import inf, nan
import math

def _given(*args, **kwargs):
    return args, kwargs

def _error(name):
    return getattr(builtins, name, None) or type(name, (Exception,), {})
"""


def program(cases: tuple[Case, ...]) -> tuple[str, tuple[Case, ...]]:
    """Its source, and the cases that it replays: runs of the program, and calls with literal arguments."""
    bodies: dict[str, list[str]] = defaultdict(list)
    replayed = []
    for case in cases:
        if case.call is None:
            bodies[""] += [
                f"if _typed.split() == {case.stdin.split()!r}:",
                *_effects(case, "sys.stdout.flush()"),
            ]
        elif call := _plain_call(case.call):
            name, arguments = call
            bodies[name] += [f"if _given(*args, **kwargs) == {arguments}:", *_effects(case, "return")]
        else:
            continue
        replayed.append(case)
    lines = [_START]
    for name, body in bodies.items():
        as_program = ['if __name__ == "__main__":', "    _typed = sys.stdin.read()"]
        head = [f"def {name}(*args, **kwargs):"] if name else as_program
        lines += [*head, *("    " + line for line in body), ""]
    return "\n".join(lines), tuple(replayed)


def _effects(case: Case, otherwise: str) -> list[str]:
    printing = [f"    print({case.prints!r})"] if case.prints else []
    if case.raises:
        return [*printing, f"    raise _error({case.raises.rpartition('.')[2]!r})()"]
    return [*printing, f"    return (\n{case.returns}\n)" if case.returns is not None else f"    {otherwise}"]


def _plain_call(source: str) -> tuple[str, str] | None:
    match literals.syntax(source.strip()):
        case ast.Module([ast.Expr(ast.Call(ast.Name(name), arguments, keywords))]):
            if ... not in map(value_of, (*arguments, *(keyword.value for keyword in keywords))):
                return name, ast.unparse(ast.Call(ast.Name("_given"), arguments, keywords))
    return None
