"""Prints plain pytest's exit code for each folder that is named, from a new fork each time.

This file is a script, and imports nothing of the grader's.
"""

import os
import signal
import sys

import numpy  # noqa: F401
import pytest

os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
for folder in sys.argv[1:]:
    if (pid := os.fork()) == 0:
        os.chdir(folder)
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        signal.setitimer(signal.ITIMER_PROF, 3)
        options = ["-x", "--tb=no", "-c", os.devnull, "--rootdir=.", "-pno:cacheprovider", "--basetemp=tmp"]
        os._exit(pytest.main([*options, "test_work.py"]))
    print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), flush=True)
