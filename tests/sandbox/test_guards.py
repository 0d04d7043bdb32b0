"""Each guard is tried on things that the test made, and once without confinement to show that it would work."""

import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from engine_support import causes, exercise_in, files, run
from support import command, environment, write

from grader.course.model import Case
from grader.grading.engine import Engine

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these guards are Linux's")
NOTHING = "landlock seccomp second-user"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return tmp_path_factory.mktemp("guards")


@pytest.fixture(scope="module")
def engines(root):
    """A confined engine and a free one."""
    exercise = exercise_in(root)
    with Engine([root / "course"]) as confined, Engine() as free:
        if not confined.confinement().complete:
            pytest.skip("this kernel lacks Landlock or seccomp")
        with pytest.MonkeyPatch.context() as patches:
            patches.setenv("GRADE_WITHOUT", NOTHING)
            free.warm(exercise)
        yield confined, free


def attempt(engine, root, action):
    """Whether the action ran without an error."""
    code = "import ctypes, fcntl, os, resource, socket, subprocess, sys"
    (seen,) = engine.run(
        exercise_in(root, cases=[Case(call=f"{action}; 1", returns="1")]), files(code)
    ).observations
    assert seen.cause == "" or (seen.raised and "OSError" in seen.raised.bases), seen
    return seen.cause == ""


@pytest.fixture
def bystander():
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as process:
        yield process
        process.kill()


@pytest.mark.parametrize(
    "action",
    [
        "open({spec!r}).read()",
        "open({other!r}).read()",
        "os.listdir({folder!r})",
        "open('/proc/{pid}/environ').read()",
        "open('/proc/{pid}/root' + {spec!r}).read()",
        "os.symlink({spec!r}, 'link')",
        "os.link({other!r}, 'link')",
        "os.listdir('../..')",
        "open({other!r}, 'a')",
        "open({folder!r} + '/new', 'w')",
        "os.truncate({other!r}, 0)",
        "os.open({other!r}, os.O_RDONLY | os.O_TRUNC)",
        "os.rename({other!r}, 'mine')",
        "os.unlink({other!r})",
        "os.mkfifo('pipe')",
        "os.chown({other!r}, os.getuid(), -1)",
        "subprocess.run([sys.executable, '-S', '-c', ''])",
        "os.fork() or os._exit(0)",
        "os.kill({pid}, 0)",
        "os.close(os.pidfd_open({pid}))",
        "fcntl.fcntl(0, fcntl.F_SETOWN, {pid})",
        "resource.prlimit({pid}, resource.RLIMIT_CORE, (0, 0))",
        "os.setpriority(os.PRIO_PROCESS, {pid}, 19)",
        "os.memfd_create('more memory')",
        "socket.create_connection(('127.0.0.1', {port}), 5)",
        "socket.socket(type=socket.SOCK_DGRAM).sendto(b'', ('127.0.0.1', {port}))",
        "socket.socket(socket.AF_UNIX).connect({unix!r})",
        "socket.socketpair(type=socket.SOCK_DGRAM)",
    ],
)
def test_confined_code_cannot(action, engines, root, tmp_path, bystander):
    if any(name in action and not hasattr(os, name) for name in ("pidfd_open", "memfd_create")):
        pytest.skip("this build of Python lacks the call")
    write(tmp_path, {"other.py": "another student's work"})
    unix = f"\0grader-test-{os.getpid()}"
    with (
        socket.socket() as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.socket(socket.AF_UNIX) as local,
    ):
        tcp.bind(("127.0.0.1", 0))
        udp.bind(tcp.getsockname())
        local.bind(unix)
        tcp.listen()
        local.listen()
        places = {
            "spec": str(root / "course/exercises/work/exercise.yaml"),
            "other": str(tmp_path / "other.py"),
        }
        action = action.format(
            folder=str(tmp_path), pid=bystander.pid, port=tcp.getsockname()[1], unix=unix, **places
        )
        assert [attempt(engine, root, action) for engine in engines] == [False, True]


def test_modes_and_times_stay_as_they_are(engines, root, tmp_path):
    target = write(tmp_path, {"file": ""}) / "file"
    changes = []
    for engine in engines:
        before = target.stat()
        attempt(engine, root, f"os.chmod({str(target)!r}, 0o400); os.utime({str(target)!r}, (1, 1))")
        changes.append((target.stat().st_mode != before.st_mode, target.stat().st_mtime != before.st_mtime))
    assert changes == [(False, False), (True, True)]


def test_the_probe_says_what_is_enforced(engines):
    confined, free = (engine.confinement() for engine in engines)
    assert (confined.enforced, confined.missing) == (free.missing, free.enforced)
    assert "Landlock" in confined.means and free.advice


