"""From a submission to its verdict, for every kind of exercise."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from grader import cells
from grader.course import kinds, starters
from grader.course.kind import Answer, Mark, NoKey, Runnable, Unreadable
from grader.course.model import Exercise, Files
from grader.grading.verdict import Cause, Finding, Observation, Status, Value, Verdict
from grader.grading.warm import Warm
from grader.sandbox.trouble import Trouble
from grader.submissions.names import is_starter

if TYPE_CHECKING:
    from grader.analysis.forbid import Offence
    from grader.grading.engine import Engine
    from grader.grading.student_tests.judge import Judge

_MOST_KEYS = 1000


class Marking:
    """Starts the engine only when it is needed, since many questions run no code."""

    def __init__(self, warm: Warm) -> None:
        self._warm = warm
        self._keys: dict[object, str] = {}

    def close(self) -> None:
        self._warm.close()

    @cached_property
    def engine(self) -> "Engine":
        from grader.grading.engine import Engine

        return Engine(warm=self._warm)

    @cached_property
    def judge(self) -> "Judge":
        from grader.grading.student_tests.judge import Judge

        return Judge(self._warm)

    @property
    def started(self) -> bool:
        """Whether any code has been run."""
        return "engine" in vars(self) or "judge" in vars(self)

    def mark(self, exercise: Exercise, files: Files, answer: Answer) -> tuple[Verdict, Runnable | None]:
        """The verdict, with no diagnosis yet, and the program that it is about if one was made."""
        kind = kinds.of(exercise)
        if kind.typed and not answer:
            return unrun(exercise, "failed", "unanswered", hidden=True), None
        if not kind.typed and not any(n == exercise.main or n in exercise.starter for n in files):
            return unrun(exercise, "error", "no_file"), None
        if kind.by_hand:
            if is_starter(files.get(exercise.main, b""), starters.of(exercise, exercise.main)):
                return unrun(exercise, "failed", "unanswered"), None
            return unrun(exercise, "skipped", "teacher"), None
        try:
            if not kind.typed:
                outcome = kind.mark_files(files)
            elif exercise.released and not exercise.cases:
                return self._record(Runnable(exercise, kind.program(kind.read(answer))))
            else:
                answer = kind.read(answer)
                outcome = kind.mark(answer, self._key(exercise))
        except Unreadable:
            outcome = Mark(False, "unreadable")
        except Trouble as fault:
            return unrun(exercise, "broken", "broken", hidden=True, note=fault.note, transient=True), None
        except NoKey as error:
            return unrun(exercise, "broken", "broken", hidden=True, note=str(error)), None
        if isinstance(outcome, Mark):
            return _marked(exercise, answer, outcome), None
        return self.run(outcome), None if exercise.module else outcome  # tests get no diagnosis

    def run(self, program: Runnable) -> Verdict:
        """The verdict on code, whether it is a student's file or was put together from an answer."""
        exercise, files = program.exercise, program.files
        if exercise.forbid:
            from grader.analysis.forbid import doubt, offence

            if found := offence(exercise, files):
                return _forbidden(program, "failed", found)
        verdict = (self.judge if exercise.module else self.engine).run(exercise, files)
        # The students' copy lacks the solution, which says what else the code may use.
        counts = exercise.forbid and not exercise.released and (verdict.passed or verdict.score)
        if counts and (found := doubt(exercise, files)):
            return _forbidden(program, "broken", found)
        if not program.secret:
            return verdict
        return replace(verdict, observations=tuple(replace(s, hidden=True) for s in verdict.observations))

    def _record(self, program: Runnable) -> tuple[Verdict, Runnable | None]:
        """Accept an answer in a release, which has no key. Forbidden or unloadable code still fails."""
        if program.files and not (verdict := self.run(program)).passed:
            return verdict, program
        return unrun(program.exercise, "skipped", "teacher", hidden=True), program if program.files else None

    def _key(self, exercise: Exercise) -> str:
        """What the teacher's program prints. A class shares few programs, so each runs once."""
        if not (part := kinds.of(exercise).key_program):
            return ""
        files = exercise.solution if part == "solution" else {}
        known = (exercise.id, tuple(exercise.starter.items()), tuple(files.items()))
        if known in self._keys:
            return self._keys[known]
        seen = self.engine.program(exercise, files)
        if seen.transient:
            raise Trouble("broken", seen.note, transient=True)
        if seen.status != "passed":
            cause = f"{seen.raised.type}: {seen.raised.message}" if seen.raised else seen.cause
            raise NoKey(f"The {part} must run to its end, since its output is the key ({cause}).")
        if len(self._keys) < _MOST_KEYS:
            self._keys[known] = seen.printed
        return seen.printed


def unrun(exercise: Exercise, status: Status, cause: Cause, hidden: bool = False, **facts: Any) -> Verdict:
    """A verdict for which no code was run."""
    seen = Observation(name=exercise.title, hidden=hidden, status=status, cause=cause, **facts)
    return Verdict(student="", exercise=exercise.id, points=exercise.points, observations=(seen,))


def _forbidden(program: Runnable, status: Status, found: "Offence") -> Verdict:
    finding = Finding(kind="forbidden", file=found.file, line=found.line, facts=found.facts)
    notebook = cells.split(program.files.get(program.exercise.main, b""))
    return replace(unrun(program.exercise, status, "forbidden"), finding=finding, notebook=notebook)


def _marked(exercise: Exercise, answer: Answer, mark: Mark) -> Verdict:
    if mark.right:
        return unrun(exercise, "passed", "", hidden=True)
    typed = Value(", ".join(answer), "answer")
    known = None if mark.note == "unreadable" else kinds.of(exercise).mistake(answer)
    facts = {"note": mark.note, "say": known.say if known else "", "actual": typed, "credit": mark.credit}
    return unrun(exercise, "failed", "answer", hidden=True, **facts)
