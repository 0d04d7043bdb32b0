"""Chooses the one thing that a student should look at first."""

from collections.abc import Callable
from functools import partial

from grader.course.model import Exercise, Files
from grader.diagnosis import cells, mistakes, returns
from grader.diagnosis.attempt import Attempt
from grader.diagnosis.explain import explain
from grader.diagnosis.reference import Reference
from grader.diagnosis.suspicions import Suspicions
from grader.grading.engine import Engine
from grader.grading.verdict import Evidence, Finding, Verdict
from grader.sandbox.trouble import Trouble

_REMEMBERED = 64  # exercises, or students' versions of them
# The source, and all that the verdict says about it, come from the student and may be anything.
# A file that trips up the analysis goes without a hint; it must not go without a grade.
_STRANGE = (ArithmeticError, LookupError, RecursionError, TypeError, ValueError, Trouble)


class Diagnoser:
    """It is given only verdicts that have a failure to explain."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._references: dict[object, Reference] = {}

    def diagnose(
        self, exercise: Exercise, files: Files, verdict: Verdict, *, may_run: bool = True
    ) -> Finding | None:
        """Quick: it runs the student's code only to test a suspicion, and drops that unless it `may_run`."""
        attempt = Attempt(exercise, files, verdict)
        test = partial(explain, matters=Suspicions(self._reference(exercise), may_run).matters)
        try:
            found = returns.unwritten(attempt) or cells.explain(attempt, test)
            return found or self._known(attempt) or test(attempt)
        except _STRANGE:
            return None

    def repair(
        self,
        exercise: Exercise,
        files: Files,
        verdict: Verdict,
        abandon: Callable[[], bool] | None,
        *,
        hidden: bool,
    ) -> Finding | None:
        """Slow: it tries small edits within a fixed budget, or until `abandon` says so.

        Without `hidden`, only the visible cases vouch for an edit. An edited program is still the student's,
        so which edit the hidden checks accept is something that it could choose by their arguments.
        """
        from grader.diagnosis.repair import search

        attempt = Attempt(exercise, files, verdict)
        if attempt.seen.hidden and not hidden:
            return None
        try:
            return search(self._reference(exercise), attempt if hidden else attempt.visible(), abandon)
        except _STRANGE:
            return None

    def evidence(
        self, exercise: Exercise, files: Files, verdict: Verdict, *, hidden: bool
    ) -> Evidence | None:
        """It runs the student's code a few more times, on small inputs. Without `hidden`, no hidden check."""
        from grader.diagnosis.evidence import gather

        attempt = Attempt(exercise, files, verdict)
        try:
            return gather(self._reference(exercise), attempt if hidden else attempt.visible())
        except _STRANGE:
            return None

    def _known(self, attempt: Attempt) -> Finding | None:
        if not attempt.exercise.mistakes or attempt.seen.cause in ("load", "no_file"):
            return None
        return mistakes.recognise(attempt, self._reference(attempt.exercise).mistaken)

    def _reference(self, exercise: Exercise) -> Reference:
        # The teacher may edit the checks, or anything else, while a student's watch is running.
        edited = exercise.checks.stat().st_mtime_ns if exercise.checks and exercise.checks.exists() else None
        key = exercise.folder, exercise.id, repr(exercise.values), edited
        if key not in self._references or self._references[key].exercise != exercise:
            if len(self._references) >= _REMEMBERED:
                del self._references[next(iter(self._references))]
            self._references[key] = Reference(self._engine, exercise)
        return self._references[key]
