"""How fast `grade batch` grades a class of notebooks, against nbgrader and against a fresh kernel for each.

    python benchmarks/notebooks.py [--nbgrader PATH] [--students 400] [--sample 40] [--jobs N]

Each notebook reads a table with pandas, answers four questions and draws a plot (`notebook_class.py`). Each
test cell has a visible line and a hidden one. The grader has the whole class, with confinement on, and writes
every output. The peers have the first `--sample` notebooks and as many jobs, and their times are scaled up to
the class, less what they take to start. nbgrader only autogrades, and writes no feedback. The fresh kernels
are nbclient's, run on notebooks that already hold the hidden tests. All three must give the same scores.
"""

import argparse
import csv
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import nbformat
import notebook_class
from nbclient import NotebookClient

NBGRADER, KERNELS = "nbgrader autograde", "A fresh kernel each"
TARGETS = {NBGRADER: 10, KERNELS: 5}
SCORES = """
SELECT assignment.student_id, SUM(grade.auto_score) FROM grade
JOIN submitted_notebook notebook ON notebook.id = grade.notebook_id
JOIN submitted_assignment assignment ON assignment.id = notebook.assignment_id GROUP BY 1
"""


class Run(NamedTuple):
    seconds: float
    scores: dict[str, float]
    start: float = 0
    """The seconds that it would take with no notebook at all."""


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def timed(command, folder):
    started = time.perf_counter()
    done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command} gave {done.returncode}:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return time.perf_counter() - started


def write_master(folder):
    write(folder / "sales.ipynb", notebook_class.master())
    write(folder / "sales.csv", notebook_class.sales())


def grader(root, numbers, jobs):
    grade = [sys.executable, "-P", "-m", "grader"]
    write_master(root / "old")
    (course := root / "course").mkdir()
    timed([*grade, "new", "code", "sales", "--solution", "../old/sales.ipynb"], course)
    for number in numbers:
        write(root / f"handins/s{number}/sales.ipynb", notebook_class.student(number))
    seconds = timed([*grade, "batch", "../handins", "--out", "../out", "--jobs", str(jobs)], course)
    with open(root / "out/grades.csv", encoding="utf-8-sig") as file:
        return Run(seconds, {row["student"]: float(row["sales"]) for row in csv.DictReader(file)})


def nbgrader(root, numbers, jobs, tool):
    """It grades one notebook at a time, so each job gets a course with its share of the class."""
    courses = [root / f"course{job}" for job in range(min(jobs, len(numbers)))]
    for job, course in enumerate(courses):
        write_master(course / "source/lab")
        timed([tool, "generate_assignment", "lab"], course)
        for number in numbers[job::jobs]:
            write(course / f"submitted/s{number}/lab/sales.ipynb", notebook_class.student(number))

    def autograde():
        with ThreadPoolExecutor(jobs) as pool:
            return max(pool.map(lambda course: timed([tool, "autograde", "lab"], course), courses))

    seconds, scores = autograde(), {}
    for course in courses:
        with closing(sqlite3.connect(course / "gradebook.db")) as database:
            scores |= database.execute(SCORES)
    return Run(seconds, scores, start=autograde())  # the second time, it finds everything graded


def in_a_kernel(path):
    notebook = nbformat.read(path, 4)
    NotebookClient(notebook, allow_errors=True).execute(cwd=path.parent, stderr=subprocess.DEVNULL)
    tests = (cell for cell in notebook.cells if cell.metadata.get("nbgrader", {}).get("grade"))
    return sum(all(output.output_type != "error" for output in cell.outputs) for cell in tests)


def kernels(root, numbers, jobs):
    paths = {f"s{number}": root / f"s{number}.ipynb" for number in numbers}
    write(root / "sales.csv", notebook_class.sales())
    for number, path in zip(numbers, paths.values(), strict=True):
        write(path, notebook_class.student(number, hidden=True))
    with ProcessPoolExecutor(jobs) as pool:
        list(pool.map(in_a_kernel, [*paths.values()][:jobs]))  # so that no first start is timed
        started = time.perf_counter()
        scores = dict(zip(paths, pool.map(in_a_kernel, paths.values()), strict=True))
        return Run(time.perf_counter() - started, scores)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--nbgrader", default="nbgrader", metavar="PATH", help="if it is not on PATH")
    parser.add_argument("--students", type=int, default=400)
    parser.add_argument("--sample", type=int, default=40, metavar="N", help="how many the peers grade")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()
    tool = os.path.abspath(shutil.which(options.nbgrader) or parser.error("nbgrader was not found"))
    os.environ["PATH"] += os.pathsep + os.path.dirname(tool)  # nbgrader runs `alembic`
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    numbers, jobs = range(options.students), options.jobs
    sample = numbers[: options.sample]
    with tempfile.TemporaryDirectory() as temporary:
        root = Path(temporary)
        for name in ("IPYTHONDIR", "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR"):  # the user's own are left alone
            os.environ[name] = str(root / name)
        ours = grader(root / "grader", numbers, jobs)
        peers = {
            NBGRADER: nbgrader(root / "nbgrader", sample, jobs, tool),
            KERNELS: kernels(root / "kernels", sample, jobs),
        }

    wrong = sum(score < len(notebook_class.QUESTIONS) for score in ours.scores.values())
    print(f"{len(numbers)} notebooks, {wrong} of them with a wrong answer; {jobs} jobs")
    print(f"{'':22}{'graded':>7}{'seconds':>9}{'for the class':>15}{'ratio':>7}{'target':>8}{'differ':>8}")
    print(f"{'grade batch':22}{len(ours.scores):7}{ours.seconds:9.1f}{ours.seconds:15.1f}")
    is_met = len(ours.scores) == len(numbers)
    for name, run in peers.items():
        whole = run.start + (run.seconds - run.start) * len(numbers) / len(sample)
        ratio = whole / ours.seconds
        differ = [who for who in (f"s{n}" for n in sample) if run.scores.get(who) != ours.scores.get(who)]
        row = f"{name:22}{len(sample):7}{run.seconds:9.1f}{whole:15.1f}{ratio:7.1f}{TARGETS[name]:8}"
        print(f"{row}{len(differ):8}", *differ[:5])
        is_met &= ratio >= TARGETS[name] and not differ
    sys.exit(0 if is_met else "A target was missed, or the scores differ.")


if __name__ == "__main__":
    main()
