"""The same checks on the same programs, in pytest, Pedal and check50. Each gives submissions a second."""

import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def checks(cases, module, *, fixture=False):
    """The cases as a pytest file."""
    functions = ", ".join(sorted({call.partition("(")[0] for call, _ in cases}))
    head, argument, prefix = (
        ("", "student", "student.") if fixture else (f"from {module} import {functions}\n", "", "")
    )
    tests = (
        f"\n\ndef test_{n}({argument}):\n    assert {prefix}{c} == {r}\n" for n, (c, r) in enumerate(cases)
    )
    return head + "".join(tests)


def _one_process_each(programs, module, folder, jobs, grade):
    places = []
    for program in programs:
        places.append(folder / program.stem)
        places[-1].mkdir(parents=True)
        (places[-1] / f"{module}.py").write_bytes(program.read_bytes())
    grade(places[0])  # fills the caches, as in a real class
    started = time.perf_counter()
    with ThreadPoolExecutor(jobs) as pool:
        assert all(pool.map(grade, places)), "a peer failed a correct program"
    return len(places) / (time.perf_counter() - started)


def pytest_rate(programs, cases, module, folder, jobs):
    folder.mkdir()
    tests = folder / "test_checks.py"
    tests.write_text(checks(cases, module))
    # Plugins that happen to be installed would slow the baseline down, and flatter the ratio.
    env = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", tests]

    def grade(place):
        return subprocess.run(command, cwd=place, env=env, capture_output=True, check=False).returncode == 0

    return _one_process_each(programs, module, folder, jobs, grade)


def check50_rate(tool, programs, cases, module, folder, jobs):
    spec = folder / "checks"
    spec.mkdir(parents=True)
    (spec / ".cs50.yaml").write_text("check50: true\n")
    tests = (
        f'\n@check50.check()\ndef case_{n}():\n    """case {n}"""\n'
        f"    student = check50.py.import_('{module}.py')\n"
        f"    if student.{call} != {result}:\n        raise check50.Failure('wrong')\n"
        for n, (call, result) in enumerate(cases)
    )
    (spec / "__init__.py").write_text("import check50\nimport check50.py\n" + "".join(tests))
    command = [tool, "--dev", spec, "--offline", "--output", "json"]  # without these it goes to the network

    def grade(place):
        done = subprocess.run(command, cwd=place, capture_output=True, check=False)
        return all(result["passed"] for result in json.loads(done.stdout)["results"])

    return _one_process_each(programs, module, folder, jobs, grade)


def pedal_rate(tool, handins: Path, cases, folder):
    """Pedal takes the whole class in one process, and isolates nothing."""
    folder.mkdir()
    lines = (f"assert_equal(evaluate({call!r}), {result})\n" for call, result in cases)
    (folder / "script.py").write_text("from pedal import *\n" + "".join(lines))
    started = time.perf_counter()
    command = [tool, "grade", folder / "script.py", handins, "--skip_tifa"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    seconds = time.perf_counter() - started
    count = len(list(handins.iterdir()))
    assert done.stdout.count(", 1\n") == count, "Pedal did not pass everyone"
    return count / seconds
