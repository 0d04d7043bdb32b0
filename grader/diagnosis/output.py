"""Near misses in what a program prints."""

import ast
import re
from collections import Counter
from typing import Any

from grader.analysis.changes.source import is_call
from grader.diagnosis import texts
from grader.diagnosis.attempt import Attempt
from grader.grading.compare import normal_output
from grader.grading.verdict import Finding


def explain(attempt: Attempt) -> Finding | None:
    seen = attempt.seen
    wanted, got = (normal_output(text).splitlines() for text in (seen.expected_output or "", seen.printed))
    if not got:
        return _silent(attempt)
    at = texts.first_difference(wanted, got)
    theirs, ours = ("".join(lines[at : at + 1]) for lines in (wanted, got))

    def off(problem: str, *, locate: bool = True, **facts: Any) -> Finding:
        line = _printing(attempt, ours) if locate else None
        return attempt.finding("output", problem, line, row=at + 1, text=ours[:80], **facts)

    if [line for line in wanted if line] == [line for line in got if line]:
        return off("blank_line", locate=False, extra=not ours)
    if "".join("".join(wanted).split()) == "".join("".join(got).split()) and len(wanted) != len(got):
        return off("line_breaks", extra=len(got) > len(wanted))
    if len(got) > len(wanted) and _within(wanted, got):
        if ours == "None":
            return off("none")
        return off("twice" if wanted and got == wanted * 2 else "extra_line")
    if len(got) < len(wanted) and _within(got, wanted):
        return off("stops_early" if at == len(got) else "missing_line", locate=False)
    if Counter(wanted) == Counter(got):
        return off("order", locate=False)
    if found := texts.compare(theirs, ours):
        return off("text", how=found[0], **found[1])
    if re.search(r"\{[A-Za-z_][^{}]{0,60}\}", ours) and "{" not in theirs:
        return off("braces")
    if re.search(r"\bNone\b", ours) and "None" not in theirs:
        return off("none")
    if re.search(r"<(?:built-in |bound )?(?:function|method)", ours):
        return off("function")
    if theirs and ours.endswith(" " + theirs) and len(wanted) == len(got):
        return off("extra_words", words=ours.removesuffix(theirs).strip()[:60])
    return None


def near_miss(attempt: Attempt) -> Finding | None:
    """Of a text that the screen lacks."""
    wanted, near = attempt.seen.expected_output or "", attempt.seen.actual
    if near is None or "\n" in wanted + near.text or not (found := texts.compare(wanted, near.text)):
        return None
    return attempt.finding("output", "near", text=near.text[:80], how=found[0], **found[1])


def numbers_differ(attempt: Attempt) -> Finding | None:
    seen = attempt.seen
    wanted, got = (normal_output(text).splitlines() for text in (seen.expected_output or "", seen.printed))
    for row, (theirs, ours) in enumerate(zip(wanted, got, strict=False), 1):
        if theirs != ours:
            worded = re.search(r"[^\W\d]", theirs) and texts.same_but_for_numbers(theirs, ours)
            return attempt.finding("symptom", "numbers", row=row) if worded else None
    return None


def _within(few: list[str], many: list[str]) -> bool:
    rest = iter(many)
    return all(line in rest for line in few)


def _prints(attempt: Attempt) -> list[ast.Call]:
    return [node for node in attempt.program().every(ast.Call) if is_call(node, "print")]


def _silent(attempt: Attempt) -> Finding | None:
    program, seen, prints = attempt.program(), attempt.seen, _prints(attempt)
    if seen.call and seen.actual and seen.actual.text != "None" and not prints:
        return attempt.finding("output", "returned")
    if not prints:
        return (
            attempt.finding("output", "no_print") if program.tree.body and len(attempt.files) == 1 else None
        )
    homes = {program.function(call) for call in prints}
    named = {node.id for node in program.every(ast.Name) if program.called(node)}
    if seen.call is None and all(home and home.name not in named for home in homes):
        home = program.function(prints[0])
        assert home
        return attempt.finding("output", "never_called", home.lineno, callee=home.name)
    return None


def _printing(attempt: Attempt, text: str) -> int | None:
    """The `print` that wrote a line, judged by the fixed words in it."""
    prints, fits = _prints(attempt), dict[int, int]()
    for call in prints:
        formats = (node.format_spec for node in ast.walk(call) if isinstance(node, ast.FormattedValue))
        unshown = {inner for spec in formats if spec for inner in ast.walk(spec)}
        shown = (node for argument in call.args for node in ast.walk(argument) if node not in unshown)
        strings = [node.value for node in shown if isinstance(node, ast.Constant)]
        words = [word for string in strings if isinstance(string, str) for word in string.split()]
        if words and all(word in text for word in words):
            fits[call.lineno] = sum(map(len, words))
    if fits:
        best = [line for line, score in fits.items() if score == max(fits.values())]
        return best[0] if len(best) == 1 else None
    return prints[0].lineno if len(prints) == 1 else None
