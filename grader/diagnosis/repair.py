"""Looks for one small edit of the student's program that makes every check pass.

The budget counts runs and executed lines, never seconds, so the same file always gets the same hint.
"""

import ast
import sys
from collections.abc import Callable, Iterator
from itertools import islice
from operator import itemgetter

from msgspec.structs import replace

from grader.analysis import edits
from grader.analysis.changes.source import Change, Source
from grader.analysis.edits import Edit
from grader.analysis.forbid import offence
from grader.course.model import Exercise, Files, Limits
from grader.diagnosis.attempt import Attempt
from grader.diagnosis.explain import names_a_cause
from grader.diagnosis.reference import STEPS, Reference
from grader.grading.verdict import Finding, Verdict

BUDGET = 400
"""Runs of a light exercise. Heavier runs cost more than one."""
_LIMIT_COST = 80  # a run that used up its CPU time or memory
_BULK = ("list", "tuple", "dict", "set", "str", "bytes")
_CHANGES = 5000  # that are weighed for one file
# Faults of one line that no edit elsewhere could mend, except by luck.
_CERTAIN = (
    "misspelt", "undefined", "not_imported", "is_method", "square_call", "arguments", "none_in_place",
    "in_place", "never", "printed",
)  # fmt: skip
# For a kind of edit, the quick diagnoses that already explain it, and better than a hint could.
_SAYS_THE_SAME = {
    "missing_return": ("no_return", "empty_in_loop"),
    "print_for_return": ("printed",),
    "stored_none": ("in_place", "none_in_place"),
    "changed_in_loop": ("resized",),
    "emptiness": ("empty_other_kind", "empty_too_late"),
    "too_late": ("empty_too_late",),
    "depth": ("first_round", "reset", "step_outside", "empty_in_loop"),
    "bracket_kind": ("square_call", "not_callable"),
    "item_or_list": ("join",),
    "variable": ("misspelt", "undefined"),
    "dropped": ("dropped", "compares", "compares_unset"),
    "import": ("not_imported",),
}


def search(reference: Reference, attempt: Attempt, abandon: Callable[[], bool]) -> Finding | None:
    quick = attempt.verdict.finding
    is_slow = any(seen.status in ("timeout", "limit") for seen in attempt.verdict.failed_cells)
    if is_slow or attempt.seen.cause == "wall" or (quick and _beyond_edits(quick)):
        return None
    trial = None
    for file, edit in _candidates(attempt):
        if abandon() or not reference.steps:
            return None
        trial = trial or _Trial(reference, attempt, reference.steps)
        if trial.budget <= 0:
            return None
        if trial.passes({**attempt.files, file: edit.source.encode()}):
            return _finding(quick, file, edit, visible=attempt.exercise.checks != reference.exercise.checks)
    return None


def _beyond_edits(quick: Finding) -> bool:
    """No edit writes new code or changes a string, so the student need not wait for the search."""
    wording = quick.kind == "output" and quick.problem in ("text", "no_print", "braces")
    return wording or quick.kind in ("unwritten", "missing", "window", "cell")


def _finding(quick: Finding | None, file: str, edit: Edit, *, visible: bool) -> Finding:
    if quick and quick.kind == "mistake":
        return replace(quick, file=file, line=edit.line)
    facts: dict[str, object] = {"edit": edit.kind, "visible": True} if visible else {"edit": edit.kind}
    if quick and quick.file == file and names_a_cause(quick):
        said = _SAYS_THE_SAME.get(edit.kind, ())
        same = quick.kind in said or quick.problem in said
        if same or quick.line == edit.line:
            facts |= {"explained": quick.kind, "explained_line": quick.line, "same": same}
            return replace(quick, kind="edit", line=edit.line, facts={**quick.facts, **facts})
    return Finding(kind="edit", file=file, line=edit.line, facts=facts)


