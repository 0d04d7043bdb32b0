"""Nothing is lost: not to a rerun, an interruption or a dead process."""

import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest
from support import command, environment, write

SLOW = "import time\ndef double(x):\n    time.sleep(0.04)\n    return 2 * x\n"
posix = pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")


def midway(room, *more):
    """A running batch that has written its first results."""
    room.hand_in({f"s{n}.py": SLOW for n in range(16)})
    arguments = command(*room.arguments("hw", "--jobs", 2, *more))
    running = psutil.Popen(arguments, env=environment(), stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    lines = room.out / "results.jsonl"
    while not (lines.exists() and lines.read_bytes().count(b"\n") >= 2):
        assert running.poll() is None, running.stderr.read()
        time.sleep(0.01)
    return running


def test_a_rerun_grades_what_changed_and_says_whose_score_moved(room):
    room.hand_in({"ada.py": room.RIGHT, "bob.py": room.HALF, "cy.py": room.HALF})
    room.batch("hw")
    assert "0 submissions graded, 3 unchanged" in room.batch("hw").stdout
    room.hand_in({"bob.py": room.RIGHT})
    (room.handins / "cy.py").unlink()
    said = room.batch("hw").stdout
    assert "1 submission graded, 1 unchanged" in said
    assert "bob: hw 1 -> 2" in said
    assert sorted(page.stem for page in (room.out / "feedback").iterdir()) == ["ada", "bob", "cy"]


def test_a_change_to_the_exercise_or_its_solution_regrades_and_to_another_does_not(room):
    room.hand_in({"ada.py": room.RIGHT})
    room.batch("hw")
    for name, graded in (
        ("solutions/hw.py", 1),
        ("exercises/hw/starter/hw.py", 1),
        ("solutions/secret.py", 0),
    ):
        write(room.course, {name: "# changed\n"})
        assert f": {graded} submission" in room.batch("hw").stdout


@posix
@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL"])
def test_after_an_interruption_the_same_command_finishes_the_rest(room, how):
    running = midway(room)
    family = running.children(recursive=True)
    running.send_signal(getattr(signal, how))
    _, errors = running.communicate(timeout=20)
    assert b"Traceback" not in errors
    deadline = time.monotonic() + 10
    while any(map(is_alive, family)):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    assert 2 <= len(room.results()) < 16
    assert "unchanged" in room.batch("hw").stdout
    assert list(room.scores().values()) == [2] * 16


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@posix
@pytest.mark.parametrize("depth", [1, 2, 3], ids=["worker", "warm interpreter", "student's process"])
def test_a_killed_process_costs_nobody_a_point(room, depth):
    running = midway(room)
    while True:
        assert running.poll() is None
        victims = [running]
        with suppress(psutil.NoSuchProcess, IndexError):
            for _ in range(depth):
                victims = [child for parent in victims for child in parent.children()]
            victims[0].kill()
            break
    running.communicate(timeout=30)
    assert running.returncode == 0
    assert list(room.scores().values()) == [2] * 16


@posix
def test_two_runs_cannot_share_an_out_folder(room):
    running = midway(room)
    running.suspend()
    try:
        assert "Another `grade batch`" in room.batch("hw", code=2).stderr
    finally:
        running.resume()
        running.communicate(timeout=30)


def test_the_teachers_score_and_comment_survive_every_rerun(room):
    room.hand_in({"AB12.py": room.HALF, "007.py": room.HALF})
    room.batch("hw")
    own = "\ufeffStudent;Exercise;Score;Comment\r\nab12;HW;1,5;Nice <b>try</b>\r\n\r\n7;;;=Late\r\nz;;1;"
    (room.out / "overrides.csv").write_bytes(own.encode())
    room.hand_in({"AB12.py": "def double(x):\n    return 0\n"})
    assert "z is nobody in this class" in room.batch("hw").stdout
    assert room.scores() == {"AB12": 1.5, "007": 1}
    assert [(row["total"], row["comment"]) for row in room.table()] == [
        ("1", "'=Late"),
        ("1.5", "Nice <b>try</b>"),
    ]
    assert "Nice &lt;b&gt;try" in room.page("AB12")
    assert (room.out / "overrides.csv").read_bytes() == own.encode()


def test_every_fault_in_the_overrides_is_named_with_its_line(room):
    room.hand_in({"ada.py": room.RIGHT})
    write(
        room.out,
        {"overrides.csv": "student,exercise,score,comment\nada,hw,full,\nada,hww,1,\nada,hw,1,5,ok\n"},
    )
    said = room.batch("hw", code=2).stderr
    assert all(
        words in said for words in (":2: 'full' is not a score", ":3: The course has no", ":4: The row")
    )


def test_grades_edited_by_hand_are_never_overwritten(room):
    room.hand_in({"ada.py": room.HALF})
    room.batch("hw")
    write(room.out, {"grades.csv": "mine\n"})
    room.hand_in({"ada.py": room.RIGHT})
    assert "edited by hand" in room.batch("hw").stdout
    assert room.table("grades.new.csv")[0]["total"] == "2"
    write(room.out, {"grades.new.csv": "mine too\n"})
    room.batch("hw")
    assert [(room.out / name).read_text() for name in ("grades.csv", "grades.new.csv")] == [
        "mine\n",
        "mine too\n",
    ]
    assert room.table("grades.new2.csv")[0]["total"] == "2"
