import json
import pickle
import subprocess
import sys
import time
from pathlib import PureWindowsPath

import pytest
from support import command, environment, write

from grader.batch import fingerprint
from grader.batch.worker import Job

distributed = pytest.importorskip("distributed")

SLOW = "import time\ndef double(x):\n    time.sleep(0.05)\n    return x * {}\n"


@pytest.fixture
def cluster(tmp_path):
    """A real scheduler and two workers, on loopback."""
    started = []

    def start(*words):
        arguments = [sys.executable, "-m", "dask", *words, "--host", "127.0.0.1", "--no-dashboard"]
        arguments += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", "scheduler.json"]
        env = environment(PYTHONPATH=str(tmp_path / "site-packages"))
        started.append(subprocess.Popen(arguments, cwd=tmp_path, env=env, stderr=subprocess.DEVNULL))

    try:
        start("scheduler", "--port", "0")
        for n in range(2):
            start("worker", "--no-nanny", "--nthreads", "1", "--local-directory", f"worker{n}")
        file = tmp_path / "scheduler.json"
        with distributed.Client(scheduler_file=str(file), timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
        yield json.loads(file.read_text())["address"], *started
    finally:
        for process in started:
            process.kill()
            process.wait()


def midway(room, address):
    """A running batch that has written its first results."""
    room.hand_in({f"s{n}/hw.py": SLOW.format(n % 3) for n in range(20)})
    room.hand_in({"s0/secret.py": "def triple(x):\n    return 3 * x\n"})
    arguments = command(*room.arguments("hw", "secret", "--cluster", address))
    running = subprocess.Popen(arguments, env=environment(), stderr=subprocess.PIPE, text=True)
    lines = room.out / "results.jsonl"
    while not (lines.exists() and lines.read_bytes().count(b"\n") >= 4):
        assert running.poll() is None, running.stderr.read()
        time.sleep(0.01)
    return running


def test_a_cluster_that_loses_a_worker_gives_the_local_results(room, cluster):
    address, _, *workers = cluster
    running = midway(room, address)
    workers[0].kill()
    assert len(room.results()) < 40
    assert running.wait(60) == 0
    assert list(room.root.glob("worker0/**/hw/exercise.yaml")), "the course travels to the workers"
    assert not list(room.root.glob("worker1/**/exercise.yaml")), "and is removed after the job"

    remote = room.results()
    room.out = room.root / "local"
    room.batch("hw", "secret")
    assert remote == room.results()
    assert sum(result["passed"] for result in remote) == 7


def test_a_lost_scheduler_ends_the_run_with_a_message(room, cluster):
    address, scheduler, *_ = cluster
    running = midway(room, address)
    scheduler.kill()
    _, said = running.communicate(timeout=120)
    assert running.returncode == 2
    assert "no longer answers" in said and "Traceback" not in said


def test_the_loss_of_the_last_worker_is_known(room, cluster):
    address, _, *workers = cluster
    running = midway(room, address)
    for worker in workers:
        worker.kill()
    said = running.stderr.readline()
    running.kill()
    running.communicate()
    assert "lost its last worker" in said


def test_it_is_the_workers_libraries_that_count(room, cluster):
    room.hand_in({"ada.py": "from doubling import double\n"})
    room.batch("hw", "--cluster", cluster[0])
    ours = {"PYTHONPATH": str(write(room.root / "ours/site-packages", {"doubling.py": room.RIGHT}))}
    assert "1 unchanged" in room.batch("hw", "--cluster", cluster[0], env=ours).stdout
    write(room.root / "site-packages", {"doubling.py": room.RIGHT})
    assert "ada: hw 0 -> 2" in room.batch("hw", "--cluster", cluster[0]).stdout


def test_no_windows_path_travels_to_a_worker():
    from grader.batch.cluster import _Course

    job = Job(course=PureWindowsPath("C:/course"), secrets=(PureWindowsPath("C:/handins"),))
    sent = pickle.dumps(_Course(job, []))
    assert b"handins" in sent and b"pathlib" not in sent


def test_the_graders_fingerprint_ignores_line_ends(tmp_path):
    texts = {"unix": b"a = 1\n", "windows": b"a = 1\r\n", "other": b"a = 2\n"}
    unix, windows, other = (
        fingerprint.of_grader(write(tmp_path / name, {"cli/a.py": text})) for name, text in texts.items()
    )
    assert unix == windows != other
