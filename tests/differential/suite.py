"""A suite is a pytest file with its solution. This module reads suites and makes programs to try on them."""

import random
from dataclasses import dataclass, field
from pathlib import Path

from grader.analysis.edits import edits

OWN = Path(__file__).with_name("suites")
ENGINES = Path(__file__).parent.parent / "engine/suites"
REST_OF_THE_SOLUTION = "from work import *\n"


@dataclass(frozen=True, kw_only=True)
class Suite:
    name: str
    checks: str
    solution: str
    module: str = "work"
    starter: str = "# Write your answer here.\n"
    beside: dict[str, bytes] = field(default_factory=dict)
    """The teacher's other files, which lie beside the checks."""
    given: dict[str, bytes] = field(default_factory=dict)
    """The modules that come with the starter, and that every program has beside it."""


def names() -> list[str]:
    """The engine's suites and this folder's. A folder here without checks adds programs to the engine's."""
    return sorted(path.parent.name for root in (ENGINES, OWN) for path in root.glob("*/checks.py"))


def read(name: str) -> Suite:
    return read_folder(OWN / name if (OWN / name / "checks.py").exists() else ENGINES / name)


def read_folder(folder: Path) -> Suite:
    files = {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}
    checks, solution = (files.pop(name).decode() for name in ("checks.py", "work.py"))
    given = {name: text for name, text in files.items() if name.endswith(".py") and name != "conftest.py"}
    beside = {name: text for name, text in files.items() if name not in given}
    return Suite(name=folder.name, checks=checks, solution=solution, beside=beside, given=given)


def written(suite: Suite, kind: str) -> dict[str, str]:
    """The programs in the suite's `right` or `wrong` folder.

    A program that starts with `from work import *` gets the solution's text in place of that line,
    so it needs to hold only what it does differently.
    """
    return {
        f"{kind}_{path.stem}": path.read_text(encoding="utf-8").replace(REST_OF_THE_SOLUTION, suite.solution)
        for path in sorted((OWN / suite.name / kind).glob("*.py"))
    }


def mutants(suite: Suite, count: int, seed: int) -> dict[str, str]:
    """A seeded sample of the programs one edit away from the solution. A larger one extends a smaller one."""
    every = list(enumerate(edits(suite.solution))) if count else []
    random.Random(f"{seed} {suite.name}").shuffle(every)
    return {f"mutant_{number}_line_{edit.line}": edit.source for number, edit in every[:count]}


def lay_out(folder: Path, files: dict[str, str | bytes]) -> Path:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder
