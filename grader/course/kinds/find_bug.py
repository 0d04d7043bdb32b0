"""Pick the faulty line of the starter. The key is the line where the solution differs."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

from grader.course import randomness
from grader.course.decoding import text_of
from grader.course.kind import CHECKED, Answer, Fault, Kind, Mark, NoKey, Unreadable
from grader.course.model import Mistake
from grader.course.picking import only
from grader.course.problems import quoted
from grader.course.similarity import closest, statements
from grader.course.spec import CommonSpec


class FindBug(Kind):
    keys = (*CHECKED, "mistakes")
    mistakes_are_answers = True
    shows_cases = False  # they only prove the key, and show what the mended code gives

    def faults(self, task: CommonSpec) -> Iterable[Fault]:
        yield from self._unchecked()
        yield from self._codeless()
        if not task.released and (main := self.exercise.main) not in self.exercise.solution:
            message = f"The key is the mended code. Write solutions/{main}, or add `solution`."
            yield Fault(("solution",), message)

    def _parse(self, typed: Sequence[str]) -> Answer:
        last = len(self._lines)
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

    def spelt_out(self, typed: Sequence[str]) -> Answer:
        [number] = self.read(typed)
        return (f"Line {number}: {self._lines[int(number) - 1].strip()}",)

    @property
    def _lines(self) -> list[str]:
        return self.code.split("\n")

    def anchor(self, answer: Answer) -> str:
        """The line's position among lines with code. For any other line, a digest of the whole code."""
        numbers = list(statements(self.code))
        if int(answer[0]) in numbers:
            return f"{numbers.index(int(answer[0])) + 1}of{len(numbers)}"
        return randomness.digest(self.code)

    def recall(self, typed: Sequence[str], anchor: str = "") -> Answer:
        if not anchor or anchor == randomness.digest(self.code):
            return self.read(typed)
        numbers = list(statements(self.code))
        for place, number in enumerate(numbers, 1):
            if anchor == f"{place}of{len(numbers)}":
                return (str(number),)
        raise Unreadable("The line is no longer there.")

    def follow(self, earlier: Kind, stored: Answer) -> Answer:
        then, now = statements(earlier.code), statements(self.code)
        text = then.get(int(stored[0]))
        same = [number for number in now if now[number] == text]
        if len(same) == [*then.values()].count(text or "") == 1:
            return (str(same[0]),)
        return self.recall(stored, earlier.anchor(stored))

    def likeliest(self, earlier: Kind, answer: Answer) -> Answer:
        with suppress(Unreadable):
            return self.follow(earlier, answer)
        if not (text := statements(earlier.code).get(int(answer[0]))):
            return ("0",)  # a line without code is never the faulty one
        numbers = {line: str(number) for number, line in statements(self.code).items()}
        return (numbers.get(closest(text, list(numbers)), "0"),)

    def has_key_of(self, earlier: Kind) -> bool:
        return False  # the key is a line of the code, so it changes with it

    def wrong_answer(self, mistake: Mistake) -> Answer:
        """A line is named by its number or, to outlive an edit above it, by a piece of its code."""
        piece = (mistake.answer or "").strip()
        if piece.isdecimal():
            return self.read([piece])
        lines = statements(self.code).items()
        found = [n for n, line in lines if line.strip() == piece] or [n for n, line in lines if piece in line]
        if len(found) != 1:
            raise Unreadable(
                f"{quoted(piece)} must be part of one line of the code, and not of {len(found)}."
            )
        return (str(found[0]),)

    def mistake(self, answer: Answer) -> Mistake | None:
        for mistake in self.exercise.mistakes:
            with suppress(Unreadable):
                if self.wrong_answer(mistake) == answer:
                    return mistake
        return None

    def mark(self, answer: Answer, printed: str) -> Mark:
        for fault in self.lint():
            raise NoKey(fault.message)
        return Mark([int(answer[0])] == self._faulty_lines())

    def meaning(self, answer: Answer) -> object:
        line = "" if self.exercise.values else self._lines[int(answer[0]) - 1].strip()
        return line, self.anchor(answer) if int(answer[0]) in statements(self.code) else answer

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
    starter, solution = statements(before), statements(after)
    numbers, left, right = list(starter), list(starter.values()), list(solution.values())
    if len(left) == len(right):
        return [number for number, a, b in zip(numbers, left, right, strict=True) if a != b]
    from difflib import SequenceMatcher

    changes = SequenceMatcher(None, left, right, autojunk=False).get_opcodes()
    spans = [numbers[a:b] or numbers[max(a - 1, 0) :][:1] for tag, a, b, _, _ in changes if tag != "equal"]
    return [number for span in spans for number in span]
