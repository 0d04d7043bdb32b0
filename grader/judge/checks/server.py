"""The worker: it configures pytest and collects once, then forks for each submission.

The warm process never sees a submission, so none can affect another's grade.
"""

import gc
import io
import os
import select
import sys
import warnings
from typing import Any

import pytest
from _pytest.config import default_plugins

from grader.judge.checks import capturing
from grader.judge.checks.bridge import Bridge
from grader.judge.checks.collection import Collection
from grader.judge.checks.plugin import Plugin
from grader.judge.checks.runner import Runner
from grader.judge.checks.worker import Pipes
from grader.sandbox.nursery import Nursery

_NEEDED = {
    *("mark", "main", "runner", "fixtures", "helpconfig", "python", "unittest", "skipping"),
    *("legacypath", "tmpdir", "monkeypatch", "recwarn", "assertion", "subtests"),
}


def main(pipes: Pipes) -> None:
    setup = pipes.receive()
    folder = os.path.dirname(setup["checks"])
    nursery = Nursery(setup["seed"], setup["nursery"])
    for name in [name for name in os.environ if name.startswith(("PYTEST_", "HYPOTHESIS_"))]:
        del os.environ[name]
    os.environ |= {
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "HYPOTHESIS_STORAGE_DIRECTORY": os.path.join(nursery.settings["base"], "hypothesis"),
        "MPLBACKEND": "Agg",
        **{
            f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")
        },  # threads and forks do not mix
    }
    sys.stdin = io.StringIO()
    sys.stdout = sys.stderr = open(os.devnull, "w", encoding="utf-8", errors="replace")  # noqa: SIM115
    # Only libraries: the folder that the command ran in may hold a submission's modules.
    sys.path[:] = [folder, *nursery.settings["path"]]
    starter = os.path.join(folder, "starter")
    os.chdir(starter if os.path.isdir(starter) else folder)
    bridge = Bridge(folder, setup["main"], setup["modules"], setup["draws"])
    server = _Server(pipes, nursery, bridge, setup["checks"])
    unneeded = [name for name in default_plugins if name not in _NEEDED]
    arguments = [
        *(f"-pno:{name}" for name in unneeded),
        *("-c", os.devnull, "--rootdir", folder, "--noconftest"),
        *("-o", "empty_parameter_set_mark=fail_at_collect", "-o", "python_files=*.py"),
    ]
    warnings.simplefilter("ignore")  # as pytest keeps them off the captured streams
    pytest.main(arguments, plugins=[server, server.plugin, capturing])


class _Server:
    def __init__(self, pipes: Pipes, nursery: Nursery, bridge: Bridge, checks: str) -> None:
        self.plugin = Plugin(bridge)
        self._pipes = pipes
        self._nursery = nursery
        self._bridge = bridge
        self._checks = checks

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> None:
        session.config.option.trace = session.config.option.usepdb = False  # for the absent debugger
        collection = Collection(session, self._checks, self._bridge)
        runner = Runner(self._pipes, self._nursery, self._bridge, self.plugin, collection)
        gc.freeze()
        gc.enable()
        while self._nursery.control is not None:
            self._fork(runner)
        runner.serve()
        os._exit(0)

    def _fork(self, runner: Runner) -> None:
        """The child is forked ahead of need, and waits for the next submission."""
        ended, alive = os.pipe()
        if (pid := os.fork()) == 0:
            try:
                runner.serve()
                os.write(alive, b"done")
            finally:
                os._exit(0)
        os.close(alive)
        waiting: Any = select.poll()
        waiting.register(ended, select.POLLIN)
        waiting.register(self._pipes.reading, 0)  # only for its closing, which means that the judge has gone
        if waiting.poll()[0][0] != ended or not os.read(ended, 4):
            os.killpg(0, 9)
        os.close(ended)
        os.waitpid(pid, 0)
