"""Put shuffled lines in order, leaving out any spare ones. The result is run, so any working order passes."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Literal

from msgspec.structs import replace

from grader.course import randomness
from grader.course.files import lines_of
from grader.course.kind import CHECKED, Answer, Fault, Kind, Option, Question, Runnable, Unreadable
from grader.course.model import Case, Files, main_file
from grader.course.picking import pick
from grader.course.problems import quoted
from grader.course.spec import CommonSpec


class OrderLines(Kind):
    keys = (*CHECKED, "mistakes", "spare")
    runs_work = True

    @staticmethod
    def files(id: str, task: CommonSpec, starter: Files, solution: Files) -> tuple[Files, Files]:
        """The teacher may write either of the two. The lines are shuffled the same way for everyone."""
        if task.released:
            return starter, solution
        main = main_file(id)
        written = lines_of(starter.get(main) or solution.get(main, b""))
        needed = lines_of(solution.get(main, b"")) or written
        lines = written + lines_of("\n".join(filter(None, task.spare)).encode())
        for attempt in range(20):
            mixed = [lines[n] for n in randomness.shuffled(lines, id, attempt)]
            if [line for line in mixed if line in needed] != needed:
                break
        return {**starter, main: "".join(line + "\n" for line in mixed).encode()}, solution or starter

    def faults(self, task: CommonSpec) -> Iterable[Fault]:
        if len(self.present().options) < 2:
            message = f"There are no lines to order. Write solutions/{self.exercise.main}, or add `solution`."
            yield Fault(("solution",), message)

    def present(self) -> Question:
        lines = enumerate(lines_of(self.code.encode()), 1)
        return Question(options=tuple(Option(str(n), line) for n, line in lines), several=True)

    def _parse(self, typed: Sequence[str]) -> Answer:
        options = self.present().options
        if len(typed) == 1 and len(options) < 10 and re.fullmatch("[1-9]+", typed[0].strip()):
            typed = list(typed[0].strip())
        answer = pick(options, typed, "lines")
        if len(set(answer)) < len(answer):
            raise Unreadable("Use each line once at most.")
        return answer

    def _from_text(self, text: str) -> Sequence[str]:
        return [f"?) {line}" for line in text.split("\n") if line.strip()]

    @property
    def key_program(self) -> Literal["solution"] | None:
        """With no cases or checks, the lines must print what the solution prints."""
        return None if self.exercise.cases or self.exercise.checks else "solution"

    def program(self, answer: Answer) -> Files:
        lines = {option.label: option.text for option in self.present().options}
        return {self.exercise.main: "".join(lines[label] + "\n" for label in answer).encode()}

    def mark(self, answer: Answer, printed: str) -> Runnable:
        if not self.key_program:
            return Runnable(self.exercise, self.program(answer))
        case = Case(name=self.exercise.title, prints=printed)
        return Runnable(replace(self.exercise, cases=(case,)), self.program(answer), secret=True)

    def has_key_of(self, earlier: Kind) -> bool:
        """Where the solution's output is the key, so is the order of its lines."""
        counterparts = self._counterparts(earlier)
        then = [counterparts[line] for line in earlier._needed() if line in counterparts]
        now = [line for line in self._needed() if line in counterparts.values()]
        return super().has_key_of(earlier) and (then == now or not self.key_program)

    def _needed(self) -> Iterable[str]:
        return lines_of(self.exercise.solution.get(self.exercise.main, b""))

    def prove(self, passes: Callable[[Answer], bool]) -> Iterable[Fault]:
        options = self.present().options
        for line in Counter(self._needed()) - Counter(option.text for option in options):
            message = f"The solution needs the line {quoted(line)}, which the starter does not offer. Add it."
            yield Fault(("starter",), message, line=1)
        if self.key_program and passes(tuple(option.label for option in options)):
            yield Fault((), "The lines already work as they are shuffled. Add a case that fails.")

    def mutants(self, code: str) -> Iterable[tuple[int, str]]:
        lines = code.split("\n")
        needed = (n for n, line in enumerate(lines) if line.strip() and not line.lstrip().startswith("#"))
        return ((n + 1, "\n".join(lines[:n] + lines[n + 1 :])) for n in needed)
