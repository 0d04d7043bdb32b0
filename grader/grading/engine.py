"""Runs code against an exercise's cases and checks."""

from collections.abc import Iterable
from contextlib import closing
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Self

from msgspec.structs import replace

from grader.course.model import Case, Exercise, Files
from grader.course.problems import quoted
from grader.errors import GradeError
from grader.grading import cases, observations, plans
from grader.grading.observations import Report, Row
from grader.grading.verdict import Observation, Verdict
from grader.grading.warm import Warm, key_for
from grader.sandbox.fork_server import Sandbox
from grader.sandbox.notebook import session_for
from grader.sandbox.object_guard import Enforcer, Learner, ObjectGuard, Precedent
from grader.sandbox.session import Plan, Session
from grader.sandbox.trouble import Trouble

if TYPE_CHECKING:
    from grader.sandbox.confinement import Confinement
    from grader.sandbox.reused import ReusedSession


class Engine:
    """For one thread at a time. `secrets` are the files and folders that student code must not read."""

    def __init__(self, secrets: Iterable[Path] = (), warm: Warm | None = None) -> None:
        self._warm = warm or Warm(secrets)
        self._confinement: Confinement | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._warm.close()

    def warm(self, exercise: Exercise) -> None:
        """Start the processes that `run` will need, without waiting for them."""
        self._warm.sandbox(key := key_for(exercise, 0))
        for checks in filter(None, (exercise.visible_checks, exercise.checks)):
            self._warm.checker(exercise, checks, key)

    def run(
        self,
        exercise: Exercise,
        files: Files,
        *,
        stop_early: bool = False,
        steps: int | None = None,
        notes_lines: bool = False,
        recorded: str = "",
        seed: int = 0,
    ) -> Verdict:
        """Run the cases, then the visible checks, then the hidden ones, on `files` laid over the starter.

        `stop_early` leaves out whatever follows the first failure. `steps` bounds the lines that a check
        may run, which, unlike time, is the same on every machine. With `notes_lines`, each observation has
        the lines that ran. The check whose title is `recorded` has its steps, if it fails. `seed` sets
        `random` and string hashing.
        """
        plan = plans.plan(exercise, files, steps)._replace(notes_lines=notes_lines, recorded=recorded)
        plan = _with_time_to_record(plan) if recorded else plan
        failure = None if exercise.main in plan.files else Observation(cause="no_file")
        visible = hidden = Report([], [], failure)
        try:
            sandbox = self._warm.sandbox(key := key_for(exercise, seed, plan.imports))
            shown, secret = (
                path and self._warm.checker(exercise, path, key)
                for path in (exercise.visible_checks, exercise.checks)
            )
            if exercise.cases or not (shown or secret):
                visible = _run_cases(sandbox, exercise, plan, failure, stop_early)
            elif plan.cells and not (shown or stop_early):
                # Which cells fail is told to the student, so it is learnt where no hidden check has a part.
                visible = _run_cases(sandbox, exercise, plan, failure, stop_early)._replace(rows=[])
            if shown and not (stop_early and visible.has_failure):
                draws = not (plan.cells and visible.figures)
                visible = visible.then(shown.run(exercise, plan, visible.load_failure, stop_early, draws))
            if secret and not (stop_early and visible.has_failure):
                # A notebook draws the same again, and drawing takes longer than the checks do.
                draws = not (plan.cells and visible.figures)
                hidden = secret.run(exercise, plan, visible.load_failure, stop_early, draws)
            if (report := visible.then(hidden)).has_failure:
                from grader.grading import unearned

                if note := unearned.reason(exercise, plan.cells, report):
                    raise Trouble("broken", note)
                visible, hidden = (unearned.after_cells(visible.cells, each) for each in (visible, hidden))
        except Trouble as trouble:
            row = Row("the code can be run", Fraction(1), observations.of_trouble(trouble))
            visible, hidden = Report([row], [], None), Report([], [], None)
        return verdict_of(exercise, plan, visible, hidden)

    def program(self, exercise: Exercise, files: Files, stdin: str = "", *, seed: int = 0) -> Observation:
        """Run the file as a program. It has passed if it ended well, and `printed` is always set."""
        try:
            sandbox = self._warm.sandbox(key_for(exercise, seed))
            with closing(session_for(sandbox, plans.plan(exercise, files))) as session:
                seen = cases.run(session, Case(stdin=stdin))
        except Trouble as trouble:
            return observations.named(Row("the program", Fraction(1), observations.of_trouble(trouble)))
        if seen and seen.cause == "exited" and seen.raised and seen.raised.message in ("", "0", "None"):
            seen = None
        return replace(
            observations.named(Row("the program", Fraction(1), seen)), printed=session.record.output
        )

    def session(
        self, exercise: Exercise, files: Files, steps: int, records: bool = False
    ) -> closing[Session]:
        """Open a session for running cases one by one, never for a grade. Raises Trouble."""
        plan = plans.plan(exercise, files, steps)
        plan = _with_time_to_record(plan) if records else plan
        session = session_for(self._warm.sandbox(key_for(exercise, 0, plan.imports)), plan)
        session.keeps_figures = False
        return closing(session)

    def reused(self, exercise: Exercise, files: Files, steps: int) -> "ReusedSession":
        """A session for trying many versions of these files. The caller closes it."""
        from grader.sandbox.reused import ReusedSession

        return ReusedSession(self._warm.sandbox(key_for(exercise, 0)), plans.plan(exercise, files, steps))

    def confinement(self) -> "Confinement":
        if self._confinement is None:
            from grader.sandbox.confinement import probe

            try:
                self._confinement = probe(self._warm.any_sandbox())
            except Trouble as trouble:
                raise GradeError(f"The sandbox does not work here. {trouble.note}") from None
        return self._confinement


