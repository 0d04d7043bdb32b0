"""How fast `grade batch` grades a real class, against Pedal on the same programs and the same calls.

    python benchmarks/batch.py LAYOUT [--pedal PATH] [--rounds 3] [--seconds 3] [--sample N]

The class is question 1 of Refactory. LAYOUT holds it as `verdicts.py` describes, with its checks as YAML
cases and its solution. Confinement is on and every output is written. Pedal grades the class in one process,
isolates nothing and skips its static analysis. It needs `--threaded` to survive an endless loop, so it goes
without that only on the correct programs. Both graders get the same time limit, by default Pedal's own.
"""

import argparse
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import yaml
from batch_runs import CASES, STYLES, Run, batch, write_course

ALL_TARGETS = {style: 10 if style == CASES else 4 for style in STYLES}
CORRECT_TARGETS = {CASES: 2}
PEDALS_SECONDS = 3


def pedal(tool, script, handins, threaded):
    """Pedal's standard environment, which is its default, uses no network."""
    command = [tool, "grade", script, handins, "--skip_tifa", *(["--threaded"] if threaded else [])]
    started = time.perf_counter()
    done = subprocess.run(
        command, cwd=script.parent, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
    )
    seconds = time.perf_counter() - started
    if done.returncode:
        sys.exit(f"Pedal gave {done.returncode}:\n{done.stderr[-2000:]}")
    rows = [line.split(", ") for line in done.stdout.splitlines() if line.startswith(f"{script}, ")]
    return Run(seconds, {Path(row[1]).stem: row[-1] == "1" for row in rows})


def compare(title, expected, targets, options, *, threaded):
    """Prints one table, and returns whether every target is met and every verdict is the expected one."""
    spec = (options.layout / "course/exercises/q1/exercise.yaml").read_text(encoding="utf-8")
    cases = [(case["call"], case["returns"]) for case in yaml.load(spec, yaml.BaseLoader).get("cases", ())]
    if not cases:
        sys.exit(f"{options.layout} must be laid out with YAML cases.")
    solution = (options.layout / "course/solutions/q1.py").read_text(encoding="utf-8")
    peer = "Pedal, --threaded" if threaded else "Pedal"
    runs = {name: [] for name in (peer, *targets)}
    with tempfile.TemporaryDirectory() as root:
        handins, script = Path(root, "handins"), Path(root, "script.py")
        handins.mkdir()
        for name in expected:
            shutil.copy(options.layout / f"handins/q1/{name}.py", handins)
        lines = ["from pedal import *", f"get_sandbox().allowed_time = {options.seconds}"]
        lines += [f"assert_equal(evaluate({call!r}), {result})" for call, result in cases]
        script.write_text("\n".join(lines), encoding="utf-8")
        courses = {
            style: write_course(Path(root, f"course{n}"), style, cases, solution, options.seconds)
            for n, style in enumerate(targets)
        }
        for _ in range(options.rounds):
            runs[peer].append(pedal(options.pedal, script, handins, threaded))
            for style, course in courses.items():
                runs[style].append(batch(course, handins, options.jobs))

    peers_limit = f"{options.seconds:g} s on the clock for a call" if threaded else "none"
    print(f"\n{title}: {len(expected)} programs, {len(cases)} checks each, {options.jobs} jobs")
    print(f"Time limit: the grader's is {options.seconds:g} s of CPU for a check; Pedal's is {peers_limit}")
    print(f"{'':26}{'seconds':>9}{'ratio':>8}{'target':>8}{'unexpected verdicts':>21}")
    medians = {name: statistics.median(run.seconds for run in each) for name, each in runs.items()}
    is_met = True
    for name, seconds in medians.items():
        ratio = medians[peer] / seconds
        wrong = sorted(
            {who for run in runs[name] for who in expected if run.passed.get(who) != expected[who]}
        )
        print(f"{name:26}{seconds:9.2f}{ratio:8.1f}{targets.get(name, ''):>8}{len(wrong):21}", *wrong[:5])
        is_met &= ratio >= targets.get(name, 0) and not wrong
    return is_met


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("layout", type=Path, metavar="LAYOUT")
    parser.add_argument("--pedal", default="pedal", metavar="PATH", help="the command, if it is not on PATH")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=PEDALS_SECONDS, help="the time limit of both")
    parser.add_argument("--sample", type=int, metavar="N", help="only N programs, for a quick look")
    options = parser.parse_args()
    options.pedal = os.path.abspath(shutil.which(options.pedal) or parser.error("Pedal was not found"))
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    expected = json.loads((options.layout / "expected/q1.json").read_bytes())
    if options.sample:
        expected = dict(random.Random(1).sample(sorted(expected.items()), min(options.sample, len(expected))))
    correct = {name: True for name, passes in expected.items() if passes}
    met = [
        compare("The whole class", expected, ALL_TARGETS, options, threaded=True),
        compare("Its correct programs", correct, CORRECT_TARGETS, options, threaded=False),
    ]
    sys.exit(0 if all(met) else "A target was missed, or a verdict was not the expected one.")


if __name__ == "__main__":
    main()
