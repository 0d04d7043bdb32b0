"""Whether `grade batch` passes and fails the same real programs as their own course did.

The programs are the Refactory data set (Hu, Ahmed, Mechtaev, Leong and Roychoudhury, ASE 2019;
githubhuyang/refactory), questions 1, 3 and 4, labelled by that course's grader. Each LAYOUT holds them with
the checks in one style: `course/`, `handins/ID/STUDENT.py` and `expected/ID.json`, {student: passes}.

    python benchmarks/verdicts.py LAYOUT...
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def mismatches(layout, expected_file):
    id = expected_file.stem
    expected = json.loads(expected_file.read_bytes())
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "grader", "batch", layout / "handins" / id, id, "--out", out]
        started = time.perf_counter()
        subprocess.run([*command, "--course", layout / "course"], stdout=subprocess.DEVNULL, check=True)
        seconds = time.perf_counter() - started
        results = map(json.loads, Path(out, "results.jsonl").read_bytes().splitlines())
        passed = {result["student"]: result["passed"] for result in results}
    wrong = sorted(student for student in expected | passed if expected.get(student) != passed.get(student))
    print(f"{layout.name} {id}: {len(expected) - len(wrong)} of {len(expected)} match, in {seconds:.1f} s")
    for student in wrong:
        print(f"  {student}: expected {expected.get(student)}, got {passed.get(student)}")
    return len(wrong)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("layouts", nargs="+", type=Path, metavar="LAYOUT")
    wrong = 0
    for layout in parser.parse_args().layouts:
        files = sorted(layout.glob("expected/*.json")) or sys.exit(f"{layout} has no expected/*.json.")
        wrong += sum(mismatches(layout, file) for file in files)
    sys.exit(f"{wrong} verdicts differ." if wrong else 0)


if __name__ == "__main__":
    main()
