"""What every command gets from the one way to a grade."""

import json
import shutil
import subprocess
import sys

from msgspec.structs import replace
from support import REPOSITORY, environment, write

from grader import api
from grader.course.course import Course
from grader.grading.engine import Engine
from grader.submissions.answers import Answers
from grader.submissions.task import assemble

RIGHT = {"area.py": b"def area(width, height):\n    return width * height\n"}


def test_a_fault_that_passes_is_graded_again(course_folder, monkeypatch):
    course, run = Course(course_folder), Engine.run

    def fails_once(*args):
        monkeypatch.undo()
        verdict = run(*args)
        return replace(
            verdict,
            observations=(replace(verdict.observations[0], status="broken", cause="broken", transient=True),),
        )

    monkeypatch.setattr(Engine, "run", fails_once)
    task = assemble(course, "area", "ada", Answers(), lambda _: RIGHT)
    with api.Grader(course.root) as grader:
        assert grader.grade(course, task, api.Audience.STUDENT)[0].result.passed


def test_work_that_was_started_and_not_handed_in_is_missing_and_not_a_fault(course_folder):
    course = Course(course_folder)
    started = Answers(seen={"area": course.source("area").stamp("")})
    [part] = assemble(course, "area", "ada", started, lambda _: {}).submissions
    assert (part.absent, part.fault) == (True, "")


def test_a_new_kind_is_one_file(tmp_path):
    shutil.copytree(REPOSITORY / "grader", tmp_path / "lib/grader")
    kind = """
        from grader.course.kind import Fault, Kind, Mark
        from msgspec.structs import replace

        class OneWord(Kind):
            keys = ("answer",)

            def with_key(self, task):
                return replace(self.exercise, answer=task.answer)

            def mark(self, answer, printed):
                return Mark(answer == (self.exercise.answer,))

            def lint(self):
                if " " in self.exercise.answer:
                    yield Fault(("answer",), "That is two words.")
        """
    spec = "title: Word\nkind: one_word\nanswer: {}\n"
    write(tmp_path, {"lib/grader/course/kinds/one_word.py": kind})
    write(tmp_path / "course", {f"exercises/w{n}/exercise.yaml": spec.format("tuple " * n) for n in (1, 2)})

    def grade(*words):
        command = [sys.executable, "-P", "-m", "grader", *words]
        env = environment(PYTHONPATH=str(tmp_path / "lib"))
        return subprocess.run(
            command, cwd=tmp_path / "course", env=env, capture_output=True, text=True
        ).stdout

    assert [json.loads(grade("w1", "--json", "--answer", a))["passed"] for a in ("tuple", "x")] == [
        True,
        False,
    ]
    assert "w2/exercise.yaml:3: error: That is two words." in grade("verify")
    grade("release", "../copy")
    assert "tuple" not in (tmp_path / "copy/exercises/w1/exercise.yaml").read_text("utf-8")
    assert json.loads(grade("w1", "--json", "--answer", "x", "--course", "../copy"))["recorded"]
