"""Results as Gradescope's `results.json`."""

from collections.abc import Iterator, Sequence
from typing import Any

from grader.report.result import Check, Result

# Gradescope takes output for HTML unless it is told otherwise.
_AS_TEXT = {"output_format": "text", "test_output_format": "text", "test_name_format": "text"}


def document(results: Sequence[Result], notes: Sequence[str]) -> dict[str, Any]:
    return {
        "score": round(sum(result.score for result in results), 9),
        "output": "\n".join(notes),
        **_AS_TEXT,
        "visibility": "visible",
        "stdout_visibility": "hidden",
        "tests": [test for result in results for test in _tests(result)],
    }


def _tests(result: Result) -> Iterator[dict[str, Any]]:
    """The exercise with its points, and then each check with its verdict."""
    if result.by_hand:  # an entry with neither a score nor a status is only shown
        yield {"name": result.title, "output": result.checks[0].message}
        return
    advice = [result.diagnosis.message] if result.diagnosis else []
    advice += [f"Hint: {hint}" for hint in result.hints]
    yield _test(result.title, result.passed, advice) | {"score": result.score, "max_score": result.max_score}
    for check in result.checks:
        if check.cause != "teacher":
            yield _test(f"{result.title}: {check.name}", check.status == "passed", _details(check))


def _test(name: str, passed: bool, paragraphs: list[str]) -> dict[str, Any]:
    return {
        "name": name,
        "name_format": "text",
        "status": "passed" if passed else "failed",
        "output": "\n\n".join(filter(None, paragraphs)),
        "output_format": "text",
    }


def _details(check: Check) -> list[str]:
    diff = []
    for row in check.diff:
        diff.append(
            f"{row.side if row.side in ('expected', 'got') else '':9}{row.before}{row.marked}{row.after}"
        )
        if row.marked:
            diff.append(" " * (9 + len(row.before)) + "^" * len(row.marked))
    conversation = "".join(turn.shown + (turn.typed or "") for turn in check.conversation).rstrip()
    return [
        check.message,
        *(f"The file {name}, as it was given:\n{text}" for name, text in check.files),
        check.command and f"The check ran:\n{check.command}",
        conversation and f"The conversation:\n{conversation}",
        check.stdin and f"The check typed:\n{check.stdin}",
        "\n".join(diff),
        check.printed and f"Your code printed:\n{check.printed}",
        check.reason,
    ]
