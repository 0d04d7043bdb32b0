"""Write pytest tests for the teacher's module. They earn a share for each faulty version that they catch."""

import keyword
import sys
from collections.abc import Callable, Iterable
from typing import Any

from grader.course.kind import Fault, Kind, Mark, Runnable
from grader.course.model import Exercise, Files
from grader.course.problems import quoted
from grader.course.spec import CommonSpec

CONFTEST = "conftest.py"


class WriteTests(Kind):
    keys = ("solution", "equivalent", "mistakes", "rubric", "module")
    typed = False
    runs_work = True

    def faults(self, task: CommonSpec) -> Iterable[Fault]:
        exercise, name = self.exercise, self.exercise.module
        if not name:
            yield Fault(("module",), "Name the module that students test, as in `module: prices`.")
        elif not name.isidentifier() or keyword.iskeyword(name):
            yield Fault(("module",), f"{quoted(name)} is no module's name. Write it as in `module: prices`.")
        elif name in (*sys.stdlib_module_names, "pytest", "conftest", "grader", exercise.id):
            yield Fault(("module",), f"{quoted(name)} is the name of another module. Choose a different one.")
        elif not exercise.released and not has_module(exercise, module_files(exercise)):
            message = f"There is no {name}.py. Put it in starter/, or in solutions/{exercise.id}/ to hide it."
            yield Fault(("module",), message)
        elif any(each and each.visible for each in task.mistakes) and not has_module(
            exercise, exercise.starter
        ):
            yield Fault(("mistakes",), f"A `visible` mistake needs starter/{name}.py, which students get.")
        if not exercise.released and exercise.main not in exercise.solution:
            message = f"Write your own tests in solutions/{exercise.main}. They prove that each fault shows."
            yield Fault(("solution",), message)
        if exercise.checks or exercise.visible_checks or exercise.notebook:
            message = (
                "`write_tests` has no notebook, checks.py or visible_checks.py. The faults check the tests."
            )
            yield Fault(("kind",), message)

    def mark_files(self, files: Files) -> Mark | Runnable:
        """The student's copy of the module counts for nothing, whether or not they have changed it."""
        own = {name: files[name] for name in files if not is_module(self.exercise, name)}
        return Runnable(self.exercise, own)

    def release(self, task: CommonSpec, hide: Callable[[str], str]) -> dict[str, Any]:
        visible = [
            {"say": hide(each.say), "replace": hide(each.replace), "with": hide(each.with_), "visible": True}
            | ({"part": hide(each.part)} if each.part else {})
            for each in task.mistakes
            if each.visible
        ]
        return {"module": hide(task.module or "")} | ({"mistakes": visible} if visible else {})


def is_module(exercise: Exercise, file: str) -> bool:
    """Whether the file is the module under test, or a Python file of that package."""
    return file.endswith(".py") and file.partition("/")[0].removesuffix(".py") == exercise.module


def has_module(exercise: Exercise, files: Files) -> bool:
    return any(is_module(exercise, file) for file in files)


def module_files(exercise: Exercise) -> Files:
    """The right module, and the teacher's other files that it may import."""
    files = {**exercise.starter, **exercise.solution}
    return {n: files[n] for n in files if n.endswith(".py") and n not in (exercise.main, CONFTEST)}
