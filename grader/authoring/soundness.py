"""Proving one version of an exercise by running it: its solution, its starter and its known mistakes."""

import re
from collections import Counter
from collections.abc import Iterator

from msgspec.structs import replace

from grader.analysis import syntax
from grader.authoring import failures
from grader.authoring.outcome import Remark
from grader.course.course import Course
from grader.course.model import BLANK, Exercise, Mistake
from grader.course.problems import quoted
from grader.course.rules import CHECKED
from grader.course.source import Source, lines_of
from grader.diagnosis import mistakes
from grader.errors import GradeError
from grader.grading.judge import Judge
from grader.grading.questions import fill_in, find_bug, kinds
from grader.grading.verdict import Verdict
from grader.submissions.submission import Submission

Remarks = Iterator[Remark]

_SEEDS = 8  # a program that tosses one coin prints the same this often in 1 try of 128
_CHANCE = re.compile(rb"random|sample|hash|set\(|keys\(\) *[-&|^]|\{[^{}:\n]*(,| for |\n)")


class Proof:
    def __init__(self, course: Course, judge: Judge, source: Source, exercise: Exercise) -> None:
        self.course = course
        self.judge = judge
        self.source = source
        self.exercise = exercise
        self._says: dict[object, str] = {}

    def quick(self) -> Remarks:
        """That it can be solved at all."""
        if self.exercise.kind == "predict_output":
            yield from self._output(seeds=1)
        elif self.exercise.kind in CHECKED and self.exercise.solution:
            yield from self._solution()

    def whole(self) -> Remarks:
        exercise = self.exercise
        if exercise.kind == "predict_output":
            yield from self._output(seeds=_SEEDS if _uses_chance(exercise) else 2)
        if exercise.kind not in CHECKED:
            return
        if not exercise.solution:
            message = f"Nothing proves that this can be solved. Write solutions/{exercise.main}."
            yield Remark(self.source.problem((), message), warning=not exercise.mistakes)
        elif unsolved := list(self._solution()):
            yield from unsolved
        else:
            for n, mistake in enumerate(exercise.mistakes):
                yield from self._mistake(n, mistake)
        yield from self._starter()
        own = {"fill_in": self._blanks, "find_bug": self._faulty_line, "order_lines": self._lines}
        if exercise.solution and exercise.kind in own:
            yield from own[exercise.kind]()

    def _solution(self) -> Remarks:
        exercise = self.exercise
        if exercise.main not in {**exercise.starter, **exercise.solution}:
            yield Remark(
                self.source.problem((), f"The solution has no {exercise.main}. Rename its main file.")
            )
        elif not (exercise.cases or exercise.checks):  # lines to order, whose key is the solution's output
            yield from self._output(seeds=_SEEDS if _uses_chance(exercise) else 2)
        elif not (verdict := self.judge.run(exercise, exercise.solution)).passed:
            yield from self._failures(verdict, "The solution does not pass")

    def again(self) -> Remarks:
        """A slower machine, a clumsier program and other random numbers must not change the grade."""
        if self.exercise.kind not in CHECKED or not self.exercise.solution:
            return
        limits = self.exercise.limits
        tighter = replace(
            limits,
            seconds=limits.seconds / 2,
            megabytes=limits.megabytes * 3 // 4,
            output_megabytes=limits.output_megabytes / 2,
        )
        seed = int(self.exercise.checks is None or _uses_chance(self.exercise))
        verdict = self.judge.engine.run(
            replace(self.exercise, limits=tighter), self.exercise.solution, seed=seed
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
        yield Remark(self.source.problem(("limits", key), message))

    def _starter(self) -> Remarks:
        exercise = self.exercise
        if not (exercise.cases or exercise.checks):
            return
        files = {exercise.main: exercise.starter.get(exercise.main, b"")}
        verdict = self.judge.run(exercise, files)
        if verdict.passed:
            message = "The starter already passes. Take the answer out of it, or add a check that it fails."
            yield Remark(self.source.code_problem("starter", exercise.main, 1, message))
        elif verdict.broken:
            yield from self._failures(verdict, "The checks cannot grade the starter", "starter")
        elif verdict.finding and verdict.finding.kind == "forbidden":
            yield from self._failures(verdict, "The starter uses what `forbid` names", "starter")

    def _mistake(self, n: int, mistake: Mistake) -> Remarks:
        def remark(key: str, message: str) -> Remark:
            return Remark(self.source.problem(("mistakes", n, key), message))

        try:
            files = mistakes.apply(self.exercise, mistake)
        except GradeError:
            yield remark(
                "replace", f"The solution does not contain {quoted(mistake.replace)}. Copy it exactly."
            )
            return
        if not all(syntax.compiles(files[name].decode()) for name in files if name.endswith(".py")):
            yield remark("with", "With this mistake the solution is not valid Python. Check its indentation.")
            return
        verdict = self.judge.run(self.exercise, files)
        found = verdict.finding
        said = found.facts.get("say") if found and found.kind == "mistake" else None
        # The diagnosis knows this very text, but of a student's own code it may know only the behaviour.
        behaviour = tuple((seen.status, seen.behaviour) for seen in verdict.observations)
        if said == mistake.say:
            said = self._says.setdefault(behaviour, said)
        if verdict.passed:
            yield remark("", "The solution still passes with this mistake in it. Add a check that notices.")
        elif said is None:
            why = (
                "it uses what `forbid` names"
                if found and found.kind == "forbidden"
                else "it acts like any broken program"
            )
            yield remark(
                "", f"This mistake does not get its message, because {why}. Change it, or add a check."
            )
        elif said != mistake.say:
            yield remark(
                "",
                f"This mistake gets another's message, {quoted(said)}, because the checks see no difference. "
                "Add a check that tells them apart, or make them one mistake.",
            )

    def _output(self, seeds: int) -> Remarks:
        exercise = self.exercise
        part, files = (
            ("starter", {}) if exercise.kind == "predict_output" else ("solution", exercise.solution)
        )
        runs = [self.judge.engine.program(exercise, files, seed=seed) for seed in range(seeds)]
        line, message = 1, ""
        if stopped := next((seen for seen in runs if seen.status != "passed"), None):
            raised = stopped.raised
            line = raised.frames[-1].line if raised and raised.frames else 1
            cause = f"{raised.type}: {raised.message}" if raised else stopped.status
            message = f"The {part} must run to its end, since its output is the key. It stops with {cause}."
        elif not runs[0].printed.strip():
            message = f"The {part} prints nothing, and its output is the key. Make it print."
        elif len({seen.printed for seen in runs}) > 1 or re.search(r" at 0x[0-9a-fA-F]+>", runs[0].printed):
            message = (
                f"The {part} does not print the same each time. "
                "Leave out random numbers, the time, the order of a set and the addresses of objects."
            )
        if message:
            yield Remark(self.source.code_problem(part, exercise.main, line, message))

    def _blanks(self) -> Remarks:
        exercise = self.exercise
        answer = blanks_filled(exercise, exercise.solution.get(exercise.main, b"").decode())
        if answer is None:
            message = "The solution must be the starter with its blanks filled in, and nothing else changed."
            yield Remark(self.source.code_problem("solution", exercise.main, 1, message))
            return
        pieces = fill_in.present(exercise).pieces
        for n in range(len(answer)) if len(answer) > 1 else ():
            without = Submission(answer=(*answer[:n], BLANK, *answer[n + 1 :]))
            if self.judge.grade(exercise, without).passed:
                line = "".join(pieces[: n + 1]).count("\n") + 1
                message = "No check reaches this blank, so anything passes in it. Add a check."
                yield Remark(self.source.code_problem("starter", exercise.main, line, message))

    def _faulty_line(self) -> Remarks:
        lines = find_bug.faulty_lines(self.exercise)
        if len(lines) != 1:
            where = f"lines {', '.join(map(str, lines))}" if lines else "none"
            message = (
                f"The starter and the solution must differ in exactly one line, but they differ in {where}."
            )
            yield Remark(self.source.code_problem("starter", self.exercise.main, [*lines, 1][0], message))

    def _lines(self) -> Remarks:
        exercise = self.exercise
        offered, needed = (lines_of(files[exercise.main]) for files in (exercise.starter, exercise.solution))
        for line in Counter(needed) - Counter(offered):
            message = f"The solution needs the line {quoted(line)}, which the starter does not offer. Add it."
            yield Remark(self.source.code_problem("starter", exercise.main, 1, message))
        as_shown = tuple(option.label for option in kinds.present(exercise).options)
        if (
            not (exercise.cases or exercise.checks)
            and self.judge.grade(exercise, Submission(answer=as_shown)).passed
        ):
            yield Remark(
                self.source.problem((), "The lines already work as they are shuffled. Add a case that fails.")
            )

    def _failures(self, verdict: Verdict, lead: str, part: str = "solution") -> Remarks:
        return failures.explain(self.course, self.source, self.exercise, verdict, lead, part)


def blanks_filled(exercise: Exercise, program: str) -> tuple[str, ...] | None:
    """What `program` has in each blank of the starter. None if it differs elsewhere too."""
    starter = exercise.starter[exercise.main]
    blanks, lines = lines_of(starter), lines_of(program.encode())
    if len(blanks) != len(lines):
        return None
    answer: list[str] = []
    for blank, line in zip(blanks, lines, strict=True):
        filled = re.fullmatch("(.+?)".join(map(re.escape, re.split(f"{BLANK}_*", blank))), line)
        if not filled:
            return None
        answer += filled.groups()
    return tuple(answer)


def _uses_chance(exercise: Exercise) -> bool:
    """Whether it may depend on random numbers or a set's order. Each other seed costs new processes."""
    files = [*exercise.starter.items(), *exercise.solution.items()]
    code = [content for name, content in files if name.endswith(".py")]
    code += [exercise.checks.read_bytes()] if exercise.checks else []
    return any(_CHANCE.search(content) for content in code)
