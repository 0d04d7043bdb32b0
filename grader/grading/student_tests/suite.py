"""What one author's tests pass and catch.

The tests may lie, or toss a coin. So each version is run several times, in an order that they cannot know,
and a failure counts only if it comes every time, after the module has acted unlike the right one.
"""

from random import SystemRandom

from msgspec.structs import replace

from grader.course.kinds.write_tests import is_module, module_files
from grader.course.model import Exercise, Files
from grader.grading import plans
from grader.grading.student_tests.asserting import Assertions
from grader.grading.student_tests.faults import Fault
from grader.grading.student_tests.run import MODULE_SIDE, MOST_FAILURES, TESTS_SIDE, Run, Served, run
from grader.grading.verdict import Observation
from grader.grading.warm import Warm, key_for
from grader.sandbox.trouble import Trouble

RIGHT_RUNS = 8
FAULTY_RUNS = 3
TIMES_THE_LIMIT = 5
"""One run of all the tests may take as long as this many checks."""

_FEWEST_STEPS = 100_000
_FEWEST_MESSAGES = 10_000
_TESTS_FAILED, _NO_TESTS = 1, 5  # pytest's exit codes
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
            imports=tuple(
                name for name in plan.imports if name.partition(".")[0] not in (exercise.module, "grader")
            ),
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
        self.unloadable: list[Fault] = []
        """The faults with which the module has failed as it was imported."""

    def pass_once(self) -> Run:
        """The first run, which is on the right module."""
        if self._first is not None:
            return self._first
        first = self.run(self._right, MOST_FAILURES)
        if not first.is_green:
            self._compare_with_pytest()
            stop = first.trouble.cause if first.trouble else "none" if first.status == _NO_TESTS else "ended"
            raise Refusal("failed" if first.failed else stop, first)
        if not first.has_asserted:
            raise Refusal("idle" if first.has_passed else "skipped")
        self._first = first
        return first

    def missed(self, tried: list[Fault], repeats: bool) -> list[Fault]:
        """The last run is on the right module, as the first was."""
        order: list[int | None] = [*range(len(tried))] * (FAULTY_RUNS if repeats else 1)
        order += [None] * (RIGHT_RUNS - 2 if repeats else 0)
        SystemRandom().shuffle(order)
        found: dict[int, bool] = {}
        for n in [*order, None]:
            if n is None and not self.run(self._right).is_green:
                raise Refusal("unsteady")
            if n is not None and found.get(n, True):
                catches = self.catches(self.against(tried[n]))
                if found.setdefault(n, catches) != catches:
                    raise Refusal("unsteady")
        return [fault for n, fault in enumerate(tried) if not found[n]]

    def against(self, fault: Fault) -> Run:
        self.pass_once()
        faulty = self.run(fault.files)
        self.unloadable += [fault] if faulty.unloadable else []
        return faulty

    def catches(self, faulty: Run) -> bool:
        if faulty.is_green:
            return False
        first = self.pass_once()
        if not (faulty.acted or first.acted) and faulty.messages == first.messages[: len(faulty.messages)]:
            raise Refusal("unsteady")  # the module has done nothing that the right one did not
        # Where the run was cut short, the tests that assert something may not have had their turn.
        return bool(faulty.catches) or faulty.status != _TESTS_FAILED

    def run(self, version: Files, enough: int = 1) -> Run:
        """After the first run, what goes on much longer than that did is taken to be endless."""
        first = self._first
        steps = max(_FEWEST_STEPS, 100 * first.steps) if first else None
        messages = max(_FEWEST_MESSAGES, 20 * len(first.messages)) if first else None
        served = Served(self._offered, version, self._right, steps, messages)
        return run(self._warm.sandbox(self._key), self.plan, served, self._asserts, enough)

    def _compare_with_pytest(self) -> None:
        """If the tests pass with the module in their own process, their failure is no fault of theirs."""
        together = self.plan._replace(files={**self._right, **self.plan.files})
        for n in range(RIGHT_RUNS):
            passes = run(self._warm.sandbox(self._key), together, None, self._asserts, 1).is_green
            if not passes and n == 0:
                return
            if not passes or self.run(self._right).is_green:
                raise Refusal("unsteady")
        raise Trouble(
            "broken",
            "The tests pass under plain pytest, but not with the module in a process of its own. "
            "They may look at its code, or need something else that cannot cross between the two.",
        )
