"""How long a save takes to reach its verdict under `grade ID --watch`, against bare pytest.

Both run the same six checks on the same file, turn about. A save is timed from the write to the line
with the score. A right file and a wrong one are timed apart.

    python benchmarks/watch.py [--saves 30]
"""

import argparse
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

RIGHT = """\
KG = [0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 5.0, 6.0]
EUR = [4.10, 4.60, 5.00, 5.60, 6.40, 7.50, 8.30, 9.40]


def mse(w, b):
    total = 0
    for kg, eur in zip(KG, EUR):
        total += (w * kg + b - eur) ** 2
    return total / len(KG)
"""
PROGRAMS = {"right": RIGHT, "wrong": RIGHT.replace("total / len(KG)", "total")}
CHECKS = """\
import pytest
from price import mse


@pytest.mark.parametrize(
    "w, b, loss",
    [
        (0.9, 3.8, 0.0144),
        (1.1, 3.2, 0.0769),
        (0.7, 4.6, 0.2869),
        (0, 0, 43.5988),
        (1, 0, 12.1738),
        (0, 6, 3.2488),
    ],
)
def test_mse(w, b, loss):
    assert mse(w, b) == pytest.approx(loss, abs=1e-4)
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--saves", type=int, default=30, help="of each program")
    saves = parser.parse_args().saves
    with tempfile.TemporaryDirectory() as folder:
        times = measure(Path(folder), saves)
    print(f"{'file':8}{'watch':>10}{'pytest':>10}{'ratio':>8}   (medians of {saves})")
    for name, pairs in times.items():
        watch, bare = map(statistics.median, zip(*pairs, strict=True))
        print(f"{name:8}{watch * 1000:7.0f} ms{bare * 1000:7.0f} ms{watch / bare:8.2f}")


def measure(root, saves):
    exercise, desk, bare = root / "course/exercises/price", root / "desk", root / "bare"
    for path, text in {
        exercise / "exercise.yaml": "title: Price\n",
        exercise / "checks.py": CHECKS,
        root / "course/solutions/price.py": RIGHT,
        desk / "price.py": RIGHT,
        bare / "test_price.py": CHECKS,
    }.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    unset = ("CI", "GITHUB_ACTIONS", "PYTHONDONTWRITEBYTECODE")
    env = {name: value for name, value in os.environ.items() if name not in unset}
    command = [sys.executable, "-P", "-m", "grader", "price", "--watch", "--course", root / "course"]
    times = {name: [] for name in PROGRAMS}
    with subprocess.Popen(command, cwd=desk, env=env, stdout=subprocess.PIPE, encoding="utf-8") as watcher:
        try:
            read_until(watcher, "Watching")
            for number in range(saves):
                for name, program in PROGRAMS.items():
                    text = f"{program}# save {number}\n"
                    passes = name == "right"
                    times[name].append((save(watcher, desk, text, passes), pytest(bare, text, passes, env)))
        finally:
            watcher.terminate()
    return times


def save(watcher, desk, text, passes):
    time.sleep(random.uniform(0.02, 0.05))  # a save comes at any moment between two polls
    start = time.perf_counter()
    (desk / "price.py").write_text(text, encoding="utf-8")
    verdict = read_until(watcher, "Score:")
    seconds = time.perf_counter() - start
    if verdict.startswith("Passed") != passes:
        sys.exit(f"Wrong verdict from grade: {verdict}")
    read_until(watcher, "Watching")
    return seconds


def pytest(folder, text, passes, env):
    (folder / "price.py").write_text(text, encoding="utf-8")
    # Plugins that happen to be installed, and long tracebacks, would flatter the ratio.
    env = env | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    command = [sys.executable, "-m", "pytest", "-q", "--tb=short"]
    start = time.perf_counter()
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, check=False)
    seconds = time.perf_counter() - start
    if done.returncode != (0 if passes else 1):
        sys.exit(f"Wrong verdict from pytest:\n{done.stdout.decode()}")
    return seconds


def read_until(watcher, words):
    for line in watcher.stdout:
        if words in line:
            return line
    sys.exit("grade --watch ended early.")


if __name__ == "__main__":
    main()
