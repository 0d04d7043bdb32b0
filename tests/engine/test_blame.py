"""A failure is the student's, the course's or the machine's, and only the first costs points."""

import os
import resource
import shutil
import signal
import subprocess
import sys
from types import SimpleNamespace

import pytest
from engine_support import causes, exercise_in, files, run
from support import command, environment, write

from grader.course.model import Case
from grader.grading.engine import Engine
from grader.sandbox import machine

linux = pytest.mark.skipif(sys.platform != "linux", reason="the machine's limits are set as on Linux")
SAVE = "def save(n):\n with open('out', 'w') as file: file.write('x' * n)\n return n"


@pytest.mark.parametrize("solution", [None, "stock = {'tea': 3}\ndef half(n): return n / 2"])
@pytest.mark.parametrize(
    "check", ["def test_a(): assert stock['tea'] == 3", "def test_a(): assert half(6) == 3", "TEA = stock['tea']\ndef test_a(): pass"]
)  # fmt: skip
def test_a_check_that_trips_over_a_wrong_value_is_the_students_failure(tmp_path, check, solution):
    verdict = run(
        tmp_path, "stock, half = {}, 5", f"from work import half, stock\n{check}", solution=solution
    )
    assert causes(verdict) == ["unusable"]


def test_a_check_that_trips_over_the_solution_too_is_the_courses(tmp_path):
    checks = "from work import stock\ndef test_a(): assert stock['tae'] == 3"
    assert run(tmp_path, "stock = {'tea': 3}", checks, solution="stock = {'tea': 3}").broken


def test_checks_that_a_submission_keeps_from_being_collected_keep_their_weight(tmp_path):
    checks = "from work import N\nM = N + 1\ndef test_a(): pass\ndef test_b(): pass\ndef test_c(): pass"
    verdict = run(tmp_path, "N = None", checks, solution="N = 1", cases=[Case(call="1", returns="1")])
    assert verdict.score == 0.25


def test_a_missing_name_in_a_table_costs_only_the_checks_that_use_it(tmp_path):
    checks = """
        import pytest
        from work import here, absent
        ALL = [here, absent]
        @pytest.mark.parametrize("function", [here, absent])
        def test_each(function): assert function is not None
        def test_all(): assert None not in ALL
        def test_here(): assert here() == 1
    """
    assert causes(run(tmp_path, "def here(): return 1", checks)) == ["", "missing", "missing", ""]


@pytest.mark.parametrize(
    "body",
    [
        "raise OSError(28, 'No space left on device')",
        "raise OSError(122, 'Disk quota exceeded')",
        "raise MemoryError",
        'raise RuntimeError("can\'t start new thread")',
        "os.kill(os.getpid(), 9)",
        "resource.setrlimit(resource.RLIMIT_CPU, (0, 0)); sum(range(10**7))",
    ],
)
@linux
def test_a_student_cannot_pass_a_failure_off_as_the_machines(tmp_path, body, monkeypatch):
    monkeypatch.setattr(machine, "disk_usage", lambda _: SimpleNamespace(free=1 << 30))
    verdict = run(tmp_path, f"import os, resource\ndef f(): {body}", cases=[Case(call="f()", returns="1")])
    assert not verdict.broken and not verdict.passed


@linux
def test_a_process_that_the_machine_kills_is_no_zero(tmp_path, monkeypatch):
    monkeypatch.setenv("GRADE_WITHOUT", "seccomp")
    code = f"import os\ndef f(): os.kill(os.getpid(), {signal.SIGKILL})"
    (seen,) = run(tmp_path, code, cases=[Case(call="f()", returns="1")]).observations
    assert (seen.status, seen.transient) == ("broken", True)


@linux
def test_a_memory_cap_of_the_machine_is_no_zero(tmp_path):
    spec = "title: Work\ncases: [{call: f(), returns: 600000000}]"
    write(
        tmp_path,
        {"course/exercises/work/exercise.yaml": spec, "work.py": "def f(): return len(bytes(6 * 10**8))"},
    )
    codes = [
        subprocess.run(
            command("work", "--course", "course"),
            cwd=tmp_path,
            env=environment(),
            capture_output=True,
            preexec_fn=lambda cap=cap: resource.setrlimit(resource.RLIMIT_AS, (cap, cap)),
            check=False,
        ).returncode
        for cap in (500 << 20, resource.RLIM_INFINITY)
    ]
    assert codes == [2, 0]


@pytest.fixture
def small_disk(tmp_path, monkeypatch):
    """The temporary folder becomes a disk of 8 MB."""
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", disk]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True, check=False).returncode:
        pytest.skip("only root can mount a disk")
    monkeypatch.setattr("tempfile.tempdir", str(disk))
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.mark.parametrize("code", [SAVE, SAVE.replace("save", "write") + "\ndef save(n):\n try: return write(n)\n except OSError: pass"])  # fmt: skip
@pytest.mark.parametrize("is_hidden", [False, True])
def test_a_full_disk_is_no_zero(tmp_path, small_disk, code, is_hidden):
    checks = "def test_a(student): assert student.save(2_000_000)" if is_hidden else None
    exercise = exercise_in(
        tmp_path, checks, cases=[] if is_hidden else [Case(call="save(2_000_000)", returns="2_000_000")]
    )
    with Engine() as engine:
        (small_disk / "other").write_bytes(bytes(7 << 20))
        assert [seen.transient for seen in engine.run(exercise, files(code)).observations] == [True]
        os.remove(small_disk / "other")
        assert engine.run(exercise, files(code)).passed


def test_a_disk_that_a_classmate_fills_for_a_moment_costs_nobody_else(tmp_path, small_disk):
    spec = "title: Work\ncases:\n" + "  - {call: save(500_000), returns: 500_000}\n" * 20
    careful = SAVE.replace("save", "write") + "\ndef save(n):\n try: return write(n)\n except OSError: pass"
    runaway = "def save(n):\n with open('out', 'w') as file:\n  while True: file.write('x' * 9999)"
    handins = {f"handins/s{n:02}.py": runaway if n % 5 == 0 else f"{careful}\n# {n}" for n in range(15)}
    write(tmp_path, {"course/exercises/work/exercise.yaml": spec, **handins})
    arguments = command("batch", "handins", "work", "--course", "course", "--out", "out", "--jobs", 3)
    subprocess.run(
        arguments, cwd=tmp_path, env=environment(TMPDIR=str(small_disk)), capture_output=True, check=False
    )
    rows = [line.split(",") for line in (tmp_path / "out/grades.csv").read_text().splitlines()[1:]]
    assert len(rows) == 15
    assert {row[2] for n, row in enumerate(rows) if n % 5} <= {"1", ""}


@pytest.mark.parametrize(
    "solution, cause",
    [("import absent_library\ndef f(): return 1", "broken"), ("def f(): return 1", "load")],
)
def test_a_library_that_the_solution_needs_too_is_not_the_students_fault(tmp_path, solution, cause):
    code = "import absent_library\ndef f(): return 1"
    verdict = run(tmp_path, code, cases=[Case(call="f()", returns="1")], solution=solution)
    assert causes(verdict) == [cause]
    assert ("absent_library" in verdict.observations[0].note) == (cause == "broken")
