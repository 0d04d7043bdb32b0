"""How many wrong programs get a named cause, and how many a verified one-edit repair.

CLASS is a folder of real submissions whose verdicts are known, such as questions 1, 3 and 4 of Refactory
(github.com/githubhuyang/refactory; Hu, Ahmed, Mechtaev, Leong and Roychoudhury, ASE 2019):

    CLASS/course/             the exercises; their known mistakes are left out here
    CLASS/handins/ID/NAME.py  one file a submission
    CLASS/expected/ID.json    {NAME: whether it should pass}

A diagnosis counts only if it says why the code fails. One that describes the wrong result ("an item is
missing", "returned None") does not. The targets are 70% with a cause, 25% with a repair, and no
diagnosis for any correct program.

    python benchmarks/diagnosis.py CLASS [--sample 100] [--seed 1] [--show]
"""

import argparse
import json
import random
import statistics
import sys
import time
from collections import Counter
from pathlib import Path

from msgspec.structs import replace

from grader.api import Audience, Grader, assemble
from grader.course.course import Course
from grader.diagnosis.explain import names_a_cause
from grader.submissions.answers import Answers

CAUSE, REPAIR = 0.70, 0.25
COLUMNS = {
    "quick": "cause, before the search",
    "cause": "cause",
    "forbidden": "of which forbidden",
    "repair": "one-edit repair",
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path, metavar="CLASS")
    parser.add_argument("--sample", type=int, metavar="N", help="only N wrong programs, and N correct ones")
    parser.add_argument("--seed", type=int, default=1, help="of the sample")
    parser.add_argument("--show", action="store_true", help="print each wrong program with its diagnosis")
    options = parser.parse_args()
    course = WithoutMistakes(options.folder / "course")
    counts, kinds, searches, blamed = Counter(), Counter(), [], 0
    wrong, right = (programs(options, passes) for passes in (False, True))
    with Grader(course.root, [options.folder]) as grader:
        for id, path in wrong:
            quick = grade(grader, course, id, path)
            start = time.perf_counter()
            searched = grader.repair(quick)
            verdict, repaired = quick.verdict, searched.verdict
            if quick.repairable:
                searches.append(time.perf_counter() - start)
            kind = repaired.finding.kind if repaired.finding else "none"
            kinds[kind] += 1
            found = {"wrong": True, "quick": has_cause(verdict), "cause": has_cause(repaired)}
            found |= {"forbidden": kind == "forbidden", "repair": kind == "edit"}
            counts.update((group, column) for group in (id, "all") for column in found if found[column])
            if options.show:
                show(path, searched.result, found["cause"])
        for id, path in right:
            blamed += grader.repair(grade(grader, course, id, path)).verdict.finding is not None

    print(f"{'':8}{'wrong':>6}", *(f"{title:>18}" for title in COLUMNS.values()), sep="  ")
    for group in [*sorted({id for id, _ in wrong}), "all"]:
        total = counts[group, "wrong"]
        cells = {
            title: f"{counts[group, c]} ({counts[group, c] / total:.1%})" for c, title in COLUMNS.items()
        }
        print(
            f"{group:8}{total:6}",
            *(cell.rjust(max(18, len(title))) for title, cell in cells.items()),
            sep="  ",
        )
    print("Kinds:", ", ".join(f"{kind} {count}" for kind, count in kinds.most_common()))
    print(f"Correct programs with a diagnosis: {blamed} of {len(right)}")
    if searches:
        print(f"The search: median {statistics.median(searches):.2f} s, longest {max(searches):.2f} s")
    total = counts["all", "wrong"]
    return bool(blamed or counts["all", "cause"] < CAUSE * total or counts["all", "repair"] < REPAIR * total)


def programs(options, passes):
    found = [
        (labels.stem, options.folder / "handins" / labels.stem / f"{name}.py")
        for labels in sorted(options.folder.glob("expected/*.json"))
        for name, label in json.loads(labels.read_text(encoding="utf-8")).items()
        if label == passes
    ]
    return sorted(random.Random(options.seed).sample(found, min(options.sample or len(found), len(found))))


class WithoutMistakes(Course):
    def exercise(self, id, student=""):
        return replace(super().exercise(id, student), mistakes=())


def grade(grader, course, id, path):
    task = assemble(course, id, "", Answers(), lambda exercise: {exercise.main: path.read_bytes()})
    return grader.grade(course, task, Audience.TEACHER)[0]


def has_cause(verdict):
    return bool(verdict.finding and names_a_cause(verdict.finding))


def show(path, result, cause):
    print(f"== {path.stem}")
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        if line.strip():
            print(f"{number:3} {line}")
    print(result.first_problem.message if result.first_problem else "It passes.")
    if result.diagnosis:
        print(f"-> [{result.diagnosis.kind}{'' if cause else ', no cause'}] {result.diagnosis.message}")
    print()


if __name__ == "__main__":
    sys.exit(main())
