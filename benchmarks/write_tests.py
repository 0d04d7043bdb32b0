"""Times `test_mse` for one student and for a class, against bare pytest run once for each version.

python benchmarks/write_tests.py [STUDENTS]
"""

import csv
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from grader.course.course import Course
from grader.grading.student_tests import faults

COURSE = Course(Path(__file__).parent.parent)
EXERCISE = COURSE.exercise("test_mse")
GRADE = [sys.executable, "-P", "-m", "grader"]
PYTEST = [sys.executable, "-B", "-m", "pytest", "-x", "--disable-plugin-autoload", "-pno:cacheprovider"]
COMPARED = 20
"""Bare pytest grades this many of the students."""


def cpu() -> float:
    """Seconds that the processes started here have used. A busy machine changes the clock far more."""
    return sum(os.times()[2:4])


def tests(luck: random.Random) -> str:
    """One to six tests with random points. One file in ten has a wrong one."""
    lines = ["import pytest", "from losses import mse"]
    for n in range(luck.randint(1, 4)):
        w, b, size = luck.randint(0, 3), luck.randint(0, 3), luck.randint(1, 3)
        xs, ys = ([luck.randint(0, 5) for _ in range(size)] for _ in "xy")
        loss = sum((w * x + b - y) ** 2 for x, y in zip(xs, ys, strict=True)) / size + (luck.random() < 0.04)
        lines.append(f"def test_{n}():\n    assert mse({w}, {b}, {xs}, {ys}) == pytest.approx({loss})")
    for n, lists in enumerate(luck.sample(["[], []", "[1], [1, 2]", "[1, 2], [1]"], luck.randint(0, 2))):
        lines.append(f"def test_bad_{n}():\n    with pytest.raises(ValueError):\n        mse(1, 2, {lists})")
    return "\n".join(lines) + "\n"


def by_pytest(folder: Path) -> float:
    def passes(module: bytes) -> bool:
        (folder / "losses.py").write_bytes(module)
        return subprocess.run(PYTEST, cwd=folder, capture_output=True, check=False).returncode == 0

    faulty = [fault.files["losses.py"] for fault in faults.mistaken(EXERCISE)]
    if not passes(EXERCISE.starter["losses.py"]):
        return 0
    return sum(not passes(module) for module in faulty) / len(faulty)


def grade(*args: object) -> float:
    start = cpu()
    subprocess.run([*GRADE, *map(str, args), "--course", str(COURSE.root)], capture_output=True, check=False)
    return cpu() - start


def main(students: int, root: Path) -> bool:
    luck = random.Random(1)
    folders = [root / "class" / f"s{n:03}" for n in range(students)]
    for folder in folders:
        folder.mkdir(parents=True)
        (folder / "test_mse.py").write_text(tests(luck))
    whole = grade("batch", root / "class", "test_mse", "--out", root / "out", "--jobs", 1)
    with (root / "out/grades.csv").open(encoding="utf-8-sig") as file:
        scores = {row["student"]: float(row["test_mse"]) for row in csv.DictReader(file)}
    single, bare, agreed = [], [], 0
    for folder in folders[:COMPARED]:
        single.append(grade("test_mse", folder, "--json"))
        start = cpu()
        agreed += abs(by_pytest(folder) - scores[folder.name]) < 0.01
        bare.append(cpu() - start)
    print(f"one student: {median(single):.2f} s, {median(single) / median(bare):.2f} of bare pytest")
    print(
        f"{students}, one job: {whole:.0f} s, {whole / students / (sum(bare) / len(bare)):.2f} of bare pytest"
    )
    print(f"the same score as bare pytest: {agreed} of {len(bare)}")
    return agreed == len(bare)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        sys.exit(not main(int(sys.argv[1]) if sys.argv[1:] else 200, Path(temporary)))
