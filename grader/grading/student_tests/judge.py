"""From a student's tests to their verdict: one check on the right module, and one for each fault."""

from fractions import Fraction

from grader.analysis import syntax
from grader.course.decoding import source_of
from grader.course.kinds.write_tests import has_module, module_files
from grader.course.model import Exercise, Files
from grader.grading import observations
from grader.grading.engine import verdict_of
from grader.grading.observations import Report, Row
from grader.grading.student_tests.faults import FaultyVersion
from grader.grading.student_tests.key import Key
from grader.grading.student_tests.suite import Refusal, Suite
from grader.grading.verdict import Observation, Verdict
from grader.grading.warm import Warm
from grader.sandbox.trouble import Trouble

_MOST_KEYS = 200


class Judge:
    def __init__(self, warm: Warm) -> None:
        self.warm = warm
        self._keys: dict[object, Key] = {}

    def run(self, exercise: Exercise, files: Files) -> Verdict:
        suite, key = Suite(self.warm, exercise, files), self.key(exercise)
        if not has_module(exercise, module_files(exercise)):  # the teacher has kept it out of the release
            is_valid = syntax.compiles(source_of(suite.plan.files.get(exercise.main, b"")))
            row = Row(
                "the tests are valid Python", Fraction(1), None if is_valid else Observation(cause="load")
            )
            return verdict_of(exercise, suite.plan, Report([row], [], None), Report([], [], None))
        counted: list[FaultyVersion] = []
        missed: list[FaultyVersion] = []
        problem = None
        try:
            counted = key.faults
            try:
                suite.pass_once()
                tried = [fault for fault in counted if exercise.only_part in ("", fault.part)]
                # A students' copy gives no marks, so nothing there is worth cheating for.
                missed = suite.missed(tried, repeats=not exercise.released)
            except Refusal as refusal:
                problem = refusal.seen
            if problem or missed or suite.unloadable:
                key.prove(missed + suite.unloadable)
        except Trouble as trouble:
            problem = observations.of_trouble(trouble)

        parts = [fault.part for fault in counted]
        part = exercise.only_part if exercise.only_part in parts else next(iter(parts), "")
        shown = [Row(f"the tests pass on the right {exercise.module}", Fraction(not counted), problem, part)]
        hidden: list[Row] = []
        for fault in counted:
            seen = (
                observations.EARLIER if problem else Observation(cause="missed") if fault in missed else None
            )
            row = Row(f"catches a fault: {fault.title}", Fraction(1), seen, fault.part)
            (hidden if fault.hidden else shown).append(row)
        return verdict_of(exercise, suite.plan, Report(shown, [], None), Report(hidden, [], None))

    def key(self, exercise: Exercise) -> Key:
        """A class shares few versions, so what the teacher's tests catch is worked out once for each."""
        files = (tuple(exercise.starter.items()), tuple(exercise.solution.items()))
        known = (exercise.id, exercise.released, exercise.module, exercise.mistakes, exercise.limits, files)
        key = self._keys.get(known) or Key(self.warm, exercise)
        if len(self._keys) < _MOST_KEYS:
            self._keys[known] = key
        return key
