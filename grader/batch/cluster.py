"""Runs tasks on a Dask cluster. The course travels to each worker, so they need no shared disk."""

import logging
import tempfile
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, suppress
from itertools import islice
from pathlib import Path
from typing import Any

from distributed import Client, KilledWorker, WorkerPlugin, as_completed, get_worker
from msgspec.structs import replace

from grader.batch import fingerprint
from grader.batch.pool import Failure, attempt
from grader.batch.task import Job
from grader.batch.worker import Worker
from grader.errors import GradeError

_IN_FLIGHT = 1000
_CONNECT_SECONDS = 10


class _Course(WorkerPlugin):  # type: ignore[misc]
    """Lives on every worker, late joiners too, and holds a warm judge for each of its threads."""

    def __init__(self, job: Job, files: dict[str, bytes], grader: str) -> None:
        self.job = job
        self.files = files
        self.grader = grader

    def setup(self, worker: Any) -> None:
        self._open = ExitStack()
        # Named as a secret for every job, so that none can read the course of another.
        shelf = Path(worker.local_directory, "grade")
        shelf.mkdir(mode=0o700, exist_ok=True)
        root = Path(self._open.enter_context(tempfile.TemporaryDirectory(dir=shelf)))
        for name, content in self.files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(content)
        # The teacher's own folders stay secret, in case this machine has them too.
        secrets = (shelf, self.job.course, *self.job.secrets)
        self._job = replace(self.job, course=root, secrets=tuple(path for path in secrets if path.exists()))
        self._workers: dict[int, Worker] = {}

    def teardown(self, worker: Any) -> None:
        self._open.close()

    def grade(self, task: bytes) -> bytes | Failure:
        thread = threading.get_ident()
        if thread not in self._workers:
            if fingerprint.of_grader() != self.grader:
                raise GradeError(
                    "A worker has another version of the grader. Install this one on every worker."
                )
            self._workers[thread] = self._open.enter_context(Worker(self._job))
        return attempt(self._workers[thread], task)


def _grade(plugin: str, task: bytes) -> bytes | Failure | str:
    try:
        outcome: bytes | Failure = get_worker().plugins[plugin].grade(task)
    except GradeError as error:
        return str(error)
    return outcome


def run(
    job: Job, tasks: Iterator[bytes], address: str, files: Iterable[Path], say: Callable[[str], None]
) -> Generator[bytes | Failure, None, None]:
    """Each task's outcome, as it comes. Dask gives the tasks of a dead worker to the others."""
    logging.getLogger("distributed").setLevel(logging.ERROR)
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise GradeError(f"No Dask scheduler answers at {address}: {error}") from error
    course = {path.relative_to(job.course).as_posix(): path.read_bytes() for path in files}
    # The same job has the same name, so a rerun replaces what a killed run left on the workers.
    name = f"grade-{fingerprint.digest(repr(job).encode(), *course.values())}"
    with client:
        try:
            if not client.nthreads():
                say(f"The scheduler at {address} has no workers yet. Waiting for them.")
            client.register_plugin(_Course(job, course, fingerprint.of_grader()), name=name)
            yield from _outcomes(client, name, tasks)
        except GradeError:
            raise
        except Exception as error:
            raise GradeError(
                f"The cluster at {address} failed ({type(error).__name__}: {error}). The scheduler and every "
                "worker need this version of grader[cluster]. The same command grades the rest."
            ) from error
        finally:
            if client.status == "running":
                with suppress(Exception):
                    client.unregister_worker_plugin(name)


def _outcomes(client: Any, plugin: str, tasks: Iterator[bytes]) -> Iterator[bytes | Failure]:
    waiting = as_completed(loop=client.loop)
    sent = {}

    def submit(count: int) -> None:
        for task in islice(tasks, count):
            future = client.submit(_grade, plugin, task, pure=False)
            sent[future] = task
            waiting.add(future)

    submit(_IN_FLIGHT)
    for future in waiting:
        task = sent.pop(future)
        try:
            outcome = future.result()
        except KilledWorker:
            outcome = Failure(task, "its workers died again and again on this submission.")
        future.release()
        if isinstance(outcome, str):
            raise GradeError(outcome)
        submit(1)
        yield outcome
