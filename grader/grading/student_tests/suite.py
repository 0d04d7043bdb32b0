"""What one author's tests pass and catch.

The tests may lie, or toss a coin. So each version is run several times, in an order that they cannot know,
and a failure counts only if it comes every time, after the module has acted unlike the right one.
"""

from random import SystemRandom

from msgspec.structs import replace

from grader.course.kinds.write_tests import is_module, module_files
from grader.course.model import Exercise, Files
from grader.course.problems import quoted
from grader.grading import plans
from grader.grading.student_tests.asserting import Assertions
from grader.grading.student_tests.faults import FaultyVersion
from grader.grading.student_tests.run import MODULE_SIDE, MOST_FAILURES, TESTS_SIDE, Served, SuiteRun, run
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
_OUT_OF_TIME = ("cpu", "wall")
_SLOW_TO_IMPORT = ("numpy", "pandas", "scipy", "hypothesis")


class Refusal(Exception):
    """The tests earn nothing, whatever they catch."""

    def __init__(self, reason: str, run: SuiteRun | None = None) -> None:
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
        self._first: SuiteRun | None = None
        self.unloadable: list[FaultyVersion] = []
        """The faults with which the module has failed as it was imported."""

    def pass_once(self) -> SuiteRun:
        """Run the tests on the right module, once. Raises Refusal unless they pass."""
        if self._first is not None:
            return self._first
        first = self.run(self._right, MOST_FAILURES)
        if not first.is_green:
            stop = first.trouble.cause if first.trouble else "none" if first.status == _NO_TESTS else "ended"
            self._compare_with_pytest(was_slow=stop in _OUT_OF_TIME)
            raise Refusal("failed" if first.failed else stop, first)
        self._first = first
        return first

    def missed(self, tried: list[FaultyVersion], repeats: bool) -> list[FaultyVersion]:
        """The faulty versions that the tests miss. The runs are shuffled, and end with the right module."""
        order: list[int | None] = [*range(len(tried))] * (FAULTY_RUNS if repeats else 1)
        order += [None] * (RIGHT_RUNS - 2 if repeats else 0)
        SystemRandom().shuffle(order)
        first, found = self.pass_once(), dict[int, SuiteRun]()
        for n in [*order, None]:
            if n is None and not (again := self.run(self._right)).is_green:
                raise _unsteady(first, again, "the right module")
            if n is not None and (n not in found or self.catches(found[n])):
                again = self.against(tried[n])
                if self.catches(found.setdefault(n, again)) != self.catches(again):
                    raise _unsteady(found[n], again, f"the fault {quoted(tried[n].title)}")
        missed = [fault for n, fault in enumerate(tried) if not self.catches(found[n])]
        if missed == tried and not first.has_asserted:
            raise Refusal("idle" if first.has_passed else "skipped")
        return missed

    def against(self, fault: FaultyVersion) -> SuiteRun:
        self.pass_once()
        faulty = self.run(fault.files)
        self.unloadable += [fault] if faulty.unloadable else []
        return faulty

    def catches(self, faulty: SuiteRun) -> bool:
        if faulty.is_green:
            return False
        first = self.pass_once()
        if not (faulty.acted or first.acted) and faulty.messages == first.messages[: len(faulty.messages)]:
            raise Refusal("unsteady")  # the module has done nothing that the right one did not
        # Where the run was cut short, the tests that assert something may not have had their turn.
        return bool(faulty.catches) or (first.has_asserted and faulty.status != _TESTS_FAILED)

    def run(self, version: Files, enough: int = 1) -> SuiteRun:
        """Run the tests on one version. Only the first run judges their speed, so later ones get more time.

        What goes on much longer than the first run did is taken to be endless.
        """
        first = self._first
        steps = max(_FEWEST_STEPS, 100 * first.steps) if first else None
        messages = max(_FEWEST_MESSAGES, 20 * len(first.messages)) if first else None
        served = Served(self._offered, version, self._right, steps, messages)
        plan = self.plan._replace(seconds=2 * self.plan.seconds) if first else self.plan
        return run(self._warm.sandbox(self._key), plan, served, self._asserts, enough)

    def _compare_with_pytest(self, was_slow: bool) -> None:
        """If the tests pass with the module in their own process, their failure is no fault of theirs."""
        together = self.plan._replace(files={**self._right, **self.plan.files})
        for n in range(1 if was_slow else RIGHT_RUNS):
            passes = run(self._warm.sandbox(self._key), together, None, self._asserts, 1).is_green
            if not passes and n == 0:
                return
            if not passes or (not was_slow and self.run(self._right).is_green):
                raise Refusal("unsteady")
        raise Trouble(
            "broken",
            "The tests pass under plain pytest, but not with the module in a process of its own. "
            + (
                "Calls take longer there, so they run out of time. Raise `seconds` under `limits`."
                if was_slow
                else "They may look at its code, or need something else that cannot cross between the two."
            ),
        )


def _unsteady(one: SuiteRun, other: SuiteRun, version: str) -> Refusal | Trouble:
    """Two runs of one version have ended differently. The blame is on the side that differed first."""
    pairs = enumerate(zip(one.messages, other.messages, strict=False))
    if next((n for n, (a, b) in pairs if a != b), 0) % 2 == 0:
        return Refusal("unsteady")
    return Trouble(
        "broken",
        f"The tests pass in one run and fail in another, and {version} answers the same calls differently. "
        "It may use the clock, or the order of a set of objects.",
    )
