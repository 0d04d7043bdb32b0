"""Runs tasks on a Dask cluster. The course travels to each worker, so they need no shared disk."""

import logging
import sqlite3
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
from distributed import Client, KilledWorker, WorkerPlugin, as_completed, get_worker

from grader.batch import fingerprint
from grader.batch.pool import Failure, Outcomes, Success, attempt
from grader.batch.worker import Job, Worker
from grader.errors import GradeError

_IN_FLIGHT = 1000
_CONNECT_SECONDS = 10
_PATIENCE = 30  # seconds, for a scheduler to answer and for a lost worker to come back


class _Course(WorkerPlugin):  # type: ignore[misc]
    """A Dask plugin that brings the course to every worker, and keeps a grader for each thread there."""

    def __init__(self, job: Job, files: Iterable[Path]) -> None:
        # Paths travel as text, since a Linux worker cannot unpickle a WindowsPath.
        self.job = msgspec.to_builtins(job, enc_hook=str)
        self.files = {path.relative_to(job.course).as_posix(): path.read_bytes() for path in files}
        self.grader = fingerprint.of_grader()

    def setup(self, worker: Any) -> None:
        self._open = ExitStack()
        # Named as a secret for every job, so that none can read the course of another.
        shelf = Path(worker.local_directory, "grade")
        shelf.mkdir(mode=0o700, exist_ok=True)
        root = Path(self._open.enter_context(tempfile.TemporaryDirectory(dir=shelf)))
        for name, content in self.files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(content)
        job = msgspec.convert(self.job, Job, dec_hook=lambda kind, text: kind(text))
        # The teacher's own folders stay secret, in case this machine has them too.
        secrets = tuple(path for path in (shelf, job.course, *job.secrets) if path.exists())
        self._job = msgspec.structs.replace(job, course=root, secrets=secrets)
        self._libraries = fingerprint.of_libraries()
        self._workers: dict[int, Worker] = {}

    def teardown(self, worker: Any) -> None:
        self._open.close()

    def grade(self, task: bytes) -> Success | Failure | str:
        if fingerprint.of_grader() != self.grader:
            return "A worker has another version of the grader. Install this one on every worker."
        thread = threading.get_ident()
        if thread not in self._workers:
            self._workers[thread] = self._open.enter_context(Worker(self._job))
        return attempt(self._workers[thread], task, self._libraries)


def _grade(plugin: str, task: bytes) -> Success | Failure | str:
    course: _Course = get_worker().plugins[plugin]
    return course.grade(task)


class Cluster:
    """The `Runner` for a cluster. Dask gives the tasks of a dead worker to the others."""

    def __init__(self, address: str, say: Callable[[str], None]) -> None:
        # They print tracebacks of what is told here.
        for logger in ("distributed", "distributed.client", "tornado.application"):
            logging.getLogger(logger).setLevel(logging.CRITICAL)
        self._address, self._say = address, say

    def libraries(self) -> set[str]:
        with self._connected():
            found = set(self._ask(self._client.run, fingerprint.of_libraries).values())
        return found or self.libraries()

    def run(self, job: Job, files: list[Path], tasks: Iterator[bytes]) -> Outcomes:
        course = _Course(job, files)
        # The same job has the same name, so a rerun replaces what a killed run left on the workers.
        name = f"grade-{fingerprint.digest(repr(job).encode(), *course.files.values())}"
        with self._connected():
            self._client.register_plugin(course, name=name)
            try:
                yield from self._outcomes(name, tasks)
            finally:
                with suppress(Exception):
                    self._ask(self._client.unregister_worker_plugin, name, seconds=_CONNECT_SECONDS)

    @contextmanager
    def _connected(self) -> Iterator[None]:
        try:
            self._client = Client(self._address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise GradeError(f"No Dask scheduler answers at {self._address}: {error}") from error
        try:
            self._await_workers("has no workers yet. Waiting for them.", float("inf"))
            yield
        except (GradeError, sqlite3.Error):  # the tasks are read from the journal
            raise
        except Exception as error:
            lost = isinstance(error, OSError) or self._client.status != "running"
            raise self._stopped(
                "no longer answers."
                if lost
                else f"failed ({type(error).__name__}: {error}). "
                "The scheduler and every worker need this version of grader[cluster]."
            ) from error
        finally:
            with suppress(Exception):
                self._client.close(timeout=2)

    def _stopped(self, reason: str) -> GradeError:
        return GradeError(
            f"The cluster at {self._address} {reason} "
            "What was graded so far is kept, and the same command grades the rest."
        )

    def _ask(self, method: Callable[..., Any], *arguments: object, seconds: float = _PATIENCE) -> Any:
        """Call Dask with a time limit. Its own calls wait for ever for a machine that does not answer."""
        if self._client.status != "running":
            raise ConnectionError
        return self._client.sync(method, *arguments, callback_timeout=seconds)

    def _await_workers(self, news: str, seconds: float) -> None:
        if not self._ask(self._client.nthreads):
            self._say(f"The cluster at {self._address} {news}")
            deadline = time.monotonic() + seconds
            while not self._ask(self._client.nthreads):
                if time.monotonic() > deadline:
                    raise self._stopped("has no workers left.")
                time.sleep(0.2)

    def _outcomes(self, plugin: str, tasks: Iterator[bytes]) -> Iterator[Success | Failure]:
        waiting = as_completed(loop=self._client.loop, with_results=True, raise_errors=False)
        sent: dict[Any, bytes] = {}
        while True:
            for task in islice(tasks, _IN_FLIGHT - len(sent)):
                future = self._client.submit(_grade, plugin, task, pure=False)
                sent[future] = task
                waiting.add(future)
            if not sent:
                return
            while not waiting.has_ready():
                time.sleep(0.1)
                self._await_workers(f"has lost its last worker. Waiting {_PATIENCE} s for one.", _PATIENCE)
            future, outcome = next(waiting)
            task = sent.pop(future)
            if future.status == "error" and isinstance(outcome[1], KilledWorker):
                outcome = Failure(task, "its workers died again and again on this submission.")
            elif not isinstance(outcome, Success | Failure):
                raise GradeError(future.result(_PATIENCE))  # or the error that stopped it
            future.release()
            yield outcome
