"""Does each check get plain pytest's verdict? Tries the practice exercises of a checkout of exercism/python.

    python benchmarks/differential.py CHECKOUT [NAME...] [--mutants 20] [--seed 1] [--jobs N]

The programs are each exercise's example, its stub and seeded mutants of the example. The test files are
unchanged, and the grader's verdicts come from `grade batch`. It exits with 1 on a difference, on an example
that does not pass, and if too many checks are broken.
"""

import argparse
import json
import os
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from tests.differential import plain
from tests.differential.comparison import MOST_BROKEN, compare
from tests.differential.suite import Suite, mutants

EXAMPLE_SECONDS = 60
RERUNS = 8


def read(folder):
    files = json.loads((folder / ".meta/config.json").read_bytes())["files"]
    main, test = files["solution"][0], next(name for name in files["test"] if name.endswith("_test.py"))
    return Suite(
        name=folder.name,
        module=Path(main).stem,
        checks=(folder / test).read_text(encoding="utf-8"),
        solution=(folder / files["example"][0]).read_text(encoding="utf-8"),
        starter=(folder / main).read_text(encoding="utf-8"),
        beside={
            path.name: path.read_bytes() for path in folder.glob("*.py") if path.name not in (main, test)
        },
    )


def try_exercise(folder, options):
    """The counts for one exercise, and the lines to print."""
    suite = read(folder)
    programs = {"example": suite.solution}
    known = plain.run(suite, programs, seconds=EXAMPLE_SECONDS, jobs=1)
    if not known:
        raise RuntimeError("pytest does not finish the example")
    # The time limit follows the example's slowest check. A slow example gets fewer mutants.
    slowest = known["example"].slowest
    seconds = max(0.5, 3 * slowest)
    programs |= {"stub": suite.starter} | mutants(suite, int(options.mutants / max(1, seconds)), options.seed)
    found = compare(suite, programs, seconds=seconds, jobs=1, known=known)
    unsteady = by_chance(suite, programs, found.differences, seconds)
    differences = [each for each in found.differences if each not in unsteady]
    counts = Counter(
        {
            "exercises": 1,
            "examples that pass": found.grader_passes["example"],
            "programs": len(found.pytest_passes),
            "programs that pytest fails": list(found.pytest_passes.values()).count(False),
            "programs left out, since pytest exceeded a limit": len(found.left_out),
            "checks": found.checks,
            "checks on which pytest disagrees with itself": len(unsteady),
            "broken": len(found.broken),
            "differences": len(differences),
        }
    )
    lines = [] if found.grader_passes["example"] else [f"{suite.name}: the example does not pass"]
    for title, findings in {"Difference": differences, "Broken": found.broken, "Unsteady": unsteady}.items():
        lines += [f"{title}: {each}" for each in findings[:3]]
        lines += [f"{title}: {suite.name}, {len(findings) - 3} more"] if findings[3:] else []
    if options.keep:
        for name in {each.program for each in differences + found.broken}:
            (options.keep / f"{suite.name}-{name}.py").write_text(programs[name], encoding="utf-8")
    return counts, lines


def by_chance(suite, programs, differences, seconds):
    """The differences where pytest itself gives the grader's verdict, with sets and draws reseeded."""
    left = [each for each in differences if each.position is not None]
    unsteady = []
    for seed in range(1, RERUNS + 1):
        if not left:
            break
        again = {each.program: programs[each.program] for each in left}
        outcomes = plain.run(suite, again, seconds=seconds, jobs=1, seed=seed)
        for each in left:
            passed = outcomes[each.program].passed if each.program in outcomes else []
            if passed[each.position : each.position + 1] == [not each.pytest_passes]:
                unsteady.append(each)
        left = [each for each in left if each not in unsteady]
    return unsteady


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("checkout", type=Path, metavar="CHECKOUT")
    parser.add_argument("names", nargs="*", metavar="NAME", help="only these exercises")
    parser.add_argument("--mutants", type=int, default=20, help="of each example; 0 tries examples and stubs")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="how many exercises at once")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="save the programs that differ or break")
    options = parser.parse_intermixed_args()
    practice = options.checkout / "exercises/practice"
    known = sorted(path.parent.parent.name for path in practice.glob("*/.meta/config.json"))
    if not known:
        parser.error(f"{options.checkout} is not a checkout of exercism/python")
    if unknown := [name for name in options.names if name not in known]:
        parser.error(f"there is no exercise named {', '.join(unknown)}")
    if options.keep:
        options.keep.mkdir(parents=True, exist_ok=True)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

    names, total, started = options.names or known, Counter(), time.perf_counter()
    pool = ThreadPoolExecutor(options.jobs)
    try:
        running = {pool.submit(try_exercise, practice / name, options): name for name in names}
        for future in as_completed(running):
            try:
                counts, lines = future.result()
            except RuntimeError as error:  # It counts as an example that does not pass.
                counts, lines = {"exercises": 1}, [f"{running[future]}: {error}"]
            total.update(counts)
            print("".join(f"{line}\n" for line in lines), end="", flush=True)
    finally:
        pool.shutdown(cancel_futures=True)
    for title, count in total.items():
        print(f"{count:8} {title}")
    print(f"Seed {options.seed}, in {time.perf_counter() - started:.0f} s")
    return bool(
        total["differences"]
        or total["examples that pass"] < len(names)
        or total["broken"] > MOST_BROKEN * total["checks"]
    )


if __name__ == "__main__":
    sys.exit(main())
