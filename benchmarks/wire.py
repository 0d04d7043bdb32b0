"""What one call from a check into the confined student's process costs. The target is under 100 µs.

    python benchmarks/wire.py

The peer is the standard library's `multiprocessing.managers`, which pickles and confines nothing.
"""

import statistics
import sys
import tempfile
import time
from multiprocessing.managers import BaseManager
from pathlib import Path

from grader.course.model import Exercise, Limits
from grader.grading.engine import Engine

TARGET = 100
CALLS = 2000
ROUNDS = 9
ARGUMENTS = {"two numbers": "1, 2.5", "two lists of ten": "list(range(10)), list(range(10))"}
CHECK = """
def test_{number}():
    times = []
    for _ in range({rounds}):
        start = time.perf_counter()
        for _ in range({calls}):
            add({arguments})
        times.append(time.perf_counter() - start)
    assert False, str(statistics.median(times))
"""


class Adder:
    def add(self, a, b):
        return a + b


def ours(folder):
    checks = "import statistics, time\nfrom work import add\n" + "".join(
        CHECK.format(number=number, rounds=ROUNDS, calls=CALLS, arguments=arguments)
        for number, arguments in enumerate(ARGUMENTS.values())
    )
    (folder / "checks.py").write_text(checks, encoding="utf-8")
    exercise = Exercise(
        id="work", title="", folder=folder, checks=folder / "checks.py", limits=Limits(seconds=60)
    )
    with Engine([folder]) as engine:
        verdict = engine.run(exercise, {"work.py": b"def add(a, b): return a + b"})
        print("Confined by:", engine.confinement().means)
    return [float(seen.note) for seen in verdict.observations]


def peers():
    BaseManager.register("Adder", Adder)
    with BaseManager() as manager:
        add = manager.Adder().add
        for arguments in ARGUMENTS.values():
            call, times = eval(f"lambda: add({arguments})", {"add": add}), []
            for _ in range(ROUNDS):
                start = time.perf_counter()
                for _ in range(CALLS):
                    call()
                times.append(time.perf_counter() - start)
            yield statistics.median(times)


def main():
    with tempfile.TemporaryDirectory() as folder:
        costs = [seconds / CALLS * 1e6 for seconds in ours(Path(folder))]
    for name, cost, peer in zip(ARGUMENTS, costs, peers(), strict=True):
        print(f"{name:20}{cost:6.0f} µs{cost / (peer / CALLS * 1e6):7.2f} of a multiprocessing proxy's time")
    return max(costs) > TARGET


if __name__ == "__main__":
    sys.exit(main())
