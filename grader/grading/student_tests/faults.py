"""The faulty versions of the module: the exercise's mistakes or, if it has none, mutants."""

import ast
from collections import Counter
from itertools import zip_longest

from msgspec import Struct
from msgspec.structs import replace

from grader.analysis.edits import edits
from grader.analysis.mistaken import apply
from grader.course.kinds.write_tests import is_module, module_files
from grader.course.model import Exercise, Files

MOST_MUTANTS = 30

_KINDS = {
    "comparison": "a wrong comparison",
    "depth": "a line in the wrong block",
    "off_by_one": "something off by one",
    "index": "a wrong index",
    "operator": "a wrong operator",
    "logic": "wrong logic",
    "assignment": "a wrong update of a variable",
    "flow": "a loop that stops or goes on wrongly",
    "value": "a wrong constant",
    "function": "the wrong function called",
    "extra_call": "a missing call",
    "variable": "the wrong variable",
    "extra_line": "a missing step",
}


class FaultyVersion(Struct, frozen=True):
    title: str
    """Students see it, so it says what kind of fault this is and no more."""
    files: Files
    part: str = ""
    hidden: bool = True
    file: str = ""
    line: int = 0
    """Where a mutant differs."""


def mistaken(exercise: Exercise) -> list[FaultyVersion]:
    """One version for each of the exercise's mistakes. Raises GradeError if one does not fit."""
    module = replace(exercise, work_file=f"{exercise.module}.py", solution=module_files(exercise))
    return [
        FaultyVersion(each.say.strip(), apply(module, each), each.part, not each.visible)
        for each in exercise.mistakes
    ]


def mutants(exercise: Exercise) -> list[FaultyVersion]:
    """Mutants from each function in turn. They depend on the text alone, so every machine has the same."""
    right = module_files(exercise)
    groups: dict[tuple[str, str], list[FaultyVersion]] = {}
    for file in sorted(name for name in right if is_module(exercise, name)):
        code = right[file].decode()
        functions = [
            n for n in ast.walk(ast.parse(code)) if isinstance(n, ast.FunctionDef | ast.AsyncFunctionDef)
        ]
        for edit in edits(code):
            names = (f.name for f in functions if f.lineno <= edit.line <= (f.end_lineno or 0))
            place = next(names, exercise.module)
            title = f"{_KINDS.get(edit.kind, 'a slip')} in {place}"
            fault = FaultyVersion(title, {**right, file: edit.source.encode()}, file=file, line=edit.line)
            groups.setdefault((file, title), []).append(fault)
    return [fault for turn in zip_longest(*groups.values()) for fault in turn if fault][:MOST_MUTANTS]


def numbered(faults: list[FaultyVersion]) -> list[FaultyVersion]:
    """Add numbers to titles that occur more than once."""
    counts, seen = Counter(fault.title for fault in faults), Counter[str]()
    found = []
    for fault in faults:
        seen[fault.title] += 1
        is_alone = counts[fault.title] == 1
        found.append(fault if is_alone else replace(fault, title=f"{fault.title} ({seen[fault.title]})"))
    return found
