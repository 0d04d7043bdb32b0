"""Type what belongs in each blank. The completed code is run, so any right answer passes."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from grader.course.model import Exercise, Files
from grader.course.problems import quoted
from grader.grading.questions.question import Answer, Question, Unreadable, code
from grader.grading.verdict import Verdict

if TYPE_CHECKING:
    from grader.grading.judge import Judge

_BLANK = re.compile("_{4,}")
_WORD = re.compile(r"\w+|\S")
# The start of a line that cannot be right twice over, as `print(` or `x =` could.
_STATEMENT = re.compile(r"^(return|if|elif|while|def|import|raise)\b|^for .* in$|^[\w.]+ *[-+*/%]+=$")


def present(exercise: Exercise) -> Question:
    text = code(exercise)
    return Question(code=text, pieces=tuple(_BLANK.split(text)))


def read(exercise: Exercise, typed: Sequence[str]) -> Answer:
    blanks = len(present(exercise).pieces) - 1
    answer = tuple(text.strip() for text in typed)
    if len(answer) != blanks or not all(answer):
        count = "one blank" if blanks == 1 else f"{blanks} blanks"
        raise Unreadable(f"The code has {count}. Give one answer for each, in order.")
    if any(re.search("[\r\n]", text) for text in answer):
        raise Unreadable("What goes into a blank must fit on one line.")
    for before, text in zip(present(exercise).pieces, answer, strict=False):
        start = before.rpartition("\n")[2].strip()
        words = _WORD.findall(start)
        if _STATEMENT.search(start) and _WORD.findall(text)[: len(words)] == words:
            raise Unreadable(f"Type only what replaces ____. The line already starts with {quoted(start)}.")
    return answer


def program(exercise: Exercise, answer: Answer) -> Files:
    pieces = present(exercise).pieces
    completed = "".join(piece + text for piece, text in zip(pieces, (*answer, "\n"), strict=True))
    return {exercise.main: completed.encode()}


def from_code(exercise: Exercise, text: str) -> Sequence[str]:
    gapped = [line.rstrip() for line in code(exercise).split("\n")]
    own = (line for line in map(str.rstrip, text.split("\n")) if line not in gapped and len(line) < 200)
    typed: list[str] = []
    for line in filter(_BLANK.search, gapped):
        pattern = re.compile("(.+?)".join(map(re.escape, _BLANK.split(line))))
        found = next(filter(None, map(pattern.fullmatch, own)), None)
        if not found:
            raise Unreadable(f"The file does not fill in the line {quoted(line.strip())}.")
        typed += found.groups()
    return typed


def mark(exercise: Exercise, answer: Answer, judge: "Judge") -> Verdict:
    return judge.run(exercise, program(exercise, answer))