class _Trial:
    """Runs edited programs, with the cases that are likeliest to refute them first."""

    def __init__(self, reference: Reference, attempt: Attempt, steps: int) -> None:
        self.engine, self.exercise, self.steps = reference.engine, attempt.exercise, steps
        self.budget = float(BUDGET)
        self.cost = _cost(attempt, steps)
        cases = (case for case in self.exercise.cases if self.exercise.only_part in ("", case.part))
        seen = zip(cases, attempt.verdict.observations, strict=False)
        self.cases = [case for case, _ in sorted(seen, key=lambda pair: pair[1].status == "passed")]

    def passes(self, files: Files) -> bool:
        if self.cases:
            verdict = self._run(
                replace(self.exercise, cases=tuple(self.cases), checks=None, visible_checks=None), files
            )
            if not verdict.passed:
                # A case that refuted one edit often refutes the next.
                self.cases.insert(0, self.cases.pop(min(len(verdict.observations), len(self.cases)) - 1))
                return False
        return self._run(self.exercise, files).passed and not offence(self.exercise, files)

    def _run(self, exercise: Exercise, files: Files) -> Verdict:
        verdict = self.engine.run(exercise, files, stop_early=True, steps=self.steps)
        self.budget -= self.cost * (1 + len(verdict.observations) // 50)
        if any(
            seen.status in ("timeout", "limit") and seen.cause != "steps" for seen in verdict.observations
        ):
            self.budget -= _LIMIT_COST
        return verdict


def _cost(attempt: Attempt, steps: int) -> float:
    """The price of one run, from the signs that it is slow which do not depend on the machine."""
    program = attempt.program()
    modules = [alias.name for node in program.every(ast.Import) for alias in node.names]
    modules += [node.module or "" for node in program.every(ast.ImportFrom)]
    own = {name.partition("/")[0].removesuffix(".py") for name in (*attempt.files, *attempt.exercise.starter)}
    libraries = {module.partition(".")[0] for module in modules} - own - sys.stdlib_module_names
    sleeps = "time" in modules and "sleep" in attempt.text()
    seconds = attempt.exercise.limits.seconds
    heavy = steps / STEPS[1] * 2 if attempt.exercise.solution else 1
    texts = (
        (case.returns or "", case.prints or "", *case.files.values(), *case.writes.values())
        for case in attempt.exercise.cases
    )
    size = max((sum(map(len, each)) for each in texts), default=0)
    values = (value for seen in attempt.failures for value in (seen.expected, seen.actual) if value)
    # A list or a text that came back shortened was too long to quote.
    bulky = any(not value.literal and value.type in _BULK and "..." in value.text for value in values)
    count = len(attempt.verdict.notebook)
    cells = count and max(4 + count / 5, 20 * bool(libraries))
    cells_cost = cells * (attempt.exercise.limits.cell_seconds / Limits().cell_seconds) ** 2
    costs = (size / 20_000, _LIMIT_COST * bulky, heavy, 5 * bool(libraries), 40 * sleeps, (seconds / 2) ** 2)
    return max(1, cells_cost, *costs)


def _candidates(attempt: Attempt) -> Iterator[tuple[str, Edit]]:
    exercise, seen = attempt.exercise, attempt.seen
    blamed = seen.raised.frames[-1].file if seen.raised and seen.raised.frames else exercise.main
    written = [name for name, data in attempt.files.items() if data != exercise.starter.get(name)]
    files = dict.fromkeys([blamed, exercise.main, *sorted(written)])
    for file in files:
        if file.endswith(".py") and file in attempt.files and (source := edits.read(attempt.text(file))):
            for edit in edits.applied(source, _changes(attempt, file, source)):
                yield file, edit


def _changes(attempt: Attempt, file: str, source: Source) -> list[Change]:
    """The code that the failing check ran comes first, and within it what is already suspected."""
    quick = attempt.verdict.finding
    suspect = quick.line if quick and quick.file == file else None
    ran = {getattr(node, "lineno", 0) for node in attempt.reached()} if file == attempt.exercise.main else ()
    certain = suspect and quick and quick.problem in _CERTAIN
    weighed = []
    for changer in (*edits.TELLTALES, *edits.COMMON, *edits.LONG_SHOTS):
        for change in islice(changer(source), _CHANGES):
            adds_return = certain and change.kind == "missing_return"
            suspected = changer in edits.TELLTALES or change.line == suspect or adds_return
            if suspected or not certain:
                weighed.append(((change.line not in ran, not suspected), change))
    return [change for _, change in sorted(weighed, key=itemgetter(0))]
