"""What plain pytest says of each program, with the checks and the program in one process."""

import ast
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from .suite import Suite, lay_out

SERVER = Path(__file__).with_name("pytest_server.py")


@dataclass(frozen=True)
class Outcome:
    names: list[str]
    """The checks, in order. It is empty if they could not be collected."""
    passed: list[bool]
    missing: str | None
    """The name that the checks could not import from the program, if that stopped their collection."""
    slowest: float
    """The CPU seconds of the slowest check."""
    is_success: bool
    """Whether pytest would exit with 0."""


def run(
    suite: Suite, programs: dict[str, str], *, seconds: float, jobs: int, seed: int = 0
) -> dict[str, Outcome]:
    """Each program's outcome. One that needs more than `seconds` for a check, or a gigabyte, has none.

    The grader fails only the checks that use a name which the program lacks, where pytest collects nothing.
    So such a program is run again with that one name taken out of the checks' imports. The checks that use
    it then fail with a NameError, and the others get their own verdict.
    """
    outcomes = _run_once(suite, programs, seconds, jobs, seed)
    for name, outcome in list(outcomes.items()):
        if outcome.missing and (checks := _without_import(suite, outcome.missing)):
            del outcomes[name]
            again = replace(suite, checks=checks)
            outcomes |= run(again, {name: programs[name]}, seconds=seconds, jobs=1, seed=seed)
    return outcomes


def _run_once(suite, programs, seconds, jobs, seed):
    with tempfile.TemporaryDirectory() as root:
        shared = {"checks.py": suite.checks, **suite.beside, **suite.given}
        folders = {
            name: lay_out(Path(root, name), shared | {f"{suite.module}.py": text})
            for name, text in programs.items()
        }
        job = {"module": suite.module, "libraries": _libraries(suite), "folders": list(folders.values())}
        environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
        environment |= {
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            "PYTHONHASHSEED": str(seed),
            "MPLBACKEND": "Agg",
            "OMP_NUM_THREADS": "1",  # A library's threads would not survive the fork.
            "CI": "1",  # Hypothesis then tries the same examples on every run, with no deadline.
        }
        subprocess.run(
            [sys.executable, "-P", SERVER],
            input=json.dumps(job | {"seconds": seconds, "jobs": jobs, "seed": seed}, default=str).encode(),
            cwd=tempfile.mkdtemp(dir=root),
            env=environment,
            stdout=subprocess.DEVNULL,
            check=True,
        )
        files = {name: folder / "outcome.json" for name, folder in folders.items()}
        return {
            name: Outcome(**json.loads(file.read_bytes())) for name, file in files.items() if file.exists()
        }


def _libraries(suite):
    """What the checks and the solution import, so that no run pays for it."""
    found = set()
    for node in (*ast.parse(suite.checks).body, *ast.parse(suite.solution).body):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module:
            found.add(node.module)
    return sorted(found - {suite.module, *(Path(name).stem for name in suite.beside | suite.given)})


def _without_import(suite, name):
    """The checks, less their import of that name from the program. It is None if they have no such import."""
    tree = ast.parse(suite.checks)
    before = ast.unparse(tree)

    class Remover(ast.NodeTransformer):
        def visit_ImportFrom(self, node):
            if node.module == suite.module:
                node.names = [alias for alias in node.names if alias.name != name]
            return node if node.names else ast.Pass()

    after = ast.unparse(Remover().visit(tree))
    return None if after == before else after
