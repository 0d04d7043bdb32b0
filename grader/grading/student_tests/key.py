"""The faults that count, and the proof by the teacher's own tests that each can be caught."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property

from grader.course.kinds.write_tests import is_module
from grader.course.model import Exercise, Files
from grader.course.problems import quoted
from grader.errors import GradeError
from grader.grading.student_tests import faults
from grader.grading.student_tests.faults import FaultyVersion
from grader.grading.student_tests.suite import Refusal, Suite
from grader.grading.warm import Warm
from grader.sandbox.trouble import Trouble


class Key:
    """The answer key of one version of an exercise. Its methods raise Trouble if the course is at fault."""

    def __init__(self, warm: Warm, exercise: Exercise) -> None:
        self._exercise = exercise
        self._suite = Suite(warm, exercise, teachers_tests(exercise))
        self._starter = Suite(warm, exercise, {exercise.main: exercise.starter.get(exercise.main, b"")})
        self._found: dict[tuple[bytes, ...], tuple[bool, bool]] = {}

    @cached_property
    def faults(self) -> list[FaultyVersion]:
        """A mutant counts only if the teacher's tests catch it, since it may be as right as the module."""
        exercise = self._exercise
        if exercise.mistakes or exercise.released:
            try:
                return faults.numbered(faults.mistaken(exercise))
            except GradeError as error:
                raise Trouble("broken", str(error)) from None
        self.prove([])
        found = [mutant for mutant in faults.mutants(exercise) if self.shows(mutant)]
        with suppress(Refusal):  # what the starter's example catches would be a gift
            found = [each for each in found if not self._starter.catches(self._starter.against(each))]
        if not found:
            raise Trouble("broken", "No mutant is caught by the teacher's tests and not by the starter's.")
        return faults.numbered(found)

    def prove(self, doubted: list[FaultyVersion]) -> None:
        """Raise Trouble unless the teacher's tests pass, and these versions load and are caught by them."""
        if self._exercise.released:
            return
        with _teachers():
            self._suite.pass_once()
        for fault in doubted:
            if not self.loads(fault):
                raise Trouble("broken", f"The module does not load with the fault {quoted(fault.title)}.")
            if not self.shows(fault):
                raise Trouble("broken", f"The teacher's own tests do not catch {quoted(fault.title)} either.")

    def shows(self, fault: FaultyVersion) -> bool:
        """Whether the version loads, and the teacher's tests catch it."""
        return all(self._tried(fault))

    def loads(self, fault: FaultyVersion) -> bool:
        return self._tried(fault)[0]

    def _tried(self, fault: FaultyVersion) -> tuple[bool, bool]:
        if (code := tuple(fault.files.values())) not in self._found:
            with _teachers():
                run = self._suite.against(fault)
                self._found[code] = not run.unloadable, self._suite.catches(run)
        return self._found[code]


def teachers_tests(exercise: Exercise) -> Files:
    return {name: content for name, content in exercise.solution.items() if not is_module(exercise, name)}


@contextmanager
def _teachers() -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raised = refusal.seen.raised
        cause = f" ({raised.type}: {raised.message})" if raised else ""
        raise Trouble("broken", f"The teacher's own tests do not pass{cause}. Run `grade verify`.") from None
