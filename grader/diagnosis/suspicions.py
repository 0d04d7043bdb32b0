"""A rule about how code looks speaks only if the checks do better once that code is put right."""

from itertools import islice

from grader.analysis.changes import conditions, expressions, moves, statements
from grader.diagnosis.attempt import Attempt
from grader.diagnosis.reference import Reference
from grader.diagnosis.trials import Trials
from grader.grading.verdict import Finding

_BUDGET = 40  # runs of a light exercise, for one submission
_EDITS = 6  # for one suspicion
# For each such rule, the edits that could put its code right.
_MENDS = {
    "first_round": (moves.early_else, moves.depth, statements.extra_line),
    "compares": (statements.accumulation,),
    "dropped": (statements.accumulation,),
    "table_dropped": (statements.accumulation,),
    "not_called": (expressions.brackets,),
    "always_true": (conditions.alternatives,),
    "caret": (expressions.operator,),
    "input_lost": (statements.extra_line,),
    "reset": (moves.placement, statements.extra_line),
    "overwritten": (statements.accumulation,),
    "resized": (statements.shared_list,),
    "set_order": (expressions.conversion,),
    "fraction": (expressions.operator, expressions.conversion, expressions.function),
    "rounded": (expressions.needless_call,),
    "rounded_early": (expressions.needless_call,),
}


class Suspicions:
    def __init__(self, reference: Reference, may_run: bool) -> None:
        self._reference = reference
        self._budget = float(_BUDGET * may_run)

    def matters(self, attempt: Attempt, finding: Finding) -> bool:
        if finding.kind not in ("logic", "near_miss") or finding.problem not in _MENDS or not finding.line:
            return True
        main = attempt.exercise.main
        if self._budget <= 0 or not (source := attempt.source(main)) or not self._reference.steps:
            return False
        # The hidden checks are asked only about a failure of their own, which is never handed back.
        trials = Trials(self._reference, attempt if attempt.seen.hidden else attempt.visible(), self._budget)
        line = finding.facts["source"] if finding.problem == "resized" else finding.line
        changes = (each for changer in _MENDS[finding.problem] for each in changer(source))
        for change in islice((each for each in changes if each.line == line), _EDITS):
            after = trials.run({**attempt.files, main: source.apply(change).encode()})
            pairs = zip(attempt.verdict.observations, after.observations, strict=False)
            if sum((now.status == "passed") - (was.status == "passed") for was, now in pairs) > 0:
                return True
            self._budget = trials.budget
            if self._budget <= 0:
                break
        return False
