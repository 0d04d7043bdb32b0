"""Turns the lines that a process has recorded into steps through the student's statements."""

import ast
from collections.abc import Sequence

from msgspec.structs import replace

from grader.analysis.syntax import Function
from grader.diagnosis.attempt import Attempt
from grader.sandbox.trouble import Traced

_MOST_FILES = 20


def tidied(attempt: Attempt, steps: Sequence[Traced]) -> tuple[tuple[Traced, ...], dict[str, str]]:
    """With the text of their files. The process may say anything, so a step on no real line is dropped."""
    files = list(dict.fromkeys(step.file for step in steps))[:_MOST_FILES]
    sources = {file: attempt.text(file) for file in files}
    lengths = {file: text.count("\n") + 1 if text else 0 for file, text in sources.items()}
    real = [step for step in steps if 0 < step.line <= lengths.get(step.file, 0)]
    return _by_statement(attempt, real), sources


def _by_statement(attempt: Attempt, steps: Sequence[Traced]) -> tuple[Traced, ...]:
    """One step for a statement of several lines, and none for a definition or an import."""
    starts = {file: _statements(attempt, file) for file in {step.file for step in steps}}
    kept: list[Traced] = []
    for step in steps:
        node = starts[step.file].get(step.line)
        is_definition = isinstance(node, Function | ast.ClassDef | ast.Import | ast.ImportFrom)
        if is_definition and not (step.is_call or step.raises):
            continue
        step = replace(step, line=node.lineno) if node else step
        last = kept[-1] if kept else None
        if last and not last.is_call and (last.frame, last.line) == (step.frame, step.line):
            step = replace(
                step,
                changes={**last.changes, **step.changes},
                shown=last.shown + step.shown,
                typed=last.typed + step.typed,
            )
            kept.pop()
        kept.append(step)
    return tuple(kept)


def _statements(attempt: Attempt, file: str) -> dict[int, ast.stmt]:
    """The statement that each line is a part of. A block's own lines are those of its head."""
    found: dict[int, ast.stmt] = {}
    for node in attempt.program(file).nodes:
        if isinstance(node, ast.stmt):
            body = getattr(node, "body", None) or getattr(node, "cases", None)
            first = min([node.lineno, *(each.lineno for each in getattr(node, "decorator_list", ()))])
            last = max(node.lineno, getattr(body[0], "lineno", 0) - 1) if body else node.end_lineno or first
            found |= dict.fromkeys(range(first, last + 1), node)
    return found
