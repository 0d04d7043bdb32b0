"""What needs a running command: watch mode, and a real terminal."""

import json
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress

import pytest
from support import command, environment

from grader.course.course import Course
from grader.submissions.folder import Folder
from grader.workspace import watch
from grader.workspace.workspace import Workspace

RIGHT = "def mean(values):\n    return sum(values) / len(values) if values else int('')\n"
WRONG = RIGHT.replace(" / ", " * ")
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and pseudo-terminals")


@contextmanager
def running(*args, cwd, course):
    """The process, and a function that waits for its next line."""
    lines = queue.Queue()
    env = environment(GRADE_COURSE=str(course), PYTHONUTF8="1")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(command(*args), cwd=cwd, env=env, **pipes) as process:
        reader = threading.Thread(target=lambda: [lines.put(line) for line in process.stdout])
        reader.start()
        try:
            yield process, lambda: lines.get(timeout=30)
        finally:
            process.terminate()
            reader.join()


def until(next_line, words):
    while words not in (line := next_line()):
        pass
    return line


def test_watch_sees_every_way_of_saving(course_folder, tmp_path):
    file = tmp_path / "mean.py"
    file.write_text(WRONG)
    with running("mean", "--watch", "--json", cwd=tmp_path, course=course_folder) as (_, next_line):

        def passed():
            return json.loads(next_line())["passed"]

        assert not passed()
        file.write_text(RIGHT)
        assert passed()

        file.rename(tmp_path / "mean.py~")
        time.sleep(0.1)
        assert not file.exists()
        (tmp_path / "draft").write_text(WRONG)
        (tmp_path / "draft").rename(file)
        assert not passed()


def test_a_save_that_changes_neither_size_nor_time_is_seen(course_folder, tmp_path):
    file = tmp_path / "mean.py"
    file.write_text(WRONG)
    workspace = Workspace(Course(course_folder), tmp_path)
    exercise = workspace.exercise("mean")
    before, stamp = watch.snapshot(workspace, exercise), file.stat()
    file.write_text(RIGHT)
    os.utime(file, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    assert watch.snapshot(workspace, exercise) != before


def test_a_file_moved_away_between_listing_and_reading_is_no_save(course_folder, tmp_path, monkeypatch):
    (tmp_path / "mean.py").write_text(WRONG)
    workspace = Workspace(Course(course_folder), tmp_path)
    exercise = workspace.exercise("mean")
    before = watch.snapshot(workspace, exercise)
    (tmp_path / "mean.py").unlink()
    monkeypatch.setattr(Folder, "__iter__", lambda _: iter(["mean.py"]))
    assert watch.saved(workspace, exercise, before) is None


def test_a_file_emptied_in_the_middle_of_a_save_is_not_graded(course_folder, tmp_path, monkeypatch):
    file = tmp_path / "mean.py"
    file.write_text(WRONG)
    workspace = Workspace(Course(course_folder), tmp_path)
    exercise = workspace.exercise("mean")
    before = watch.snapshot(workspace, exercise)
    file.write_text("")
    monkeypatch.setattr(time, "sleep", lambda seconds: seconds > 0.1 and file.write_text(RIGHT))
    assert b"sum" in watch.next_save(workspace, exercise, before).work.files["mean.py"]


@posix
def test_watch_writes_the_starter_and_ends_with_the_last_verdict(course_folder, tmp_path):
    with running("mean", "--watch", cwd=tmp_path, course=course_folder) as (process, next_line):
        until(next_line, "Watching")
        assert "..." in (tmp_path / "mean.py").read_text()
        (tmp_path / "mean.py").write_text(RIGHT)
        assert until(next_line, "Score").startswith("Passed")
        until(next_line, "Watching")
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 0


@posix
def test_a_quiz_that_is_killed_keeps_its_answers(run, course_folder, tmp_path):
    with running("mix", cwd=tmp_path, course=course_folder) as (process, next_line):
        process.stdin.write("Total: 3.00\n")
        process.stdin.flush()
        until(next_line, "Question 2")
        process.kill()
    resumed = run("mix").stdout
    assert "Question 1 of" not in resumed
    assert "Score: 1 of 3" in resumed


@posix
@pytest.mark.parametrize("env, coloured", [({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)])
def test_a_terminal_gets_colour_unless_told_otherwise(course_folder, tmp_path, env, coloured):
    import pty

    screen, terminal = pty.openpty()
    env = environment(**{"TERM": "xterm", **env})
    shown = b""
    with subprocess.Popen(command("--course", course_folder), cwd=tmp_path, env=env, stdout=terminal):
        os.close(terminal)
        with suppress(OSError):
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    assert b"Small steps" in shown
    assert (b"\x1b[" in shown) is coloured
