"""Whole commands against bare pytest on the same checks, turn about in one run.

python benchmarks/commands.py [--rounds 30]        # grading one exercise
python benchmarks/commands.py --large              # every other command, on small and on large inputs
python benchmarks/commands.py --features [JOB...]  # CPU time and memory, up to ten times the usual size
"""

import argparse
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections import defaultdict
from pathlib import Path

import usage
from features import JOBS, write

REPOSITORY = Path(__file__).parent.parent
BIN = Path(sys.executable).parent
UNSET = ("CI", "GITHUB_ACTIONS", "GRADE_COURSE", "PYTHONDONTWRITEBYTECODE")
# Plugins that happen to be installed would slow pytest down, and flatter the ratios.
ENVIRONMENT = {k: v for k, v in os.environ.items() if k not in UNSET} | {
    "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"
}
MOST_GROWTH = 11
SHORTEST = 0.05  # seconds; CPU time is counted in hundredths, so a ratio to less than this means little
LINES = [
    (0.95, 3.6, 0.00484375),
    (2, 5, 22.99875),
    (0.5, 1, 16.114375),
    (0, 6.5, 3.13625),
    (-1, 10, 13.64875),
]


def timed(words, folder, code=0):
    shutil.rmtree(folder.parent / "out", ignore_errors=True)  # or `batch` would have nothing to do
    start = time.perf_counter()
    done = subprocess.run(
        [BIN / words[0], *words[1:]], cwd=folder, env=ENVIRONMENT, input=b"", capture_output=True, check=False
    )
    seconds = time.perf_counter() - start
    if done.returncode != code:
        sys.exit(f"{words} gave {done.returncode}:\n{done.stdout.decode()[-2000:]}{done.stderr.decode()}")
    return seconds


def compare(commands, desk, rounds):
    """`commands` maps a name to its words, exit code and target. The first round only fills caches."""
    commands = {"pytest": (["pytest", "-q"], 0, None), **commands}
    rows = [[timed(words, desk, code) for words, code, _ in commands.values()] for _ in range(rounds + 1)]
    medians = [statistics.median(times) for times in zip(*rows[1:], strict=True)]
    missed = False
    for (name, (_, _, target)), seconds in zip(commands.items(), medians, strict=True):
        ratio = seconds / medians[0]
        missed |= target is not None and ratio > target
        print(f"{name:54}{seconds * 1000:7.0f} ms{ratio:7.2f}" + (f"   target {target}" if target else ""))
    return missed


def one_exercise(root):
    cases = "".join(f"  - call: mse({w}, {b})\n    returns: {loss}\n" for w, b, loss in LINES)
    write(root, {"cases/exercises/courier_price/exercise.yaml": f"title: Price\ncases:\n{cases}"})
    solution = (REPOSITORY / "solutions/courier_price.py").read_text(encoding="utf-8")
    write(root, {"cases/solutions/courier_price.py": solution})
    return {
        "grade courier_price": (["grade", "courier_price"], 0, 1.2),
        "the same checks as cases": (["grade", "courier_price", "--course", root / "cases"], 0, 0.85),
    }