class NothingToRun(GradeError):
    """The exercise or the part is in order, but nothing here can check it."""


def verdict_of(exercise: Exercise, plan: Plan, visible: Report, hidden: Report) -> Verdict:
    """Make the verdict, on one part if one was asked for. Raises GradeError if there is no such part."""
    verdict = Verdict(
        student="",
        exercise=exercise.id,
        points=exercise.points,
        observations=tuple(_observations(visible, hidden)),
        notebook=plan.cells,
        failed_cells=tuple(observations.named(Row(seen.name, Fraction(0), seen)) for seen in visible.cells),
        figures=tuple(visible.figures),
        hidden_figures=tuple(hidden.figures),
    )
    part = exercise.only_part
    parts = [name for name in dict.fromkeys(seen.part for seen in verdict.observations) if name]
    if part in parts:
        return verdict.of_part(part)
    if not verdict.observations:
        raise NothingToRun(f"{exercise.id} has nothing to run here. It is checked after you hand it in.")
    if not part or verdict.failures:  # the checks that name the parts could not be collected
        return verdict
    if any(item.part == part for item in exercise.rubric):
        raise NothingToRun(f"The part {quoted(part)} is marked by hand, so there is nothing to run.")
    here = "that can be checked here " * exercise.released
    others = f"Its parts {here}are {', '.join(parts)}." if parts else f"It has no parts {here}at all."
    raise GradeError(f"{exercise.id} has no case or check in a part {quoted(part)}. {others}")


def _with_time_to_record(plan: Plan) -> Plan:
    """Recording takes time of its own, which would otherwise end a run that the grade did not end."""
    return plan._replace(seconds=plan.seconds + 1)


def _run_cases(
    sandbox: Sandbox, exercise: Exercise, plan: Plan, failure: Observation | None, stop_early: bool
) -> Report:
    def attempt(plan: Plan, guard: ObjectGuard, failure: Observation | None, stop_early: bool) -> Report:
        with closing(session_for(sandbox, plan, guard)) as session:
            loading = observations.Loading(session, failure)
            return cases.run_all(loading, exercise.cases, stop_early, exercise.only_part)

    report = attempt(plan, guard := ObjectGuard(), failure, stop_early)
    if not guard.needs_second_run:
        return report
    precedent = Precedent()
    if exercise.solution:
        solution = attempt(plans.plan(exercise, exercise.solution), Learner(precedent), None, False)
        observations.raise_machines_fault(row.seen for row in solution.rows)
        precedent.is_whole = not any(row.seen for row in solution.rows)
    guarded = attempt(plan, Enforcer(precedent, is_visible=True), failure, stop_early)
    pairs = zip(report.rows, guarded.rows, strict=False)
    return report._replace(
        rows=[a._replace(seen=observations.of_both_runs(a.seen, b.seen)) for a, b in pairs]
    )


def _observations(visible: Report, hidden: Report) -> Iterable[Observation]:
    """The rows of both reports as observations. A file that cannot load is reported only once."""
    has_told = False
    for report, is_hidden in ((visible, False), (hidden, True)):
        for row in report.rows:
            seen = row.seen
            if seen is not None and seen == report.load_failure and seen.cause != "broken":
                seen, has_told = observations.EARLIER if has_told else seen, True
            yield observations.named(row._replace(seen=seen), is_hidden)
