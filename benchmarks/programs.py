"""Verdicts and times beside check50's, on programs that talk with the user, take arguments and write files.

LAYOUT holds each problem in both forms: `checks/ID/` for check50, and `course/` for `grade`. The programs
are `programs/ID/NAME/ID.py`. A case has the same name as its check. check50 runs offline.

    python benchmarks/programs.py LAYOUT --check50 PATH
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

GRADE = [sys.executable, "-P", "-m", "grader"]


def timed(command, folder):
    started = time.perf_counter()
    done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    return done.stdout, time.perf_counter() - started


def compare(layout, check50, folder):
    """Both times, whether the verdicts agree, and for each check that check50 ran whether it agrees."""
    id = folder.parent.name
    printed, our_time = timed([*GRADE, id, f"{id}.py", "--json", "--course", layout / "course"], folder)
    ours = {check["name"]: check["status"] == "passed" for check in json.loads(printed)["checks"]}
    printed, their_time = timed([check50, "--dev", layout / "checks" / id, "-o", "json"], folder)
    theirs = {check["description"].strip(): check["passed"] for check in json.loads(printed)["results"]}
    agreed = {name: theirs[name] == passed for name, passed in ours.items() if theirs[name] is not None}
    for name in (name for name, agrees in agreed.items() if not agrees):
        print(f"  {id}/{folder.name}: {name}: check50 {'passes' if theirs[name] else 'fails'} it", flush=True)
    return our_time, their_time, all(ours.values()) == all(theirs.values()), list(agreed.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("layout", type=lambda text: Path(text).resolve())
    parser.add_argument("--check50", required=True)
    options = parser.parse_args()
    layout, rows, as_classes = options.layout, [], 0.0
    for problem in sorted((layout / "programs").iterdir()):
        own = [compare(layout, options.check50, folder) for folder in sorted(problem.iterdir())]
        with tempfile.TemporaryDirectory() as out:
            command = [*GRADE, "batch", problem, problem.name, "--out", out, "--course", layout / "course"]
            as_classes += timed(command, layout)[1]
        ratio = statistics.median(theirs / ours for ours, theirs, *_ in own)
        print(f"{problem.name}: {len(own)} programs, {ratio:.1f} times as fast", flush=True)
        rows += own
    ours, theirs, verdicts, checks = zip(*rows, strict=True)
    every_check = [agrees for each in checks for agrees in each]
    print(f"The same verdict: {sum(verdicts)} of {len(rows)} programs")
    print(f"The same result: {sum(every_check)} of {len(every_check)} checks")
    print(f"One command each: {sum(ours):.1f} s, {sum(theirs) / sum(ours):.1f} times as fast")
    print(f"One batch a problem: {as_classes:.1f} s, {sum(theirs) / as_classes:.1f} times as fast")


if __name__ == "__main__":
    main()
