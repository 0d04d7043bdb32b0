"""How fast `grade batch` grades a class, against one pytest process a submission on the same cores.

Confinement is on and every output is written. The class is question 1's correct programs if REFACTORY
names a folder with `course/` (its checks as YAML cases) and `handins/q1/`; otherwise one is made here,
in which no two files are the same. The slow peers grade a sample of it.

    python benchmarks/batch.py [REFACTORY] [--peers BIN] [--rounds 3]
    python benchmarks/batch.py --scale      # 1,000 against 10,000 submissions, with memory
"""

import argparse
import bisect
import contextlib
import itertools
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import batch_peers
import psutil

from grader.batch.pool import processors
from grader.course.course import Course

STYLES = {
    "YAML cases": 22,
    "pytest, student fixture": 16,
    "pytest, plain imports": 9,
    "the same, holding state": 9,
}
MOST_GROWTH = 11
MOST_MEGABYTES = 500
SAMPLE = 40
PROGRAMS = (
    "def place(x, row):\n    for i, {0} in enumerate(row):\n        if x <= {0}:\n            return i\n"
    "    return len(row)\n",
    "def place(x, row):\n    {0} = 0\n    while {0} < len(row) and row[{0}] < x:\n"
    "        {0} += 1\n    return {0}\n",
    "def place(x, row):\n    return sum(1 for {0} in row if {0} < x)\n",
)


def made_class(folder, size):
    folder.mkdir()
    for n, program in zip(range(size), itertools.cycle(PROGRAMS)):
        (folder / f"s{n}.py").write_text(program.format(f"item{n}"))
    rows = [list(range(0, 3 * n, 3)) for n in range(11)]
    return [
        (f"place({7 * n % 20}, {row})", str(bisect.bisect_left(row, 7 * n % 20)))
        for n, row in enumerate(rows)
    ]


def real_class(folder, refactory):
    folder.mkdir()
    for program in (refactory / "handins/q1").glob("correct_*.py"):
        shutil.copy(program, folder)
    cases = Course(refactory / "course").exercise("q1").cases
    if not cases:
        sys.exit(f"{refactory} must be laid out with YAML cases.")
    return [(case.call, case.returns.strip()) for case in cases]


def write_course(folder, cases, style):
    exercise = folder / "exercises/task"
    exercise.mkdir(parents=True)
    spec = "title: Task\n"
    if style == "YAML cases":
        spec += "cases:\n" + "".join(f"  - call: {json.dumps(call)}\n    returns: {r}\n" for call, r in cases)
    else:
        checks = batch_peers.checks(cases, "task", fixture="fixture" in style)
        (exercise / "checks.py").write_text(checks + ("\nSTATE = iter([])\n" if "state" in style else ""))
    (exercise / "exercise.yaml").write_text(spec)
    return folder


def batch(course, handins, jobs, *, weigh=False):
    """Seconds for the whole command, and with `weigh` the peak megabytes of all its processes."""
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "grader", "batch", handins, "task", "--out", out]
        started = time.perf_counter()
        running = subprocess.Popen(
            [*command, "--course", course, "--jobs", str(jobs)], stdout=subprocess.DEVNULL
        )
        peak = 0
        while weigh and running.poll() is None:
            with contextlib.suppress(psutil.Error):
                parent = psutil.Process(running.pid)
                peak = max(peak, sum(map(resident, [parent, *parent.children(recursive=True)])))
            time.sleep(0.2)
        assert running.wait() == 0
        seconds = time.perf_counter() - started
        results = [json.loads(line) for line in Path(out, "results.jsonl").read_bytes().splitlines()]
        assert len(results) == len(os.listdir(handins)) == len(os.listdir(Path(out, "feedback")))
        assert all(result["passed"] and result["confinement"]["complete"] for result in results)
    return seconds, peak / 1e6


def resident(process):
    """Pages that processes share count once for each, so the sum errs high."""
    try:
        return process.memory_info().rss
    except psutil.Error:
        return 0


def compare(root, options):
    handins = root / "handins"
    cases = real_class(handins, options.refactory) if options.refactory else made_class(handins, 768)
    programs = sorted(handins.iterdir())
    sample = programs[:: len(programs) // SAMPLE][:SAMPLE]
    courses = {style: write_course(root / f"course{n}", cases, style) for n, style in enumerate(STYLES)}
    rates = {name: [] for name in ("pytest, a process each", *STYLES)}
    for n in range(options.rounds):
        rate = batch_peers.pytest_rate(sample, cases, "task", root / f"pytest{n}", options.jobs)
        rates["pytest, a process each"].append(rate)
        for style, course in courses.items():
            rates[style].append(len(programs) / batch(course, handins, options.jobs)[0])
    if pedal := shutil.which("pedal", path=options.peers):
        rates["Pedal"] = [batch_peers.pedal_rate(pedal, handins, cases, root / "pedal")]
    if check50 := shutil.which("check50", path=options.peers):
        rates["check50"] = [
            batch_peers.check50_rate(check50, sample, cases, "task", root / "c50", options.jobs)
        ]
    medians = {name: statistics.median(measured) for name, measured in rates.items()}
    ratios = {name: rate / medians["pytest, a process each"] for name, rate in medians.items()}
    print(f"{len(programs)} submissions, {len(cases)} checks each, {options.jobs} jobs\n")
    print(f"{'':26}{'a second':>9}{'ratio':>8}{'target':>8}")
    for name, rate in medians.items():
        print(f"{name:26}{rate:9.1f}{ratios[name]:8.1f}{STYLES.get(name, ''):>8}")
    return all(ratios[style] >= target for style, target in STYLES.items())


def scale(root, options):
    measured = []
    for size in (1000, 10_000):
        cases = made_class(root / f"class{size}", size)
        course = write_course(root / f"course{size}", cases, "YAML cases")
        seconds, megabytes = batch(course, root / f"class{size}", options.jobs, weigh=True)
        print(f"{size:6} submissions: {seconds:5.1f} s, {megabytes:.0f} MB (at most {MOST_MEGABYTES})")
        measured.append(seconds)
    print(f"Ten times the class takes {measured[1] / measured[0]:.1f} times as long (at most {MOST_GROWTH}).")
    return measured[1] <= MOST_GROWTH * measured[0] and megabytes < MOST_MEGABYTES


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("refactory", nargs="?", type=Path)
    parser.add_argument("--peers", metavar="BIN", help="the folder of pedal and check50, if not on PATH")
    parser.add_argument("--jobs", type=int, default=processors())
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--scale", action="store_true")
    options = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as root:
        met = (scale if options.scale else compare)(Path(root), options)
    sys.exit(0 if met else "A target was missed.")


if __name__ == "__main__":
    main()
