import json
import subprocess
import sys
import time

import pytest
from support import command, environment

distributed = pytest.importorskip("distributed")

SLOW = "import time\ndef double(x):\n    time.sleep(0.05)\n    return x * {}\n"


@pytest.fixture
def cluster(tmp_path):
    """A real scheduler and two workers, on loopback."""
    started = []

    def start(*words):
        arguments = [sys.executable, "-m", "dask", *words, "--host", "127.0.0.1", "--no-dashboard"]
        arguments += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", "scheduler.json"]
        started.append(
            subprocess.Popen(arguments, cwd=tmp_path, env=environment(), stderr=subprocess.DEVNULL)
        )

    try:
        start("scheduler", "--port", "0")
        for n in range(2):
            start("worker", "--no-nanny", "--nthreads", "1", "--local-directory", f"worker{n}")
        file = tmp_path / "scheduler.json"
        with distributed.Client(scheduler_file=str(file), timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
        yield json.loads(file.read_text())["address"], started[1:]
    finally:
        for process in started:
            process.kill()
            process.wait()


def test_a_cluster_that_loses_a_worker_gives_the_local_results(room, cluster):
    address, workers = cluster
    room.hand_in({f"s{n}/hw.py": SLOW.format(n % 3) for n in range(20)})
    room.hand_in({"s0/secret.py": "def triple(x):\n    return 3 * x\n"})
    running = subprocess.Popen(
        command(*room.arguments("hw", "secret", "--cluster", address)), env=environment()
    )
    lines = room.out / "results.jsonl"
    while not (lines.exists() and lines.read_bytes().count(b"\n") >= 4):
        assert running.poll() is None
        time.sleep(0.01)
    workers[0].kill()
    assert lines.read_bytes().count(b"\n") < 40
    assert running.wait(60) == 0
    assert list(room.root.glob("worker0/**/hw/exercise.yaml")), "the course travels to the workers"
    assert not list(room.root.glob("worker1/**/exercise.yaml")), "and is removed after the job"

    remote = room.results()
    room.out = room.root / "local"
    room.batch("hw", "secret")
    assert remote == room.results()
    assert sum(result["passed"] for result in remote) == 7
