"""What the `grade` command says of each program."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from .suite import Suite, lay_out


def batch(
    suite: Suite, programs: dict[str, str], *, seconds: float, jobs: int, **variables
) -> dict[str, dict]:
    """Each program's line of results.jsonl. `variables` are added to the command's environment."""
    with tempfile.TemporaryDirectory() as root:
        _write_course(Path(root, "course"), suite, seconds)
        for name, text in programs.items():
            lay_out(Path(root, "handins", name), {f"{suite.module}.py": text, **suite.given})
        words = ["batch", "handins", suite.module, "--out", "out", "--reveal", "--jobs", str(jobs)]
        done = _grade(root, words, variables, _patience(len(programs), seconds))
        file = Path(root, "out/results.jsonl")
        lines = file.read_bytes().splitlines() if file.exists() else []
    results = {result["student"]: result for result in map(json.loads, lines)}
    # The command exits with 2 when a check is broken, and those are counted from the results.
    if done.returncode not in (0, 2) or results.keys() != programs.keys():
        raise RuntimeError(f"grade batch did not grade everyone on {suite.name}:\n{done.stdout}{done.stderr}")
    return results


def alone(suite: Suite, program: str, *, seconds: float, **variables) -> dict:
    """The result of `grade ID --json`, as a student would run it."""
    with tempfile.TemporaryDirectory() as root:
        _write_course(Path(root, "course"), suite, seconds)
        lay_out(Path(root), {f"{suite.module}.py": program, **suite.given})
        done = _grade(root, [suite.module, "--json"], variables, _patience(1, seconds))
    if not done.stdout:
        raise RuntimeError(f"grade gave no result on {suite.name}:\n{done.stderr}")
    return json.loads(done.stdout)


def _write_course(course, suite, seconds):
    main, exercise = f"{suite.module}.py", course / "exercises" / suite.module
    spec = f"title: Work\nlimits: {{seconds: {seconds:.2f}}}\n"
    lay_out(exercise, {"exercise.yaml": spec, "checks.py": suite.checks, **suite.beside})
    lay_out(exercise / "starter", {main: suite.starter, **suite.given})
    lay_out(course / "solutions", {main: suite.solution} if suite.solution else {})


def _patience(programs, seconds):
    """How long to wait for the command. It is far more than grading takes, and only ends a hang."""
    return 60 + programs * max(5, seconds / 3)


def _grade(root, words, variables, patience):
    kept = {k: v for k, v in os.environ.items() if k != "CI" and not k.startswith(("GITHUB_", "GRADE_"))}
    try:
        return subprocess.run(
            [sys.executable, "-P", "-m", "grader", *words, "--course", "course"],
            cwd=root,
            env=kept | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=patience,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise RuntimeError(f"grade {words[0]} did not end in {patience:.0f} s") from None
