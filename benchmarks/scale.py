"""Whether a class ten times as large takes ten times as long, and how much memory it needs.

    python benchmarks/scale.py [--size 1000] [--jobs N]

The classes are made here. Every program is right, and no two files are the same.
"""

import argparse
import bisect
import itertools
import os
import sys
import tempfile
from pathlib import Path

from batch_runs import CASES, batch, write_course

MOST_GROWTH = 11
MOST_MEGABYTES = 500
PROGRAMS = (
    "def place(x, row):\n    for i, {0} in enumerate(row):\n        if x <= {0}:\n            return i\n"
    "    return len(row)\n",
    "def place(x, row):\n    {0} = 0\n    while {0} < len(row) and row[{0}] < x:\n"
    "        {0} += 1\n    return {0}\n",
    "def place(x, row):\n    return sum(1 for {0} in row if {0} < x)\n",
)


def make_class(folder, size):
    folder.mkdir()
    for n, program in zip(range(size), itertools.cycle(PROGRAMS)):
        (folder / f"s{n}.py").write_text(program.format(f"item{n}"), encoding="utf-8")
    return folder


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--size", type=int, default=1000, help="of the smaller class")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    arguments = [(7 * n % 20, list(range(0, 3 * n, 3))) for n in range(11)]
    cases = [(f"place({x}, {row})", bisect.bisect_left(row, x)) for x, row in arguments]
    runs = []
    with tempfile.TemporaryDirectory() as root:
        course = write_course(Path(root, "course"), CASES, cases, PROGRAMS[0].format("item"), seconds=2)
        for size in (options.size, 10 * options.size):
            run = batch(course, make_class(Path(root, f"class{size}"), size), options.jobs, weigh=True)
            assert all(run.passed.values()), "A right program failed."
            print(f"{size:6} programs: {run.seconds:5.1f} s, {run.megabytes:.0f} MB (most {MOST_MEGABYTES})")
            runs.append(run)
    growth = runs[1].seconds / runs[0].seconds
    print(f"Ten times the class takes {growth:.1f} times as long (at most {MOST_GROWTH}).")
    return growth > MOST_GROWTH or runs[1].megabytes > MOST_MEGABYTES


if __name__ == "__main__":
    sys.exit(main())
