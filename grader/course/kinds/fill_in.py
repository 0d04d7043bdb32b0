"""Type what belongs in each blank. The completed code is run, so any right answer passes."""

import re
from collections.abc import Callable, Iterable, Sequence

from grader.course.files import lines_of
from grader.course.kind import CHECKED, Answer, Fault, Kind, Question, Unreadable
from grader.course.model import Files
from grader.course.problems import quoted
from grader.course.spec import CommonSpec

_BLANK = re.compile("_{4,}")
_WORD = re.compile(r"\w+|\S")
# The start of a line that cannot be right twice over, as `print(` or `x =` could.
_STATEMENT = re.compile(r"^(return|if|elif|while|def|import|raise)\b|^for .* in$|^[\w.]+ *[-+*/%]+=$")


class FillIn(Kind):
    keys = (*CHECKED, "mistakes")
    runs_work = True

    def faults(self, task: CommonSpec) -> Iterable[Fault]:
        yield from self._unchecked()
        yield from self._codeless()
        if self.code and not _BLANK.search(self.code):
            yield Fault(("starter",), "The starter has no blank. Write ____ where the answer belongs.")

    def present(self) -> Question:
        return Question(code=self.code, pieces=tuple(_BLANK.split(self.code)))

    def _parse(self, typed: Sequence[str]) -> Answer:
        pieces = self.present().pieces
        blanks = len(pieces) - 1
        answer = tuple(text.strip() for text in typed)
        if len(answer) != blanks or not all(answer):
            count = "one blank" if blanks == 1 else f"{blanks} blanks"
            raise Unreadable(f"The code has {count}. Give one answer for each, in order.")
        if any(re.search("[\r\n]", text) for text in answer):
            raise Unreadable("What goes into a blank must fit on one line.")
        for before, text in zip(pieces, answer, strict=False):
            start = before.rpartition("\n")[2].strip()
            words = _WORD.findall(start)
            if _STATEMENT.search(start) and _WORD.findall(text)[: len(words)] == words:
                raise Unreadable(
                    f"Type only what replaces ____. The line already starts with {quoted(start)}."
                )
        return answer

    def _from_text(self, text: str) -> Sequence[str]:
        gapped = [line.rstrip() for line in self.code.split("\n")]
        own = (line for line in map(str.rstrip, text.split("\n")) if line not in gapped and len(line) < 200)
        typed: list[str] = []
        for line in filter(_BLANK.search, gapped):
            found = next(filter(None, map(_pattern(line).fullmatch, own)), None)
            if not found:
                raise Unreadable(f"The file does not fill in the line {quoted(line.strip())}.")
            typed += found.groups()
        return typed

    def program(self, answer: Answer) -> Files:
        pairs = zip(self.present().pieces, (*answer, "\n"), strict=True)
        return {self.exercise.main: "".join(piece + text for piece, text in pairs).encode()}

    def prove(self, passes: Callable[[Answer], bool]) -> Iterable[Fault]:
        answer = self._filling(self.exercise.solution.get(self.exercise.main, b""))
        if not answer:
            message = "The solution must be the starter with its blanks filled in, and nothing else changed."
            yield Fault(("solution",), message, line=1)
        for n in range(len(answer)) if len(answer) > 1 else ():
            if passes((*answer[:n], "____", *answer[n + 1 :])):
                line = "".join(self.present().pieces[: n + 1]).count("\n") + 1
                message = "No check reaches this blank, so anything passes in it. Add a check."
                yield Fault(("starter",), message, line)

    def can_write(self, code: str) -> bool:
        return bool(self._filling(code.encode()))

    def _filling(self, program: bytes) -> Answer:
        """What `program` has in each blank. Nothing, if it differs from the starter elsewhere too."""
        gapped, lines = lines_of(self.code.encode()), lines_of(program)
        found = [_pattern(blank).fullmatch(line) for blank, line in zip(gapped, lines, strict=False)]
        fits = len(gapped) == len(lines) and all(found)
        return tuple(text for filled in found if filled for text in filled.groups()) if fits else ()


def _pattern(line: str) -> re.Pattern[str]:
    return re.compile("(.+?)".join(map(re.escape, _BLANK.split(line))))
