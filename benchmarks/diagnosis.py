"""How many wrong programs get a named cause, a verified repair, the faulty line and evidence.

CLASS is a folder of submissions whose verdicts are known, such as those of Refactory
(github.com/githubhuyang/refactory; Hu, Ahmed, Mechtaev, Leong and Roychoudhury, ASE 2019):

    CLASS/course/             the exercises; their known mistakes are left out here
    CLASS/handins/ID/NAME.py  one file a submission
    CLASS/expected/ID.json    {NAME: whether it should pass}
    CLASS/faulty/ID.json      {NAME: the numbers of its faulty lines}, where they are known

A diagnosis counts only if it says why the code fails. One that describes the wrong result ("an item is
missing", "returned None") does not. A program runs if it loads and has a body for the function that is
called. Time is the CPU time of all processes, for the grade, the evidence and the diagnosis.

    python benchmarks/diagnosis.py CLASS [--sample 100] [--seed 1] [--show]
"""

import argparse
import json
import os
import random
import sys
from collections import Counter
from pathlib import Path

from msgspec.structs import replace

from grader.api import Audience, Grader
from grader.course.course import Course
from grader.diagnosis.explain import names_a_cause
from grader.submissions.answers import Answers
from grader.submissions.task import assemble

TARGETS = {"cause": 0.8, "repair": 0.3, "faulty line": 0.6}
COLUMNS = (
    "runs", "evidence", "smaller input", "quick cause", "cause", "forbidden", "repair", "whole repair",
    "faulty line", "other line",
)  # fmt: skip


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path, metavar="CLASS")
    parser.add_argument("--sample", type=int, metavar="N", help="only N wrong programs, and N correct ones")
    parser.add_argument("--seed", type=int, default=1, help="of the sample")
    parser.add_argument("--show", action="store_true", help="print each wrong program with its diagnosis")
    options = parser.parse_args()
    course = WithoutMistakes(options.folder / "course")
    faulty = {file.stem: json.loads(file.read_bytes()) for file in options.folder.glob("faulty/*.json")}
    wrong, right = (programs(options, passes) for passes in (False, True))
    counts, start = Counter(), sum(os.times()[:4])
    with Grader(course.root, [options.folder]) as grader:
        for id, path in wrong:
            quick = grade(grader, course, id, path)
            searched = grader.repair(grader.trace(quick))
            lines = faulty.get(id, {}).get(path.stem, ())
            found = columns(quick.verdict.finding, searched.verdict, lines)
            counts.update(found)
            if options.show:
                show(path, searched.result, found, lines)
    seconds = sum(os.times()[:4]) - start  # a process counts once it has ended
    with Grader(course.root, [options.folder]) as grader:
        blamed = sum(bool(grader.repair(grade(grader, course, *each)).verdict.finding) for each in right)

    print(f"{len(wrong)} wrong programs, {seconds / len(wrong):.3f} s of CPU time each")
    for column in COLUMNS if faulty else COLUMNS[:-2]:
        print(f"{column:14}{counts[column]:6}{counts[column] / len(wrong):8.1%}")
    print(f"Correct programs with a diagnosis: {blamed} of {len(right)}")
    held = ["faulty line"] if faulty else ["cause", "repair"]
    is_short = any(counts[column] < TARGETS[column] * len(wrong) for column in held)
    return bool(blamed) or is_short or counts["evidence"] < counts["runs"]


def columns(quick, verdict, lines):
    finding, evidence = verdict.finding, verdict.evidence
    kind, line = (finding.kind, finding.line) if finding else (None, None)
    is_idle = verdict.passed or (quick and quick.kind == "unwritten")
    has_run = any(seen.cause not in ("", "load", "missing", "forbidden") for seen in verdict.failures)
    holds = (
        evidence or (has_run and not is_idle),
        evidence,
        evidence and evidence.is_smaller,
        quick and names_a_cause(quick),
        finding and names_a_cause(finding),
        kind == "forbidden",
        kind == "edit",
        kind == "edit" and not finding.facts.get("mended"),
        line in lines,
        lines and line and line not in lines,
    )
    return [column for column, is_so in zip(COLUMNS, holds, strict=True) if is_so]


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


def show(path, result, found, lines):
    print(f"== {path.stem}: {', '.join(found)}")
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        if line.strip():
            print(f"{number:3}{'*' if number in lines else ' '}{line}")
    print(result.first_problem.message if result.first_problem else "It passes.")
    if result.diagnosis:
        print(f"-> [{result.diagnosis.kind}] {result.diagnosis.message}")
    print()


if __name__ == "__main__":
    sys.exit(main())
