"""Runs plain pytest in each of many folders, each time in a new fork of this warm process.

It reads a job as JSON from standard input, and writes `outcome.json` in each folder. A run that exceeds
the limit of time or memory writes nothing. This file is a script, and imports nothing of the grader's.
"""

import contextlib
import gc
import importlib
import json
import os
import random
import re
import resource
import signal
import sys
import tempfile
import time
import traceback
from pathlib import Path

import psutil
import pytest

OPTIONS = ["-q", "--tb=no", "--assert=plain", "-p", "no:cacheprovider", "-c", os.devnull, "--rootdir=."]
MOST_BYTES = 2**30


class Recorder:
    """A plugin that notes each check's verdict, and ends a run that takes too much."""

    def __init__(self, module, seconds):
        self.module, self.seconds = module, seconds
        self.names, self.passed, self.missing, self.slowest = [], [], None, 0

    def limit_time(self):
        """Neither signal has a handler, so either ends the process, whatever the program catches."""
        signal.setitimer(signal.ITIMER_PROF, self.seconds)
        signal.setitimer(signal.ITIMER_REAL, 5 * self.seconds + 5)

    def pytest_collection(self):
        self.limit_time()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item):
        self.limit_time()
        self.reports, started = [], time.process_time()
        result = yield
        self.slowest = max(self.slowest, time.process_time() - started)
        # A failed subtest or teardown fails its check. A skipped subtest does not skip it.
        own = [report for report in self.reports if type(report) is pytest.TestReport]
        ran = any(
            report.when == "call" and report.passed and not hasattr(report, "wasxfail") for report in own
        )
        self.names.append(item.nodeid.partition("::")[2])
        self.passed.append(ran and not any(report.failed for report in self.reports))
        return result

    def pytest_runtest_logreport(self, report):
        self.reports.append(report)

    def pytest_exception_interact(self, call):
        error = call.excinfo.value
        if isinstance(error, MemoryError):
            os._exit(0)
        cause = error.__cause__
        if call.when == "collect" and isinstance(cause, ImportError) and cause.name == self.module:
            found = re.match(r"cannot import name '(\w+)'", str(cause))
            self.missing = found and found[1]


def run(folder, job):
    os.chdir(folder)
    tempfile.tempdir = tempfile.mkdtemp(dir=folder.parent)
    most = psutil.Process().memory_info().vms + MOST_BYTES
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_DATA, (most, most))
    random.seed(job["seed"])
    recorder = Recorder(job["module"], job["seconds"])
    code = pytest.main([*OPTIONS, f"--confcutdir={folder}", "checks.py"], plugins=[recorder])
    outcome = {key: getattr(recorder, key) for key in ("names", "passed", "missing", "slowest")}
    outcome["is_success"] = code == pytest.ExitCode.OK
    (folder / "outcome.json").write_text(json.dumps(outcome), encoding="utf-8")


def warm_up(libraries):
    pytest.main([*OPTIONS, "--collect-only", "--noconftest", "."])
    for name in libraries:
        with contextlib.suppress(ImportError):  # The run that needs it will fail in the ordinary way.
            importlib.import_module(name)
    gc.freeze()


def wait():
    """Waits for one run. Only the two timers may end it early."""
    code = os.waitstatus_to_exitcode(os.wait()[1])
    if code not in (0, -signal.SIGPROF, -signal.SIGALRM):
        sys.exit(f"A run of pytest ended with {code}.")


def main():
    job = json.load(sys.stdin)
    warm_up(job["libraries"])
    for number, folder in enumerate(job["folders"]):
        if number >= job["jobs"]:
            wait()
        if os.fork() == 0:
            try:
                run(Path(folder), job)
            except BaseException:
                traceback.print_exc()
                os._exit(1)
            os._exit(0)
    for _ in job["folders"][: job["jobs"]]:
        wait()


if __name__ == "__main__":
    main()
