"""What one author's tests pass and catch.

The tests may lie, or toss a coin. So each version is run several times, in an order that they cannot know,
and a failure counts only if it comes every time, after the module has acted unlike the right one.
"""

from collections.abc import Callable
from random import SystemRandom

from msgspec.structs import replace

from grader.course.kinds.write_tests import is_module, module_files
from grader.course.model import Exercise, Files
from grader.grading import plans
from grader.grading.student_tests.asserting import Assertions
from grader.grading.student_tests.faults import Fault
from grader.grading.student_tests.run import MODULE_SIDE, TESTS_SIDE, Run, Served, Test, run
from grader.grading.verdict import Observation
from grader.grading.warm import Warm, key_for
from grader.sandbox.trouble import Trouble

RIGHT_RUNS = 8
FAULTY_RUNS = 3
TIMES_THE_LIMIT = 5
"""One run of all the tests may take as long as this many checks."""

_FEWEST_STEPS = 100_000
_SLOW_TO_IMPORT = ("numpy", "pandas", "scipy", "hypothesis")


class Refusal(Exception):
    """The tests earn nothing, whatever they catch."""

    def __init__(self, reason: str, run: Run | None = None) -> None:
        self.seen = Observation(cause="tests", note=reason)
        if run is not None:
            test, raised = run.failed[0] if reason == "failed" else (run.last, None)
            others = dict.fromkeys(each.name for each, _ in run.failed if each != test)
            self.seen = replace(self.seen, call=test.name, raised=raised, defined=tuple(others))


class Suite:
    """One author's tests for an exercise. Its methods raise Refusal, and Trouble if there can be no grade."""

    def __init__(self, warm: Warm, exercise: Exercise, files: Files, seed: int = 0) -> None:
        self._right = module_files(exercise)
        plan = plans.plan(exercise, files)
        data = {name: content for name, content in exercise.solution.items() if not name.endswith(".py")}
        own = {name: content for name, content in plan.files.items() if not is_module(exercise, name)}
        self.plan = plan._replace(
            files=own | data,
            imports=tuple(name for name in plan.imports if name.partition(".")[0] != exercise.module),
            seconds=plan.seconds * TIMES_THE_LIMIT,
            cells=(),
        )
        # A name that is the teacher's alone stays out of reach, even as a module to import.
        self._offered = [name for name in self._right if is_module(exercise, name)]
        imported = {name.partition(".")[0] for name in plan.imports}
        libraries = (*key_for(exercise, seed)[0], *(name for name in _SLOW_TO_IMPORT if name in imported))
        self._warm, self._key = warm, ((*dict.fromkeys(libraries), TESTS_SIDE, MODULE_SIDE), seed)
        self._asserts = Assertions(own)
        self._first: Run | None = None

    def pass_once(self) -> Run:
        """The first run, which is on the right module."""
        if self._first is not None:
            return self._first
        first = self._run(self._right, None, lambda test: False)
        if not first.is_green:
            self._compare_with_pytest()
            if first.failed:
                raise Refusal("failed", first)
            raise Refusal(
                first.trouble.cause if first.trouble else "none" if first.status == 5 else "ended", first
            )
        if not first.passed:
            raise Refusal("skipped")
        if not any(map(self._asserts, first.passed)):
            raise Refusal("idle")
        self._first = first
        return first

    def missed(self, tried: list[Fault]) -> list[Fault]:
        order: list[int | None] = [*range(len(tried))] * FAULTY_RUNS
        order += [None] * (RIGHT_RUNS - 2 if tried else 0)
        SystemRandom().shuffle(order)
        found: dict[int, bool] = {}
        for n in [*order, None]:
            if n is None:
                if not self._run(self._right, self._most_steps, lambda test: True).is_green:
                    raise Refusal("unsteady")
            elif found.get(n, True):
                catches = self.catches(self.against(tried[n]))
                if found.setdefault(n, catches) != catches:
                    raise Refusal("unsteady")
        return [fault for n, fault in enumerate(tried) if not found[n]]

    def against(self, fault: Fault) -> Run:
        return self._run(fault.files, self._most_steps, self._asserts)

    def catches(self, faulty: Run) -> bool:
        if faulty.is_green:
            return False
        if not faulty.acted and faulty.messages == self.pass_once().messages[: len(faulty.messages)]:
            raise Refusal("unsteady")  # the module has said nothing that the right one did not
        # Where the run was cut short, the tests that assert something may not have had their turn.
        return faulty.status is None or any(self._asserts(test) for test, _ in faulty.failed)

    @property
    def _most_steps(self) -> int:
        return max(_FEWEST_STEPS, 100 * self.pass_once().steps)

    def _run(self, version: Files, most_steps: int | None, is_enough: Callable[[Test], bool]) -> Run:
        sandbox = self._warm.sandbox(self._key)
        return run(sandbox, self.plan, Served(self._offered, version, self._right, most_steps), is_enough)

    def _compare_with_pytest(self) -> None:
        """If the tests pass with the module in their own process, their failure is no fault of theirs."""
        together = self.plan._replace(files={**self._right, **self.plan.files})
        for n in range(RIGHT_RUNS):
            if not run(self._warm.sandbox(self._key), together, None, lambda test: True).is_green:
                if n == 0:
                    return
                raise Refusal("unsteady")
            if self._run(self._right, None, lambda test: True).is_green:
                raise Refusal("unsteady")
        raise Trouble(
            "broken",
            "The tests pass under plain pytest, but not with the module in a process of its own. "
            "They may look at its code, or need something else that cannot cross between the two.",
        )
