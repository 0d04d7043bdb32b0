"""The engine's side of an exercise's file of checks. It runs the solution where a verdict turns on it."""

import os
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from pathlib import Path

from grader.course.model import Exercise
from grader.grading import observations, plans
from grader.grading.checks.host import PytestHost
from grader.grading.checks.messages import Collected, Finished, Job, Outcome, Setup, Title
from grader.grading.observations import NOT_RUN, SET_ASIDE, Report, Row, is_failure
from grader.grading.verdict import Observation
from grader.sandbox.fork_server import ForkServer, Sandbox
from grader.sandbox.inside.figures import MAX_FIGURES
from grader.sandbox.object_guard import Precedent
from grader.sandbox.session import Plan

_MOST_VERSIONS = 256
_DIED = Observation(cause="broken", note="the process that runs the checks hung or crashed", transient=True)
_UNSTEADY = Observation(cause="crashed", note="it behaves differently each time it is loaded")


class ChecksRun:
    """The outcomes of the checks for one program. They may come from several forks."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.collected: Collected | None = None
        self.outcomes: list[Outcome] = []
        self.figures: list[bytes] = []
        self.cells: tuple[Observation, ...] = ()
        self.needs_second_run = False

    def titled(self) -> dict[Title, Outcome]:
        return dict(zip(self.collected.titles if self.collected else (), self.outcomes, strict=False))

    @property
    def has_stopped(self) -> bool:
        return self.job.stop_early and any(is_failure(last.seen) for last in self.outcomes[-1:])

    @property
    def is_over(self) -> bool:
        is_whole = self.collected is not None and len(self.outcomes) >= len(self.collected.titles)
        return is_whole or self.has_stopped

    def merge(self, guarded: "ChecksRun") -> None:
        """Add a second run, made with the object guard. A check passes only if it passes in both."""
        others, fault = guarded.titled(), guarded.collected and guarded.collected.fault
        for position, (title, outcome) in enumerate(self.titled().items()):
            if outcome.seen is None:
                other = others.get(title) or fault or Outcome(NOT_RUN)
                self.outcomes[position] = Outcome(observations.of_both_runs(None, other.seen))

    def hear(self, message: Collected | Outcome | Finished) -> None:
        if isinstance(message, Outcome):
            self.outcomes.append(message)
        elif isinstance(message, Finished):
            self.figures += message.figures
            self.cells = max(self.cells, message.cells, key=len)
            if self.job.plan.cuts is not None:
                self.job.plan.cuts.update(message.cuts or {})
            self.needs_second_run |= message.needs_second_run
            precedent = message.precedent or self.job.precedent
            self.job = self.job._replace(load_failure=message.load_failure, precedent=precedent)
        elif self.collected is None:
            self.collected = message
        elif message.titles != self.collected.titles:
            self.outcomes += [message.fault or Outcome(_UNSTEADY)] * len(self.collected.titles)


class _Solution:
    """The outcomes of the checks for the solution of one version."""

    def __init__(self, exercise: Exercise, checks: Path, run: ChecksRun, server: ForkServer) -> None:
        self.exercise, self._checks, self._server = exercise, checks, server
        self.rows = run.titled()
        self.fault = run.collected.fault if run.collected else None
        self.outcomes = {title.key: outcome for title, outcome in self.rows.items()}
        self.precedent = run.job.precedent or Precedent()
        self.precedent.is_whole = not (self.fault or any(is_failure(each.seen) for each in run.outcomes))

    @cached_property
    def passes_in_one_process(self) -> set[str]:
        from grader.grading.checks import plain_pytest

        if self.exercise.derived:  # they are made for a notebook's cells, which plain pytest cannot run
            return set()
        return plain_pytest.passed(self.exercise, self._checks, self._server)

    def settle(self, title: Title, outcome: Outcome) -> Observation | None:
        """Decide whether a failure is the student's or the course's, by comparing with the solution."""
        theirs = self.outcomes.get(title.key) or self.fault or Outcome(None)
        seen = outcome.seen
        if outcome.if_shared is not None:
            is_shared = theirs.if_shared is not None and theirs.if_shared.cause == outcome.if_shared.cause
            seen = outcome.if_shared if is_shared else outcome.if_own
        if is_failure(seen) and is_failure(theirs.seen) and title.key in self.passes_in_one_process:
            assert theirs.seen is not None
            how = theirs.seen.note or (theirs.seen.raised and theirs.seen.raised.type) or theirs.seen.cause
            return observations.broken(
                f"The solution passes this check under plain pytest, but not in the sandbox ({how}). "
                "It needs higher `limits`, or does what cannot be done across two processes."
            )
        return seen


class Checker:
    """Runs one file of checks, in a pytest host that it keeps between submissions."""

    def __init__(
        self, exercise: Exercise, checks: Path, server: ForkServer, sandbox: Sandbox, host: PytestHost | None
    ) -> None:
        self._checks = checks
        self._server = server
        self._setup = setup_of(exercise, checks, sandbox)
        self._stamp = self._read_stamp()
        self._solutions: dict[str, _Solution] = {}
        self._host: PytestHost | None = self._start(host)

    def _start(self, host: PytestHost | None = None) -> PytestHost:
        host = host or PytestHost(self._server)
        with suppress(OSError):  # `_attempt` finds out that it has gone
            host.send(self._setup)
        return host

    def _read_stamp(self) -> object:
        try:
            with os.scandir(os.path.dirname(self._setup.checks)) as listing:
                return {e.name: (e.stat().st_mtime_ns, e.stat().st_size) for e in listing if e.is_file()}
        except OSError:
            return None

    def is_current(self, exercise: Exercise) -> bool:
        setup = setup_of(exercise, self._checks, self._setup.sandbox)
        return self._read_stamp() == self._stamp and setup == self._setup

    def run(
        self, exercise: Exercise, plan: Plan, load_failure: Observation | None, stop_early: bool, draws: bool
    ) -> Report:
        job = self._job(exercise, plan)
        job = job._replace(
            load_failure=load_failure, stop_early=stop_early, draws=draws, part=exercise.only_part
        )
        known = self._known_solution(exercise)
        # The guard takes time, so the first run uses it only if the solution's objects are asked.
        run = self._run(job._replace(precedent=known.precedent) if known and known.precedent.asked else job)
        if run.needs_second_run and run.job.precedent is None:
            precedent = self._solution(exercise).precedent if exercise.solution else Precedent()
            run.merge(self._run(job._replace(precedent=precedent)))
        elif run.needs_second_run:
            guarded, run = run, self._run(job)
            run.merge(guarded)
        assert run.collected is not None
        rows, fault = run.titled(), run.collected.fault
        if run.collected.is_personal and exercise.solution and not run.has_stopped:
            keys = {title.key for title in rows}  # the submission may have made some checks vanish
            for title, theirs in self._solution(exercise).rows.items():
                if title.key not in keys:
                    rows[title] = (
                        Outcome(SET_ASIDE) if theirs.seen == SET_ASIDE else fault or Outcome(NOT_RUN)
                    )
        if fault and not rows:
            rows = {
                Title("", "the checks" if self._setup.is_visible else "the hidden checks", Fraction(1)): fault
            }
        settled = [
            Row(t.text, t.weight, self._settle(exercise, t, each, stop_early), t.part, each.lines)
            for t, each in rows.items()
        ]
        return Report(settled, run.figures[:MAX_FIGURES], run.job.load_failure, run.cells)

    def _settle(
        self, exercise: Exercise, title: Title, outcome: Outcome, stop_early: bool
    ) -> Observation | None:
        seen = outcome.seen
        is_plain = outcome.if_shared is None and (seen is None or stop_early or seen.cause == "broken")
        return seen if is_plain or not exercise.solution else self._solution(exercise).settle(title, outcome)

    def _known_solution(self, exercise: Exercise) -> _Solution | None:
        known = self._solutions.get(repr(exercise.values))
        parts = ("starter", "solution", "limits")
        return (
            known
            if known and all(getattr(known.exercise, p) == getattr(exercise, p) for p in parts)
            else None
        )

    def _solution(self, exercise: Exercise) -> _Solution:
        if (known := self._known_solution(exercise)) is None:
            job = self._job(exercise, plans.plan(exercise, exercise.solution))
            run = self._run(job._replace(precedent=Precedent(), is_solution=True))
            fault = run.collected and run.collected.fault
            observations.raise_machines_fault(each.seen for each in filter(None, (fault, *run.outcomes)))
            if len(self._solutions) >= _MOST_VERSIONS:
                del self._solutions[next(iter(self._solutions))]
            known = self._solutions[repr(exercise.values)] = _Solution(
                exercise, self._checks, run, self._server
            )
        return known

    def _job(self, exercise: Exercise, plan: Plan) -> Job:
        if self._setup.is_visible:  # they get nothing that the students' copy lacks
            return Job(plan, None, {})
        return Job(
            plan, plans.plan(exercise, exercise.solution) if exercise.solution else None, exercise.values
        )

    def _run(self, job: Job) -> ChecksRun:
        run = ChecksRun(job)
        while not run.is_over:  # after a timeout or a crash, the next check gets new processes on both sides
            if not self._attempt(run):
                run.collected = run.collected or Collected([], False, Outcome(_DIED))
                run.outcomes.append(Outcome(_DIED))
        return run

    def _attempt(self, run: ChecksRun) -> bool:
        """Listen to one fork until it stops. Returns False if it died."""
        host = self._host = self._host or self._start()
        try:
            host.send(run.job._replace(start=len(run.outcomes)))
            while not isinstance(message := host.receive(), Finished):
                run.hear(message)
        except (EOFError, OSError):
            self.close()
            return False
        except BaseException:  # in the middle of a conversation, the host is of no more use
            self.close()
            raise
        run.hear(message)
        if self._server.control is None:  # with no fork, a host serves once
            self.close()
            self._host = self._start()
        return True

    def release(self) -> PytestHost | None:
        """Close the checker, but return its host if that can serve another exercise."""
        if self._host is not None and self._server.control is not None:
            with suppress(OSError):
                self._host.send(None)
                host, self._host = self._host, None
                return host
        self.close()
        return None

    def close(self) -> None:
        host, self._host = self._host, None
        if host is not None:
            host.close()


def setup_of(exercise: Exercise, checks: Path, sandbox: Sandbox) -> Setup:
    written = plans.written_modules(exercise)
    return Setup(
        checks=os.path.realpath(checks),
        derived=exercise.derived.get(checks.name),
        is_visible=checks == exercise.visible_checks,
        main=exercise.main.removesuffix(".py"),
        files=sorted({exercise.main, *exercise.starter, *exercise.solution, *exercise.new_modules, *written}),
        never_teachers=[exercise.main, *exercise.students_files, *written],
        draws=any(
            name.startswith("matplotlib") for name in plans.libraries(exercise.starter, exercise.solution)
        ),
        redefined=plans.redefined(exercise) or (),
        engine=os.getpid(),
        sandbox=sandbox,
    )
