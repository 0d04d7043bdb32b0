"""Verdicts and times beside check50's, on programs that talk with the user, take arguments and write files.

LAYOUT holds each problem in both forms: `checks/ID/` for check50, and `course/` for `grade`. The programs
are `programs/ID/NAME/ID.py`. A case has the same name as its check, and each exercise has one point.
check50 runs offline.

    python benchmarks/programs.py LAYOUT --check50 PATH
"""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

GRADE = [sys.executable, "-P", "-m", "grader"]
TARGET = 5


class Row(NamedTuple):
    our_time: float
    shown_time: float
    their_time: float
    passed: bool
    they_passed: bool
    agreed: list[bool]
    """For each check that check50 ran, whether its result is the same."""


def timed(command, folder):
    started = time.perf_counter()
    done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    if done.returncode > 1:
        sys.exit(f"In {folder}: {done.stderr.decode() or done.stdout.decode()}")
    return done.stdout, time.perf_counter() - started


def until_shown(command, folder):
    """The time to the score's line. The search for a repair comes after it, and `--json` waits for that."""
    started = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as process:
        next(line for line in process.stdout if b"Score: " in line)
        seconds = time.perf_counter() - started
        process.stdout.read()
    return seconds


def compare(layout, check50, folder):
    id = folder.parent.name
    command = [*GRADE, id, f"{id}.py", "--course", layout / "course"]
    shown_time = until_shown(command, folder)
    printed, our_time = timed([*command, "--json"], folder)
    ours = {check["name"]: check["status"] == "passed" for check in json.loads(printed)["checks"]}
    printed, their_time = timed([check50, "--dev", layout / "checks" / id, "-o", "json"], folder)
    theirs = {check["description"].strip(): check["passed"] for check in json.loads(printed)["results"]}
    agreed = {name: theirs[name] == passed for name, passed in ours.items() if theirs[name] is not None}
    for name in (name for name, agrees in agreed.items() if not agrees):
        print(f"  {id}/{folder.name}: {name}: check50 {'passes' if theirs[name] else 'fails'} it", flush=True)
    return Row(
        our_time, shown_time, their_time, all(ours.values()), all(theirs.values()), list(agreed.values())
    )


def as_a_class(layout, problem):
    """Whether each program passes, by its name, and the time of the batch."""
    with tempfile.TemporaryDirectory() as out:
        command = [*GRADE, "batch", problem, problem.name, "--out", out, "--course", layout / "course"]
        seconds = timed(command, layout)[1]
        with open(Path(out, "grades.csv"), encoding="utf-8-sig") as file:
            return {row["student"]: row[problem.name] == "1" for row in csv.DictReader(file)}, seconds


def report(what, rows, our_time=None):
    """Prints both times, and returns their ratio."""
    ours, theirs = our_time or sum(row.our_time for row in rows), sum(row.their_time for row in rows)
    times = f"{ours:.1f} s against {theirs:.1f} s"
    print(f"{what}: {len(rows)} programs, {times}, {theirs / ours:.1f} times as fast", flush=True)
    return theirs / ours


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("layout", type=lambda text: Path(text).resolve())
    parser.add_argument("--check50", required=True)
    options = parser.parse_args()
    layout, rows, as_classes = options.layout, [], 0.0
    for problem in sorted((layout / "programs").iterdir()):
        own = {folder.name: compare(layout, options.check50, folder) for folder in sorted(problem.iterdir())}
        passed, seconds = as_a_class(layout, problem)
        if passed != {name: row.passed for name, row in own.items()}:
            sys.exit(f"{problem.name}: the batch gives other verdicts than the single commands.")
        report(problem.name, own.values())
        rows += own.values()
        as_classes += seconds
    checks = [agrees for row in rows for agrees in row.agreed]
    print(f"The same verdict: {sum(row.passed == row.they_passed for row in rows)} of {len(rows)} programs")
    print(f"The same result: {sum(checks)} of {len(checks)} checks")
    for what, passed in (("Those that pass", True), ("Those that fail", False)):
        if some := [row for row in rows if row.passed == passed]:
            report(what, some)
    report("Until the terminal shows the score", rows, sum(row.shown_time for row in rows))
    ratios = report("One command each", rows), report("One batch a problem", rows, as_classes)
    sys.exit(min(ratios) < TARGET)


if __name__ == "__main__":
    main()
