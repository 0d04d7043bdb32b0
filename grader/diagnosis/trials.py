"""Runs edited versions of a student's program, within a budget.

The budget counts runs and executed lines, never seconds, so the same file always gets the same hint.
"""

import ast
import sys
from collections.abc import Sequence
from functools import cached_property

from grader.course.model import Case, Files, Limits
from grader.diagnosis.attempt import Attempt
from grader.diagnosis.reference import STEPS, Reference
from grader.grading import cases, plans
from grader.grading.verdict import Observation, Verdict
from grader.sandbox.inside.libraries import SHELL
from grader.sandbox.reused import ReusedSession

# A budget is in runs of a light exercise by the real checks. Heavier runs cost more than one.
_SCREENING = 0.2  # one case in a process that is already there
_LIMIT_COST = 80  # a run that used up its CPU time or memory
_BULK = ("list", "tuple", "dict", "set", "str", "bytes")


class Trials:
    def __init__(self, reference: Reference, attempt: Attempt, budget: float) -> None:
        assert reference.steps
        self._engine, self._attempt, self._steps = reference.engine, attempt, reference.steps
        self.budget = budget
        self._cost = _cost(attempt)
        self.can_screen = SHELL not in plans.libraries(attempt.files)
        """A notebook's code needs a shell, of which a process has only one."""

    def run(self, files: Files, *, stop_early: bool = False, notes_lines: bool = False) -> Verdict:
        """By the real checks."""
        verdict = self._engine.run(
            self._attempt.exercise, files, stop_early=stop_early, steps=self._steps, notes_lines=notes_lines
        )
        heavy = 2 * self._steps / STEPS[1] if self._attempt.exercise.solution else 1
        self.budget -= max(self._cost, heavy) * (1 + len(verdict.observations) // 50)
        self._pay_for_limits(verdict.observations)
        return verdict

    def screen(self, files: Files, case: Case) -> Observation | None:
        """What goes wrong in one case, if anything does. It is cheap, and proves no edit right."""
        session = self._session
        started = session.processes
        session.use(files)
        session.begin()
        seen = cases.run(session, case)
        self.budget -= _SCREENING if self._cost == 1 and session.processes == started else self._cost
        if self._steps > STEPS[0]:
            self.budget -= session.steps_taken() / STEPS[0]
        self._pay_for_limits([seen] if seen else [])
        return seen

    def close(self) -> None:
        if "_session" in vars(self):
            self._session.close()

    @cached_property
    def _session(self) -> ReusedSession:
        return self._engine.reused(self._attempt.exercise, self._attempt.files, self._steps)

    def _pay_for_limits(self, observations: Sequence[Observation]) -> None:
        limits = ("cpu", "wall", "memory", "too_much_output", "disk", "threads", "too_big")
        self.budget -= _LIMIT_COST * sum(seen.cause in limits for seen in observations)


def _cost(attempt: Attempt) -> float:
    """The price of one run, from the signs that it is slow which do not depend on the machine."""
    program = attempt.program()
    modules = [alias.name for node in program.every(ast.Import) for alias in node.names]
    modules += [node.module or "" for node in program.every(ast.ImportFrom)]
    own = {name.partition("/")[0].removesuffix(".py") for name in (*attempt.files, *attempt.exercise.starter)}
    libraries = {module.partition(".")[0] for module in modules} - own - sys.stdlib_module_names
    sleeps = "time" in modules and "sleep" in attempt.text()
    seconds = attempt.exercise.limits.seconds
    texts = (
        (case.returns or "", case.prints or "", *case.files.values(), *case.written.values())
        for case in attempt.exercise.cases
    )
    size = max((sum(map(len, each)) for each in texts), default=0)
    values = (value for seen in attempt.failures for value in (seen.expected, seen.actual) if value)
    # A list or a text that came back shortened was too long to quote.
    bulky = any(not value.literal and value.type in _BULK and "..." in value.text for value in values)
    count = len(attempt.verdict.notebook)
    cells = count and max(4 + count / 5, 20 * bool(libraries))
    cells_cost = cells * (attempt.exercise.limits.cell_seconds / Limits().cell_seconds) ** 2
    costs = (size / 20_000, _LIMIT_COST * bulky, 5 * bool(libraries), 40 * sleeps, (seconds / 2) ** 2)
    return max(1, cells_cost, *costs)