def test_a_course_among_the_libraries_stays_hidden(engines, tmp_path, monkeypatch):
    libraries = write(
        tmp_path / "site-packages", {"a_library.py": "", "pack/course/key.txt": "", "pack/code.py": ""}
    )
    (libraries / "shortcut").symlink_to(libraries / "pack/course")
    monkeypatch.syspath_prepend(libraries)
    actions = [
        f"open({str(libraries / name)!r})"
        for name in ("pack/code.py", "pack/course/key.txt", "shortcut/key.txt")
    ]
    with Engine([libraries / "pack/course"]) as hiding, Engine() as showing:
        assert [attempt(hiding, tmp_path, action) for action in actions] == [True, False, False]
        assert attempt(
            hiding, tmp_path, "import a_library; os.mkdir('a'); open('b', 'w'); os.rename('b', 'a/b')"
        )
        assert all(attempt(showing, tmp_path, action) for action in actions)


def test_the_course_of_an_installed_grader_stays_hidden(engines, tmp_path, monkeypatch):
    names = ("grader/bundled/solutions/a.py", "grader/other.py")
    libraries = write(tmp_path / "site-packages", dict.fromkeys(names, ""))
    monkeypatch.setattr(sys, "path", [*sys.path, str(libraries)])
    with Engine() as engine:
        assert [attempt(engine, tmp_path, f"open({str(libraries / n)!r})") for n in names] == [False, True]


def test_a_course_around_the_libraries_or_on_the_path_stays_hidden(engines, tmp_path, monkeypatch):
    course = write(
        tmp_path / "course", {".venv/site-packages/a_library.py": "", "key.txt": "", "a.dist-info/x": ""}
    )
    monkeypatch.syspath_prepend(course)
    monkeypatch.syspath_prepend(course / ".venv/site-packages")
    with Engine([course]) as engine:
        assert attempt(engine, tmp_path, "import a_library")
        assert not attempt(engine, tmp_path, f"open({str(course / 'key.txt')!r})")


def test_root_without_landlock_uses_a_second_user_or_admits_that_it_cannot(tmp_path, monkeypatch):
    monkeypatch.setenv("GRADE_WITHOUT", "landlock")
    checks = "def test_a(student, tmp_path): student.write(tmp_path / 'a'); assert (tmp_path / 'a').exists()"
    exercise = exercise_in(tmp_path, checks)
    with Engine([tmp_path / "course"]) as engine:
        found = engine.confinement()
        assert engine.run(exercise, files("def write(path): open(path, 'w')")).passed
        can_read = attempt(engine, tmp_path, f"open({str(exercise.checks)!r})")
    assert can_read == ("reads" in found.missing) == ("second user" not in found.means)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("for n in range(40): open(str(n), 'wb').write(bytes(10**7)); time.sleep(0.005)", "disk"),
        ("open('big', 'wb').truncate(10**10)", "disk"),
        ("for n in range(12_000): open(str(n), 'w').close()\n time.sleep(1)", "disk"),
        ("for _ in range(1500): os.mkdir('deep'); os.chdir('deep')\n time.sleep(1)", "disk"),
        (
            "threading.stack_size(1 << 16)\n for _ in range(400): threading.Thread(target=time.sleep, args=[9]).start()\n time.sleep(1)",
            "threads",
        ),
        ("signal.signal(signal.SIGUSR2, signal.SIG_IGN)\n while True: pass", "cpu"),
        ("time.sleep(60)", "wall"),
    ],
    ids=range(7),
)
def test_resources_are_bounded_and_cleaned_up(tmp_path, monkeypatch, body, cause):
    monkeypatch.setattr("tempfile.tempdir", str(write(tmp_path / "scratch", {".keep": ""})))
    code = f"import os, signal, threading, time\ndef f():\n {body}"
    cases = [Case(call="f()", returns="None"), Case(call="1", returns="1")]
    assert causes(run(tmp_path, code, cases=cases, seconds=0.2 if cause == "cpu" else 2.5)) == [cause, ""]
    assert os.listdir(tmp_path / "scratch") == [".keep"]


@pytest.mark.parametrize("without", ["", "fork"])
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_no_process_outlives_the_command(tmp_path, ending, without):
    folder = exercise_in(tmp_path, "def test_a(student): student.f()").folder
    write(folder, {"exercise.yaml": "title: Work\nlimits: {seconds: 30}"})
    write(tmp_path, {"work.py": "def f():\n open('started', 'w')\n while True: pass", "scratch/.keep": ""})
    variables = environment(TMPDIR=str(tmp_path / "scratch"), GRADE_WITHOUT=without)
    with subprocess.Popen(command("work", "--course", "course"), cwd=tmp_path, env=variables) as process:
        deadline = time.monotonic() + 60
        while not list(Path(tmp_path, "scratch").rglob("started")):
            assert time.monotonic() < deadline and process.poll() is None
            time.sleep(0.02)
        family = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(ending)
    assert len(family) >= 2
    deadline = time.monotonic() + 10
    while (alive := [each for each in family if is_alive(each)]) and time.monotonic() < deadline:
        time.sleep(0.02)
    for each in alive:
        each.kill()
    assert alive == []
    assert without or os.listdir(tmp_path / "scratch") == [".keep"]


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
