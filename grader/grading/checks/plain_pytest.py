"""Runs the teacher's own solution under plain pytest, to tell a wrong solution from a limit of the sandbox.

This module is also the plugin of that run.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from grader.grading.checks.host import command, environment
from grader.sandbox import scratch
from grader.sandbox.fork_server import ForkServer

if TYPE_CHECKING:
    from grader.course.model import Exercise

_RUN = (
    "sys.dont_write_bytecode = True;from grader.grading.checks.plain_pytest import main; main(*sys.argv[2:])"
)


def passed(exercise: "Exercise", checks: Path, server: ForkServer) -> set[str]:
    """The keys of the checks that the solution passes."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        folder, found = Path(temporary, "work"), Path(temporary, "passed")
        folder.mkdir()
        found.touch()
        scratch.lay_out(str(folder), {**exercise.starter, **exercise.solution})
        with suppress(subprocess.TimeoutExpired):
            subprocess.run(
                command(_RUN, os.path.realpath(checks), exercise.main.removesuffix(".py"), str(found)),
                input=json.dumps(dict(exercise.values)).encode(),
                cwd=folder,
                env=environment(server),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                timeout=20 * (exercise.limits.seconds + 1),
                check=False,
            )
        return set(found.read_text(encoding="utf-8").splitlines())


def main(checks: str, module: str, found: str) -> None:
    import pytest

    from grader.grading.checks.process_state import configure_hypothesis, seed_checks
    from grader.grading.checks.titles import titles

    values = json.load(sys.stdin)

    class Plugin:
        student = pytest.fixture(scope="session", name="student")(lambda self: import_module(module))
        reference = pytest.fixture(scope="session", name="reference")(lambda self: import_module(module))
        variables = pytest.fixture(scope="session", name="variables")(lambda self: values)

        def pytest_collection_finish(self, session: pytest.Session) -> None:
            self.keys = {
                item: title.key for item, title in zip(session.items, titles(session.items), strict=True)
            }

        @pytest.hookimpl(wrapper=True)
        def pytest_runtest_protocol(self, item: pytest.Item) -> Iterator[Any]:
            seed_checks()
            failed = item.session.testsfailed
            self.is_skipped = False
            outcome = yield
            if item.session.testsfailed == failed and not self.is_skipped:
                with open(found, "a", encoding="utf-8") as file:
                    print(self.keys[item], file=file)
            return outcome

        def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
            self.is_skipped |= report.skipped

    with suppress(ImportError):
        configure_hypothesis()
    seed_checks()
    sys.path.insert(0, os.getcwd())
    folder = os.path.dirname(checks)
    options = ["-c", os.devnull, "--rootdir", folder, "--confcutdir", folder, "-pno:cacheprovider", "--tb=no"]
    pytest.main([checks, *options], plugins=[Plugin()])