def everything(root):
    small = "title: Double\ncases:\n  - call: double(2)\n    returns: 4\n"
    double = "def double(x):\n    return 2 * x\n"
    many = "".join(f"def test_{n}():\n    assert double({n}) == {2 * n}\n" for n in range(2000))
    output = "".join(f"      line {n:044}\n" for n in range(100_000))
    exercises = {
        **{f"e{n}": (small, None, double) for n in range(500)},
        "cases": (
            small + "".join(f"  - call: double({n})\n    returns: {2 * n}\n" for n in range(1999)),
            None,
            double,
        ),
        "checks": ("title: T\n", f"from checks_ import double\n{many}", double),
        "million": (
            "title: T\n",
            "def test_all(student):\n    assert student.halves() == [n / 2 for n in range(10**6)]\n",
            "def halves():\n    return [n / 2 for n in range(10**6)]\n",
        ),
        "output": (
            f"title: T\ncases:\n  - prints: |\n{output}",
            None,
            "for n in range(100_000):\n    print(f'line {n:044}')\n",
        ),
        "table": (
            "title: T\n",
            "import pandas as pd\ndef test_sums(student):\n"
            "    frame = pd.DataFrame({'k': [n % 9 for n in range(10**5)], 'v': range(10**5)})\n"
            "    pd.testing.assert_frame_equal(student.sums(frame), frame.groupby('k').sum())\n",
            "import pandas as pd\ndef sums(frame):\n    return frame.groupby('k').sum()\n",
        ),
    }
    for name, (spec, checks, solution) in exercises.items():
        name += "_" * (name[0] != "e")
        write(root, {f"large/exercises/{name}/exercise.yaml": spec, f"large/solutions/{name}.py": solution})
        write(root, {f"large/exercises/{name}/checks.py": checks} if checks else {})
    write(root, {"small/exercises/e0/exercise.yaml": small, "small/solutions/e0.py": double})
    write(root, {"wrong.py": double.replace("2 *", "2 +")})

    loop = "def double(x):\n    total = 0\n    while x:\n        total += 2\n    return total\n"
    slow = "def double(x):\n    while x != -1:\n        x += 1\n"
    for name, tenth in {"right": double, "endless": loop, "unprovable": slow}.items():
        write(root, {f"{name}/s{n}.py": f"{double if n % 10 else tenth}# {n}\n" for n in range(200)})

    def batch(name):
        return ["grade", "batch", root / name, "e0", "--course", root / "small", "--out", root / "out"]

    def large(name, path=None, course="large"):
        return ["grade", name, path or root / f"large/solutions/{name}.py", "--course", root / course]

    in_large = ["--course", root / "large"]
    commands = {
        "grade": (["grade"], 0),
        "grade --help": (["grade", "--help"], 0),
        "grade show": (["grade", "show", "courier_price"], 0),
        "predict_output": (["grade", "predict_output", "--answer", "1.00"], 0),
        "fill_in": (["grade", "fill_in", "--answer", "error ** 2"], 0),
        "find_bug, wrongly answered": (["grade", "find_bug", "--answer", "1"], 1),
        "number, with variables": (["grade", "your_line", "--student", "s1", "--answer", "0"], 1),
        "a quiz's result": (["grade", "linear_regression", "--json"], 1),
        "one exercise, in a course of 1": (large("e0", course="small"), 0),
        "one exercise, in a course of 500": (large("e0"), 0),
        "grade, in a course of 500": (["grade", *in_large], 0),
        "2,000 cases": (large("cases_"), 0),
        "2,000 checks": (large("checks_"), 0),
        "2,000 checks, failing, with the search for an edit": (large("checks_", root / "wrong.py"), 1),
        "a list of a million items": (large("million_"), 0),
        "5 MB of output": (large("output_"), 0),
        "pandas, 100,000 rows": (large("table_"), 0),
        "batch, 200 students": (batch("right"), 0),
        "batch, one in ten in a loop that is proved endless": (batch("endless"), 0),
        "batch, one in ten waited for (2 s each)": (batch("unprovable"), 0),
        "verify --strict, the bundled course": (["grade", "verify", "--strict"], 0),
        "verify, 100 of 500 exercises": (["grade", "verify", *(f"e{n}" for n in range(100)), *in_large], 0),
        "release, the bundled course": (["grade", "release", root / "out"], 0),
        "release, 500 exercises": (["grade", "release", root / "out", *in_large], 0),
    }
    return {name: (*command, None) for name, command in commands.items()}


def serve(desk, courses):
    fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
    for name, words in courses.items():
        start = time.perf_counter()
        command = [BIN / "grade", "serve", "--no-browser", *words]
        with subprocess.Popen(
            command, cwd=desk, env=ENVIRONMENT, stdout=subprocess.PIPE, text=True
        ) as server:
            try:
                address = next(
                    found[0] for line in server.stdout if (found := re.search(r"http://[\w.:]+/\w+", line))
                )
                times = {"start": time.perf_counter() - start}
                for page in ("/", "/exercises/e7" if words else "/lessons/linear_regression"):
                    start = time.perf_counter()
                    fetch(address + page).read()
                    times[page] = time.perf_counter() - start
            finally:
                server.terminate()
        for step, seconds in times.items():
            print(f"{f'serve, {name}: {step}':54}{seconds * 1000:7.0f} ms")


def features(names):
    """Growth is the CPU time at ten times the usual size, over that at the usual size."""
    os.environ.clear()
    os.environ.update(ENVIRONMENT)
    missed = False
    for job, unit, usual in (entry for entry in JOBS if not names or entry[0].__name__ in names):
        sizes, rows = (1, usual, 10 * usual), defaultdict(list)
        for size in sizes:
            with tempfile.TemporaryDirectory() as folder:
                for name, step in job(Path(folder), size):
                    rows[name].append(usage.measure(step))
        print(f"{f'{job.__name__}: {unit}':40}", *(f"{size:17,}" for size in sizes), "  growth")
        for name, row in rows.items():
            growth = row[2][0] / max(row[1][0], SHORTEST)
            missed |= growth > MOST_GROWTH
            cells = (f"{seconds:7.2f} s{megabytes:5.0f} MB" for seconds, megabytes in row)
            print(f"  {name:38}", *cells, f"{growth:8.1f}", flush=True)
    return missed


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--rounds", type=int)
    parser.add_argument("--large", action="store_true")
    parser.add_argument("--features", nargs="*", metavar="JOB", choices=[job.__name__ for job, _, _ in JOBS])
    options = parser.parse_args()
    if options.features is not None:
        return features(options.features)
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        desk = root / "desk"
        desk.mkdir()
        shutil.copy(REPOSITORY / "solutions/courier_price.py", desk)
        shutil.copy(REPOSITORY / "exercises/courier_price/checks.py", desk / "test_price.py")
        commands = everything(root) if options.large else one_exercise(root)
        missed = compare(commands, desk, options.rounds or (3 if options.large else 30))
        if options.large:
            serve(desk, {"the bundled course": [], "500 exercises": ["--course", root / "large"]})
        return missed


if __name__ == "__main__":
    sys.exit(main())
