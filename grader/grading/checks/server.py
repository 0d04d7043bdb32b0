"""The worker: it configures pytest and collects once, then forks for submissions.

The warm process never sees a submission, so none can affect another's grade.
"""

import gc
import io
import os
import select
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Thread
from typing import Any

import pytest
from _pytest.config import default_plugins

from grader.grading.checks import capturing
from grader.grading.checks.bridge import Bridge
from grader.grading.checks.collection import Collection
from grader.grading.checks.plugin import Plugin
from grader.grading.checks.runner import Runner
from grader.grading.checks.worker import Pipes
from grader.sandbox.fork_server import ForkServer

_NEEDED = {
    *("mark", "main", "runner", "fixtures", "helpconfig", "python", "skipping"),
    *("legacypath", "tmpdir", "monkeypatch", "recwarn", "assertion", "subtests"),
}


def main(pipes: Pipes, lasting: bool) -> None:
    setup = pipes.receive()
    while lasting and setup["fork_server"]["control"] is not None:
        _in_a_fork(partial(_serve_exercise, pipes, setup), pipes)
        setup = pipes.receive()
    _serve_exercise(pipes, setup)


def _in_a_fork(work: Callable[[], bool], pipes: Pipes) -> bool:
    """Return what `work` returns in a child. If the child dies or the judge goes, end all the processes."""
    ended, alive = os.pipe()
    if (pid := os.fork()) == 0:
        try:
            os.write(alive, bytes([work()]))
        finally:
            os._exit(0)
    os.close(alive)
    waiting = select.poll()
    waiting.register(ended, select.POLLIN)
    waiting.register(pipes.reading, select.POLLHUP)
    if waiting.poll()[0][0] != ended or not (answer := os.read(ended, 1)):
        os.killpg(0, 9)
    os.close(ended)
    os.waitpid(pid, 0)
    return answer == b"\1"


def _serve_exercise(pipes: Pipes, setup: dict[str, Any]) -> bool:
    folder = os.path.dirname(setup["checks"])
    fork_server = ForkServer(setup["seed"], setup["fork_server"])
    for name in [name for name in os.environ if name.startswith(("PYTEST_", "HYPOTHESIS_"))]:
        del os.environ[name]
    os.environ |= {
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "HYPOTHESIS_STORAGE_DIRECTORY": os.path.join(fork_server.settings["base"], "hypothesis"),
        "MPLBACKEND": "Agg",
        **{
            f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")
        },  # threads and forks do not mix
    }
    sys.stdin = io.StringIO()
    sys.stdout = sys.stderr = open(os.devnull, "w", encoding="utf-8", errors="replace")  # noqa: SIM115
    # Only libraries: the folder that the command ran in may hold a submission's modules.
    sys.path[:] = [folder, *fork_server.settings["path"]]
    starter = os.path.join(folder, "starter")
    os.chdir(starter if os.path.isdir(starter) else folder)
    if fork_server.control is None:
        Thread(target=_end_with, args=(setup["judge"],), daemon=True).start()
    bridge = Bridge(folder, setup["main"], setup["files"], setup["draws"])
    server = _Server(pipes, fork_server, bridge, setup["checks"])
    has_classes = any(b"class " in path.read_bytes() for path in Path(folder).rglob("*.py"))
    unneeded = set(default_plugins) - _NEEDED - ({"unittest"} if has_classes else set())
    arguments = [
        *(f"-pno:{name}" for name in unneeded),
        *("-c", os.devnull, "--rootdir", folder, "--noconftest"),
        *("-o", "python_files=*.py"),
    ]
    warnings.simplefilter("ignore")  # as pytest keeps them off the captured streams
    pytest.main(arguments, plugins=[server, server.plugin, capturing])
    if not server.is_done:
        os._exit(1)
    return True


def _end_with(judge: int) -> None:
    import psutil

    with suppress(psutil.Error):
        psutil.Process(judge).wait()
    os._exit(0)


class _Server:
    def __init__(self, pipes: Pipes, fork_server: ForkServer, bridge: Bridge, checks: str) -> None:
        self.plugin = Plugin(bridge)
        self.is_done = False
        self._pipes = pipes
        self._fork_server = fork_server
        self._bridge = bridge
        self._checks = checks

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> None:
        session.config.option.trace = session.config.option.usepdb = False  # for the absent debugger
        collection = Collection(session, self._checks, self._bridge)
        runner = Runner(self._pipes, self._fork_server, self._bridge, self.plugin, collection)
        gc.freeze()
        gc.enable()
        if self._fork_server.control is None:
            runner.serve()
            os._exit(0)
        # Each child is forked ahead of need, and waits for the next submission.
        while _in_a_fork(runner.serve, self._pipes):
            pass
        self.is_done = True
        pytest.exit("the judge has gone on to another exercise")
