"""Pick the faulty line of the starter. The key is the line where the solution differs."""

import re
from collections.abc import Iterable, Sequence

from grader.course.files import text_of
from grader.course.kind import CHECKED, Answer, Fault, Kind, Mark, NoKey, Unreadable, only
from grader.course.spec import CommonSpec


class FindBug(Kind):
    keys = CHECKED
    shows_cases = False  # they only prove the key, and show what the mended code gives

    def faults(self, task: CommonSpec) -> Iterable[Fault]:
        yield from self._unchecked()
        yield from self._codeless()
        if not task.released and (main := self.exercise.main) not in self.exercise.solution:
            message = f"The key is the mended code. Write solutions/{main}, or add `solution`."
            yield Fault(("solution",), message)

    def _parse(self, typed: Sequence[str]) -> Answer:
        last = self.code.count("\n") + 1
        found = re.fullmatch(r"(?:line|l|#)?\s*(\d{1,9})[.:)]?", only(typed, "the number of a line").lower())
        if not found or not 1 <= int(found[1]) <= last:
            raise Unreadable(f"Type the number of a line, from 1 to {last}.")
        return (str(int(found[1])),)

    def _from_text(self, text: str) -> Sequence[str]:
        lines = _changed(self.code, text)
        if len(lines) != 1:
            raise Unreadable(
                f"The file must change one line of the starter, the faulty one, and not {len(lines)}."
            )
        return [str(lines[0])]

    def mark(self, answer: Answer, printed: str) -> Mark:
        for fault in self.lint():
            raise NoKey(fault.message)
        return Mark([int(answer[0])] == self._faulty_lines())

    def meaning(self, answer: Answer) -> object:
        return answer

    def lint(self) -> Iterable[Fault]:
        if len(lines := self._faulty_lines()) != 1:
            where = f"lines {', '.join(map(str, lines))}" if lines else "none"
            message = (
                f"The starter and the solution must differ in exactly one line, but they differ in {where}."
            )
            yield Fault(("starter",), message, line=[*lines, 1][0])

    def _faulty_lines(self) -> list[int]:
        return _changed(self.code, text_of(self.exercise.solution.get(self.exercise.main, b"")))


def _changed(before: str, after: str) -> list[int]:
    """The lines that `after` changes, drops or adds to. Comments and spacing do not count."""
    starter, solution = _statements(before), _statements(after)
    numbers, left, right = list(starter), list(starter.values()), list(solution.values())
    if len(left) == len(right):
        return [number for number, a, b in zip(numbers, left, right, strict=True) if a != b]
    from difflib import SequenceMatcher

    changes = SequenceMatcher(None, left, right, autojunk=False).get_opcodes()
    spans = [numbers[a:b] or numbers[max(a - 1, 0) :][:1] for tag, a, b, _, _ in changes if tag != "equal"]
    return [number for span in spans for number in span]


def _statements(text: str) -> dict[int, str]:
    """Each line that holds code, by its number, without its comment."""
    uncommented = re.sub(r"""("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|#.*""", r"\1", text)
    return {number: line.rstrip() for number, line in enumerate(uncommented.split("\n"), 1) if line.strip()}
