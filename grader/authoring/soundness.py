"""Proving one version of an exercise by running it: its solution, its starter and its known mistakes."""

import re
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from grader import cells
from grader.analysis import mistaken, syntax
from grader.analysis.imports import imported_paths
from grader.api import Grader
from grader.authoring import failures, mutation
from grader.authoring.outcome import Outcome
from grader.course import kinds
from grader.course.course import Course
from grader.course.kind import Answer, Fault, Unreadable
from grader.course.model import Exercise, Files, Mistake
from grader.course.problems import Problem, quoted, shown
from grader.course.source import Source
from grader.diagnosis.errors import needs_window
from grader.errors import GradeError
from grader.grading.verdict import Verdict
from grader.report.describe import describe

Problems = Iterator[Problem]

_SEEDS = 8  # a program that tosses one coin prints the same this often in 1 try of 128


class Proof:
    def __init__(self, course: Course, grader: Grader, source: Source, exercise: Exercise) -> None:
        self.course = course
        self.grader = grader
        self.source = source
        self.exercise = exercise
        self.kind = kinds.of(exercise)
        self._says: dict[object, str] = {}

    def without_running(self) -> Problems:
        """The faults that show without running anything."""
        if self.exercise.released:
            yield self.source.problem(("released",), "`released` is only for the students' copy. Remove it.")
        else:
            yield from self._placed(self.kind.lint())
            yield from self._unreleased_imports()
            yield from self._unknown_cells()

    def _unknown_cells(self) -> Problems:
        """Labels in `before_cell` that no cell has. Such a check would run after the last cell instead."""
        exercise = self.exercise
        starter = cells.split(exercise.starter.get(exercise.main, b""))
        known = {label.removeprefix(cells.AFTER) for cell in starter for label in cell.labels}
        for path in filter(None, () if exercise.derived else (exercise.visible_checks, exercise.checks)):
            for line, text in enumerate(exercise.code_of(path).split("\n"), 1):
                for label in re.findall(r"""^[^#]*before_cell\(["']([^"']+)""", text):
                    if cells.label(label) not in known:
                        yield Problem(
                            shown(path), line, f"The starter has no cell with the label {quoted(label)}."
                        )

    def _unreleased_imports(self) -> Problems:
        """Imports in visible_checks.py of the teacher's other modules, which students do not get."""
        if path := self.exercise.visible_checks:
            for name in dict.fromkeys(imported_paths(path.name, self.exercise.content_of(path))):
                if (path.parent / name).is_file() and not (
                    self.source.master and name in self.source.starter
                ):
                    message = (
                        f"This imports {name}, which students do not get. Copy what it needs into this file."
                    )
                    yield Problem(shown(path), 1, message)

    def solvable(self) -> Problems:
        """Check only that the exercise can be solved."""
        if "solution" in self.kind.keys and self.exercise.solution:
            yield from self._solution()
        elif self.kind.key_program:
            yield from self._output(seeds=1)
        yield from self._wrong_answers()

    def in_full(self) -> Problems:
        exercise = self.exercise
        yield from self._wrong_answers()
        if "solution" not in self.kind.keys:
            yield from self._output() if self.kind.key_program else ()
            yield from self._placed(self.kind.prove(self._passes))
            return
        if not exercise.solution:
            message = f"Nothing proves that this can be solved. Write solutions/{exercise.file}."
            yield self.source.problem((), message, warning=not exercise.mistakes)
        elif unsolved := list(self._solution()):
            yield from unsolved
        else:
            for n, mistake in enumerate(exercise.mistakes):
                if mistake.replace and (fault := self._mistake(mistake)):
                    yield self.source.problem(("mistakes", n, fault[0]), fault[1])
        yield from self._failed_cells()
        yield from self._starter()
        if exercise.solution:
            yield from self._placed(self.kind.prove(self._passes))

    def _solution(self) -> Problems:
        exercise = self.exercise
        if exercise.main not in {**exercise.starter, **exercise.solution}:
            yield self.source.problem((), f"The solution has no {exercise.main}. Rename its main file.")
        elif self.kind.key_program:
            yield from self._output()
        elif not (verdict := self._run(exercise.solution)).passed:
            yield from self._failures(verdict, "The solution does not pass")

    def _failed_cells(self) -> Problems:
        if cells.split(self.exercise.solution.get(self.exercise.main, b"")):
            verdict = self._run(self.exercise.solution)
            for seen, check in zip(
                verdict.failed_cells, describe(self.course, self.exercise, verdict).cells, strict=True
            ):
                line = seen.cell.line if seen.cell else 1
                problem = self.source.code_problem(
                    "solution", self.exercise.main, line, "This cell of the solution fails.", True
                )
                yield problem.with_detail(check.message)

    def strength(self) -> Outcome:
        return mutation.measure(self.grader.marking.engine, self.source, self.exercise)

    def repeatable(self) -> Problems:
        """Run the solution with tighter limits and other random numbers, which must not change its grade."""
        if "solution" not in self.kind.keys or not self.exercise.solution:
            return
        limits = self.exercise.limits
        tighter = replace(
            limits,
            seconds=limits.seconds / 2,
            megabytes=limits.megabytes * 3 // 4,
            output_megabytes=limits.output_megabytes / 2,
        )
        verdict = self.grader.marking.engine.run(
            replace(self.exercise, limits=tighter), self.exercise.solution, seed=1
        )
        if verdict.passed:
            return
        short = next((seen for seen in verdict.observations if seen.status in ("timeout", "limit")), None)
        if short is None:
            yield from self._failures(verdict, "Run again, with other luck, the solution fails")
            return
        key = {"memory": "megabytes", "too_much_output": "output_megabytes"}.get(short.cause, "seconds")
        message = (
            f"The solution leaves students no room in {quoted(short.name)}: it needs more than "
            f"{getattr(tighter, key)} of the {getattr(limits, key)} {key}. Raise `{key}` under `limits`."
        )
        yield self.source.problem(("limits", key), message)

    def _starter(self) -> Problems:
        exercise = self.exercise
        if not exercise.is_checked:
            return
        files = {exercise.main: exercise.starter.get(exercise.main, b"")}
        verdict = self._run(files)
        if verdict.passed:
            message = "The starter already passes. Take the answer out of it, or add a check that it fails."
            yield self.source.problem(("starter",), message, line=1)
        elif verdict.broken:
            yield from self._failures(verdict, "The checks cannot grade the starter", "starter")
        elif verdict.finding and verdict.finding.kind == "forbidden":
            yield from self._failures(verdict, "The starter uses what `forbid` names", "starter")

    def _mistake(self, mistake: Mistake) -> tuple[str, str] | None:
        """The key of the mistake that is at fault, and what is wrong with it."""
        try:
            files = mistaken.apply(self.exercise, mistake)
        except GradeError:
            return "replace", f"The solution does not contain {quoted(mistake.replace)}. Copy it exactly."
        edited = (name for name in files if files[name] != self.exercise.solution[name])
        if any(
            syntax.faults(files[name].decode()) > syntax.faults(self.exercise.solution[name].decode())
            for name in edited
        ):
            return "with", "With this mistake the solution is not valid Python. Check its indentation."
        verdict = self._run(files)
        if verdict.passed:
            return "", "The solution still passes with this mistake in it. Add a check that notices."
        found = verdict.finding
        if not found or found.kind != "mistake":
            forbidden = found and found.kind == "forbidden"
            why = "it uses what `forbid` names" if forbidden else "it acts like any broken program"
            return "", f"This mistake does not get its message, because {why}. Change it, or add a check."
        said = str(found.facts["say"])
        # The diagnosis knows this very text, but of a student's own code it may know only the behaviour.
        behaviour = tuple((seen.status, seen.behaviour) for seen in verdict.observations)
        if said == mistake.say and (said := self._says.setdefault(behaviour, said)) == mistake.say:
            return None
        return "", (
            f"This mistake gets another's message, {quoted(said)}, because the checks see no difference. "
            "Add a check that tells them apart, or make them one mistake."
        )

    def _wrong_answers(self) -> Problems:
        """Each known wrong answer can be typed, is wrong, and gets its own message."""
        for n, mistake in enumerate(self.exercise.mistakes if self.kind.mistakes_are_answers else ()):
            place, written = ("mistakes", n, "answer"), quoted(mistake.answer or "")
            try:
                answer = self.kind.wrong_answer(mistake)
            except Unreadable as error:
                yield self.source.problem(place, f"No student can give this answer. {error}")
                continue
            if self._passes(answer):
                yield self.source.problem(
                    place, f"{written} is marked as right, so it is no mistake. Change it."
                )
            elif (known := self.kind.mistake(answer)) and known.say != mistake.say:
                message = (
                    f"{written} gets another mistake's message, {quoted(known.say)}. Change one of them."
                )
                yield self.source.problem(place, message)

    def _output(self, seeds: int = _SEEDS) -> Problems:
        exercise, part = self.exercise, self.kind.key_program or ""
        files = exercise.solution if part == "solution" else {}
        runs = [self.grader.marking.engine.program(exercise, files, seed=seed) for seed in range(seeds)]
        line, message = 1, ""
        if stopped := next((seen for seen in runs if seen.status != "passed"), None):
            raised = stopped.raised
            line = raised.frames[-1].line if raised and raised.frames else 1
            cause = f"{raised.type}: {raised.message}" if raised else stopped.status
            message = f"The {part} must run to its end, since its output is the key. It stops with {cause}."
            if raised and needs_window(raised):
                message = f"The {part} cannot run. {failures.NO_WINDOW}"
        elif not runs[0].printed.strip():
            message = f"The {part} prints nothing, and its output is the key. Make it print."
        elif len({seen.printed for seen in runs}) > 1 or re.search(r" at 0x[0-9a-fA-F]+>", runs[0].printed):
            message = (
                f"The {part} does not print the same each time. "
                "Leave out random numbers, the time, the order of a set and the addresses of objects."
            )
        if message:
            yield self.source.problem((part,), message, line)

    def _run(self, files: Files) -> Verdict:
        """Grade whole files, as the teacher's programs are, even where a student would type an answer."""
        return self.grader.verdict(replace(self.exercise, kind="code"), files)

    def _passes(self, answer: Answer) -> bool:
        return self.grader.verdict(self.exercise, {}, answer).passed

    def _placed(self, faults: Iterable[Fault]) -> Problems:
        return (self.source.problem(*fault) for fault in faults)

    def _failures(self, verdict: Verdict, lead: str, part: str = "solution") -> Problems:
        return failures.explain(self.course, self.source, self.exercise, verdict, lead, part)
