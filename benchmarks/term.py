"""Whether a run is slowed by the term that its out folder already holds.

    python benchmarks/term.py [--students 1000] [--weeks 12] [--exercises 3] [--rounds 5]

It grades a generated term from Canvas downloads, with times, extensions and overrides for some students.
Then the last week, and one late hand-in for it, each take turns between that folder and an empty one.
"""

import argparse
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from datetime import date, timedelta
from pathlib import Path

from batch_runs import CASES, write_course

TARGETS = {"A week": 1.3, "One late hand-in": 3}
PROGRAM = '''def total(numbers):
    """The sum of the numbers, by student {student}."""
    result = {start}
    for number in numbers[{skip}:]:
        result += number
    return result
'''


def program(student, chance):
    """Three in ten are wrong, in twelve ways."""
    start, skip = (chance.randint(1, 4), chance.randint(0, 2)) if chance.random() < 0.3 else (0, 0)
    return PROGRAM.format(student=student, start=start, skip=skip)


def write_term(root, options):
    """Returns the teacher's files for the whole term."""
    cases = [(f"total({list(range(n))})", sum(range(n))) for n in range(8)]
    course, chance = root / "course", random.Random(1)
    write_course(course, CASES, cases, PROGRAM.format(student="", start=0, skip=0), 2)
    settings = "timezone: Europe/Sofia\nassignments:\n"
    files = {
        "times.csv": "student,assignment,time\n",
        "extensions.csv": "student,assignment,due\n",
        "overrides.csv": "student,exercise,adjust,comment\n",
    }
    for week in range(1, options.weeks + 1):
        ids, due = [f"w{week}_{letter}" for letter in "abcdefgh"[: options.exercises]], date(2027, 1, 4)
        due += timedelta(weeks=week)
        settings += f"  week{week}: {{work: [{', '.join(ids)}], due: {due}, late: {{per_day: 10%}}}}\n"
        for id in ids:
            shutil.copytree(course / "exercises/task", course / "exercises" / id)
            shutil.copy(course / "solutions/task.py", course / f"solutions/{id}.py")
        with zipfile.ZipFile(root / f"week{week}.zip", "w") as download:
            for student in range(1, options.students + 1):
                luck = chance.random()
                for n, id in enumerate(ids, 1):
                    name = f"someone_{'LATE_' * (luck < 0.1)}{student}_{n}_{id}.py"
                    download.writestr(name, program(student, chance))
                files["times.csv"] += f"{student},week{week},{due + timedelta(2)} 10:00\n" * (luck < 0.1)
                files["extensions.csv"] += f"{student},week{week},{due + timedelta(3)}\n" * (luck < 0.02)
                files["overrides.csv"] += f"{student},{ids[0]},-10%,See me.\n" * (luck > 0.98)
    (course / "course.yaml").write_text(settings)
    with zipfile.ZipFile(root / "late.zip", "w") as download:
        for n, id in enumerate(ids, 1):
            download.writestr(f"newcomer_LATE_{options.students + 1}_{n}_{id}.py", program(0, chance))
    return files


def run(root, download, week, start):
    """Seconds on the clock and of CPU for the whole command, in a copy of the out folder `start`."""
    shutil.rmtree(root / "out", ignore_errors=True)
    if start:
        shutil.copytree(root / start, root / "out")
        os.sync()
    return batch(root, download, week, "out")


def batch(root, download, week, out):
    before, started = os.times(), time.perf_counter()
    command = [
        sys.executable,
        "-P",
        "-m",
        "grader",
        "batch",
        download,
        week,
        "--out",
        out,
        "--course",
        "course",
    ]
    subprocess.run(command, cwd=root, stdout=subprocess.DEVNULL, check=True)
    after = os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return time.perf_counter() - started, cpu


def measure(root, options):
    files, last = write_term(root, options), f"week{options.weeks}"
    (root / "term").mkdir()
    for name, text in files.items():
        (root / "term" / name).write_text(text)
    for week in range(1, options.weeks + 1):
        if week == options.weeks:
            shutil.copytree(root / "term", root / "before")
        batch(root, f"week{week}.zip", f"week{week}", "term")
    print(f"{options.students} students, {options.weeks} weeks of {options.exercises} exercises")
    print(f"{'':18}{'empty':>8}{'term':>8}{'ratio':>8}{'by CPU':>8}{'target':>8}")
    is_met = True
    for title, download, start in zip(TARGETS, (f"{last}.zip", "late.zip"), ("before", "term"), strict=True):
        rounds = [
            (*run(root, download, last, None), *run(root, download, last, start))
            for _ in range(options.rounds)
        ]
        empty, empty_cpu, full, full_cpu = map(statistics.median, zip(*rounds, strict=True))
        figures = (empty, full, full / empty, full_cpu / empty_cpu, TARGETS[title])
        print(f"{title:18}" + "".join(f"{figure:8.2f}" for figure in figures))
        is_met &= full / empty <= TARGETS[title]
    return is_met


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name, default in {"students": 1000, "weeks": 12, "exercises": 3, "rounds": 5}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument(
        "--keep", type=Path, metavar="DIR", help="a new folder to work in, which is not removed"
    )
    options = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(0 if measure(options.keep or Path(scratch), options) else "A target was missed.")


if __name__ == "__main__":
    main()
