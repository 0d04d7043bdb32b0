"""Proving a `write_tests` exercise: the teacher's tests pass, and catch each fault that counts."""

from msgspec.structs import replace

from grader.analysis import syntax
from grader.authoring import mutation
from grader.authoring.outcome import Outcome
from grader.authoring.soundness import Problems, Proof
from grader.course.kinds.write_tests import has_module, is_module
from grader.course.model import Exercise, Files, Mistake
from grader.course.problems import Problem, quoted
from grader.errors import GradeError
from grader.grading.student_tests import faults
from grader.grading.student_tests.key import teachers_tests
from grader.grading.student_tests.suite import Refusal, Suite
from grader.grading.verdict import Verdict
from grader.sandbox.trouble import Trouble


class TestsProof(Proof):
    def solvable(self) -> Problems:
        # As in a students' copy, a failure is then told as it is, and not as a fault of the course.
        verdict = self._run_tests(replace(self.exercise, released=True, mistakes=()))
        if not verdict.passed:
            yield from self._failures(verdict, "Your tests do not pass the check")

    def in_full(self) -> Problems:
        exercise = self.exercise
        if found := list(self.solvable()) or [
            p for n in range(len(exercise.mistakes)) for p in self._fault(n)
        ]:
            yield from found
        elif not (verdict := self._run_tests(exercise)).passed:
            yield from self._failures(verdict, "Your tests do not pass the check")
        else:
            yield from self._given()
            starter = self._run_tests(exercise, {exercise.main: exercise.starter.get(exercise.main, b"")})
            if starter.score:
                message = "The starter's tests already catch a fault, so everyone earns that. Weaken them."
                yield self.source.problem(("starter",), message, line=1, warning=not starter.passed)

    def _fault(self, n: int) -> Problems:
        mistake = self.exercise.mistakes[n]
        if fault := self._mistake(mistake):
            yield self.source.problem(("mistakes", n, fault[0]), fault[1])

    def _mistake(self, mistake: Mistake) -> tuple[str, str] | None:
        try:
            (fault,) = faults.mistaken(replace(self.exercise, mistakes=(mistake,)))
        except GradeError:
            return "replace", f"The module does not contain {quoted(mistake.replace)}. Copy it exactly."
        if not all(syntax.compiles(code.decode()) for code in fault.files.values()):
            return "with", "With this mistake the module is not valid Python. Check its indentation."
        try:
            if self.grader.marking.judge.key(self.exercise).shows(fault):
                return None
        except Trouble as trouble:
            return "", trouble.note
        return "", (
            "Your own tests do not catch this mistake, so nothing shows that a student can. "
            "The module must still load with it, and a test that asserts something must fail."
        )

    def _given(self) -> Problems:
        """Check the tests against the module in starter/, which may differ from the one that is graded."""
        exercise = self.exercise
        if has_module(exercise, exercise.starter) and any(is_module(exercise, n) for n in exercise.solution):
            visible = tuple(mistake for mistake in exercise.mistakes if mistake.visible)
            verdict = self._run_tests(replace(exercise, released=True, solution={}, mistakes=visible))
            if not verdict.passed:
                yield from self._failures(verdict, "With the module in starter/, your tests do not pass")

    def repeatable(self) -> Problems:
        """A slower machine and other random numbers must not change what the teacher's tests do."""
        limits = replace(self.exercise.limits, seconds=self.exercise.limits.seconds / 2)
        exercise = replace(self.exercise, limits=limits)
        try:
            Suite(self.grader.marking.judge.warm, exercise, teachers_tests(exercise), seed=1).pass_once()
        except Trouble as trouble:
            yield self.source.problem((), trouble.note)
        except Refusal as refusal:
            if refusal.seen.note in ("cpu", "wall"):
                message = "Your tests leave students no room in time. Raise `seconds` under `limits`."
                yield self.source.problem(("limits", "seconds"), message)
            else:
                yield self.source.problem(("solution",), "Run again, with other luck, your tests fail.", 1)

    def strength(self) -> Outcome:
        exercise, key = self.exercise, self.grader.marking.judge.key(self.exercise)
        survivors: dict[str, list[Problem]] = {}
        mutants = [] if exercise.mistakes else faults.mutants(exercise)
        for fault in mutants:
            if not key.shows(fault) and key.loads(fault):
                advice = "Until one of your tests does, it does not count."
                mutant = mutation.Mutant(fault.file, fault.line, fault.files[fault.file].decode(), advice)
                name, problem = mutation.survivor(self.source, exercise, mutant)
                survivors.setdefault(name, []).append(problem)
        return mutation.outcome(self.source, sum(map(key.shows, mutants)), survivors)

    def _run_tests(self, exercise: Exercise, files: Files | None = None) -> Verdict:
        return self.grader.verdict(exercise, files or teachers_tests(self.exercise))
