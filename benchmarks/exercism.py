"""Do existing test suites run unchanged? Grades every practice exercise of a checkout of exercism/python.

    python benchmarks/exercism.py CHECKOUT [NAME...]

Each example solution must pass, and each stub must get plain pytest's verdict and number of passes.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from grader.course.model import Exercise, Limits
from grader.grading.engine import Engine


def plain_pytest(folder: Path, test: str) -> tuple[bool, int]:
    """Whether it passes, and how many of its tests do."""
    command = [sys.executable, "-B", "-m", "pytest", "-q", "--tb=no", "-rA", "-p", "no:cacheprovider", test]
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    run = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
    failed = set(re.findall(r"(?m)^SUBFAIL.*? (\S+::\S+)", run.stdout))
    return run.returncode == 0, len(set(re.findall(r"(?m)^PASSED (\S+)", run.stdout)) - failed)


def grade(engine: Engine, source: Path, folder: Path) -> tuple[bool, bool]:
    files = json.loads((source / ".meta/config.json").read_text(encoding="utf-8"))["files"]
    main, test = files["solution"][0], next(name for name in files["test"] if name.endswith("_test.py"))
    folder.mkdir()
    for path in source.glob("*.py"):
        if path.name != main:
            (folder / ("checks.py" if path.name == test else path.name)).write_bytes(path.read_bytes())
    exercise = Exercise(
        id=Path(main).stem,
        title=source.name,
        folder=folder,
        checks=folder / "checks.py",
        starter={main: (source / main).read_bytes()},
        solution={main: (source / files["example"][0]).read_bytes()},
        limits=Limits(seconds=30),  # some examples search for a long time
    )
    example, stub = engine.run(exercise, exercise.solution), engine.run(exercise, exercise.starter)
    ours = (stub.passed, sum(seen.status == "passed" for seen in stub.observations))
    theirs = plain_pytest(source, test)
    agrees = ours == theirs and not stub.broken
    if not example.passed:
        print(source.name, "example:", next(seen for seen in example.counted if seen.status != "passed"))
    if not agrees:
        print(source.name, "stub:", ours, "but pytest:", theirs, stub.observations[0])
    return example.passed, agrees


def main() -> None:
    practice = Path(sys.argv[1], "exercises", "practice")
    sources = [practice / name for name in sys.argv[2:]] or sorted(practice.iterdir())
    with tempfile.TemporaryDirectory() as course, Engine([Path(course), practice]) as engine:
        results = [grade(engine, source, Path(course, source.name)) for source in sources]
    examples, stubs = map(sum, zip(*results, strict=True))
    print(f"{examples} of {len(sources)} examples pass; {stubs} of {len(sources)} stubs agree with pytest")
    sys.exit(examples + stubs != 2 * len(sources))


if __name__ == "__main__":
    main()
