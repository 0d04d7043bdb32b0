"""The pytest host: it forks for each exercise, configures pytest there, and forks again for each submission.

The warm processes never see a submission, so none can affect another's grade.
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
from threading import Thread
from typing import NoReturn

import pytest

from grader.grading.checks import audit, capturing, process_state, pytest_internals
from grader.grading.checks.bridge import Bridge
from grader.grading.checks.collection import Collection
from grader.grading.checks.host import Pipes
from grader.grading.checks.loader import Loader
from grader.grading.checks.messages import Setup
from grader.grading.checks.plugin import Plugin
from grader.grading.checks.runner import Runner


def main() -> NoReturn:
    try:
        pipes = Pipes(os.dup(0), os.dup(1))
        nowhere = os.open(os.devnull, os.O_RDWR)
        for descriptor in (0, 1, 2):
            os.dup2(nowhere, descriptor)
        while (setup := pipes.receive()).sandbox.control is not None:
            _in_a_fork(partial(_serve_exercise, pipes, setup), pipes)
        Thread(target=_end_with, args=(setup.engine,), daemon=True).start()
        _serve_exercise(pipes, setup)
    finally:
        os._exit(0)


def _in_a_fork(work: Callable[[], bool], pipes: Pipes) -> bool:
    """Return what `work` returns in a child. If the child dies or the engine goes, end all the processes."""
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


def _serve_exercise(pipes: Pipes, setup: Setup) -> bool:
    folder, settings = os.path.dirname(setup.checks), setup.sandbox.settings
    os.environ["HYPOTHESIS_STORAGE_DIRECTORY"] = os.path.join(settings.base, "hypothesis")
    sys.stdin = io.StringIO()
    sys.stdout, sys.stderr = (open(os.devnull, "w", encoding="utf-8", errors="replace") for _ in range(2))  # noqa: SIM115
    # Only libraries: the folder that the command ran in may hold a submission's modules.
    sys.path[:] = [folder, *settings.path]
    os.chdir(folder)
    server = _Server(pipes, setup)
    arguments = pytest_internals.options(folder)
    warnings.simplefilter("ignore")  # as pytest keeps them off the captured streams
    pytest.main(arguments, plugins=[server, server.plugin, capturing])
    if not server.is_done:
        os._exit(1)
    return True


def _end_with(engine: int) -> None:
    import psutil

    with suppress(psutil.Error):
        psutil.Process(engine).wait()
    os._exit(0)


class _Server:
    def __init__(self, pipes: Pipes, setup: Setup) -> None:
        self._pipes = pipes
        self._bridge = Bridge(setup)
        self.plugin = Plugin(self._bridge)
        self.is_done = False

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> None:
        pytest_internals.without_debugger(session)
        bridge, loader = self._bridge, Loader(self._bridge)
        bridge.install()
        process_state.install(bridge.folder, lambda: bridge.confined.cpu_seconds if bridge.loading else 0)
        runner = Runner(self._pipes.send, bridge, self.plugin, Collection(session, bridge, loader))
        audit.install(bridge)

        def serve() -> bool:
            """Check the next submission. Returns False if there is none."""
            if (job := self._pipes.receive()) is not None:
                runner.serve(job)
            return job is not None

        gc.freeze()
        gc.enable()
        if self._bridge.setup.sandbox.control is None:
            serve()
            os._exit(0)
        # Each child is forked ahead of need, and waits for the next submission.
        while _in_a_fork(serve, self._pipes):
            pass
        self.is_done = True
        pytest.exit("the engine has gone on to another exercise")
