"""A program that gives the expected answer to each visible case, and can do nothing else."""

import ast
from collections import defaultdict

from grader.course import literals
from grader.course.model import NONZERO, Case
from grader.diagnosis.attempt import value_of

_START = """\
import builtins, pathlib, sys
from math import inf, nan
import math

def _given(*args, **kwargs):
    return args, kwargs

def _write(name, text):
    pathlib.Path(name).parent.mkdir(parents=True, exist_ok=True)
    pathlib.Path(name).write_text(text)

def _error(name):
    return getattr(builtins, name, None) or type(name, (Exception,), {})
"""


def program(cases: tuple[Case, ...]) -> tuple[str, tuple[Case, ...]]:
    """The program's source, and the cases that it replays: plain runs, and calls with literal arguments."""
    bodies: dict[str, list[str]] = defaultdict(list)
    replayed = []
    for case in cases:
        if case.dialogue or case.patterns or case.files:
            continue
        if case.call is None:
            bodies[""] += [
                f"if (_typed.split(), sys.argv[1:]) == {(case.stdin.split(), list(case.args))!r}:",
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
    printing = [f"    print({text!r})" for text in ([case.prints] if case.prints else case.texts)]
    printing += [f"    _write({name!r}, {case.written.get(name, '')!r})" for name in case.writes]
    if case.exits is not None and not case.raises:
        return [*printing, f"    sys.exit({1 if case.exits == NONZERO else int(case.exits)})"]
    if case.raises:
        return [*printing, f"    raise _error({case.raises.rpartition('.')[2]!r})()"]
    return [*printing, f"    return (\n{case.returns}\n)" if case.returns is not None else f"    {otherwise}"]


def _plain_call(source: str) -> tuple[str, str] | None:
    match literals.syntax(source.strip()):
        case ast.Module([ast.Expr(ast.Call(ast.Name(name), arguments, keywords))]):
            if ... not in map(value_of, (*arguments, *(keyword.value for keyword in keywords))):
                return name, ast.unparse(ast.Call(ast.Name("_given"), arguments, keywords))
    return None
