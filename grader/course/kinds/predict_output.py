"""Type what the starter prints. The key comes from running it, so it cannot go stale."""

import ast
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Literal

from grader.course.kind import Answer, Fault, Kind, Mark, Question
from grader.course.model import Mistake
from grader.course.spec import CommonSpec


class PredictOutput(Kind):
    keys = ("mistakes",)
    mistakes_are_answers = True
    may_be_empty = True

    def faults(self, task: CommonSpec) -> Iterable[Fault]:
        return self._codeless()

    def present(self) -> Question:
        return Question(code=self.code, multiline=not _prints_one_line(self.code))

    def _parse(self, typed: Sequence[str]) -> Answer:
        return ("\n".join(typed).replace("\r\n", "\n").strip("\n"),)

    @property
    def key_program(self) -> Literal["starter"]:
        return "starter"

    def mark(self, answer: Answer, printed: str) -> Mark:
        expected, typed = _plain(printed), _plain(answer[0])
        return Mark(typed == expected, _near_miss(expected, typed))

    def mistake(self, answer: Answer) -> Mistake | None:
        known = (each for each in self.exercise.mistakes if _plain(each.answer or "") == _plain(answer[0]))
        return next(known, None)

    def has_key_of(self, earlier: Kind) -> bool:
        return True  # each form of the code is its own key

    def meaning(self, answer: Answer) -> object:
        return super().meaning((_plain(answer[0]),))


def _plain(text: str) -> str:
    """Remove what students need not count: empty lines, runs of spaces, and spaces around punctuation."""
    lines = (" ".join(line.split()) for line in unicodedata.normalize("NFC", text).split("\n"))
    return "\n".join(re.sub(r" ?([,:()\[\]{}]) ?", r"\1", line) for line in lines if line)


def _near_miss(expected: str, typed: str) -> str:
    def values(text: str) -> str:
        return re.sub(r"\d+(?:\.\d+)?", lambda found: repr(float(found[0])), text)

    if expected.casefold() == typed.casefold():
        return "case"
    if values(expected) == values(typed):
        return "form"
    if re.sub("['\"]", "", expected) == re.sub("['\"]", "", typed):
        return "quotes"
    return "lines" if expected.count("\n") != typed.count("\n") else ""


def _prints_one_line(text: str) -> bool:
    """Whether the code plainly prints one line. Only then does the prompt take a single line."""
    try:
        tree = ast.parse(text)
    except (SyntaxError, ValueError):
        return False
    nodes = list(ast.walk(tree))
    prints = [node for node in nodes if isinstance(node, ast.Name) and node.id == "print"]
    calls = [s.value for s in tree.body if isinstance(s, ast.Expr) and isinstance(s.value, ast.Call)]
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    texts = [node.value for node in nodes if isinstance(node, ast.Constant) and node not in docstrings]
    return (
        len(prints) == 1
        and any(call.func is prints[0] for call in calls)
        and not any(isinstance(value, str) and "\n" in value for value in texts)
        and not re.search(r"^\s*(import|from) (?!math\b)|\b(open|chr)\(", text, re.MULTILINE)
    )
