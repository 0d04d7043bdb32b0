"""Writes one exercise in each style of checks, and times `grade batch` on it."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import psutil

CASES = "YAML cases"
STYLES = (CASES, "checks, student fixture", "checks, plain imports", "checks, import *")


class Run(NamedTuple):
    seconds: float
    passed: dict[str, bool]
    megabytes: float = 0


def write_course(folder, style, cases, solution, seconds):
    """The exercise is named `task`. Each of `cases` is a call and its result, both as Python source."""
    exercise = folder / "exercises/task"
    exercise.mkdir(parents=True)
    spec = f"title: Task\nlimits: {{seconds: {seconds}}}\n"
    if style == CASES:
        spec += "cases:\n" + "".join(f"  - call: {json.dumps(call)}\n    returns: {r}\n" for call, r in cases)
    else:
        (exercise / "checks.py").write_text(checks(style, cases), encoding="utf-8")
    (exercise / "exercise.yaml").write_text(spec, encoding="utf-8")
    (folder / "solutions").mkdir()
    (folder / "solutions/task.py").write_text(solution, encoding="utf-8")
    return folder


def checks(style, cases):
    functions = ", ".join(sorted({call.partition("(")[0] for call, _ in cases}))
    head, argument, prefix = {
        "checks, student fixture": ("", "student", "student."),
        "checks, plain imports": (f"from task import {functions}\n", "", ""),
        "checks, import *": ("from task import *\n", "", ""),
    }[style]
    tests = (
        f"\n\ndef test_{n}({argument}):\n    assert {prefix}{c} == {r}\n" for n, (c, r) in enumerate(cases)
    )
    return head + "".join(tests)


def batch(course, handins, jobs, *, weigh=False):
    """Times the whole command. With `weigh`, it also finds the peak memory of all its processes."""
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-P", "-m", "grader", "batch", handins, "task", "--out", out]
        started = time.perf_counter()
        running = subprocess.Popen(
            [*command, "--course", course, "--jobs", str(jobs)], stdout=subprocess.DEVNULL
        )
        peak = 0
        while weigh and running.poll() is None:
            with contextlib.suppress(psutil.Error):
                parent = psutil.Process(running.pid)
                peak = max(peak, sum(map(resident, [parent, *parent.children(recursive=True)])))
            time.sleep(0.2)
        if running.wait():
            sys.exit(f"grade batch gave {running.returncode}.")
        seconds = time.perf_counter() - started
        results = [json.loads(line) for line in Path(out, "results.jsonl").read_bytes().splitlines()]
        assert len(results) == len(os.listdir(handins)) == len(os.listdir(Path(out, "feedback")))
        assert all(result["confinement"]["complete"] for result in results)
    return Run(seconds, {result["student"]: result["passed"] for result in results}, peak / 1e6)


def resident(process):
    """Pages that processes share count once for each, so the sum errs high."""
    try:
        return process.memory_info().rss
    except psutil.Error:
        return 0
