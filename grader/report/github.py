"""Results for GitHub Actions: annotations in the log, and the job summary."""

import html
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path

from grader.report.result import Result
from grader.report.text import safe, score

MOST_ANNOTATIONS = 10  # the runner shows no more errors for a step
LARGEST_SUMMARY = 1024 * 1024  # it drops a larger summary whole
_LONGEST_MESSAGE = 2000


def annotations(
    results: Iterable[Result], paths: Mapping[tuple[str, str], Path], workspace: Path
) -> Iterator[str]:
    """One command for each result that did not pass, on the diagnosed line if there is one."""
    for result in islice((result for result in results if not result.done), MOST_ANNOTATIONS):
        who = f"{result.student}: " if result.student else ""
        properties = {"title": f"{who}{result.exercise} {_score(result)}"}
        if path := paths.get((result.student, result.exercise)):
            found = result.diagnosis
            if found and found.file and found.file != f"{result.exercise}.py":
                path = path.parent / found.file
            path = path.resolve()
            if path.is_relative_to(workspace.resolve()):
                properties["file"] = path.relative_to(workspace.resolve()).as_posix()
                if found and found.line and path.suffix != ".ipynb":
                    properties["line"] = str(found.line)
        listed = ",".join(f"{key}={_property(value)}" for key, value in properties.items())
        yield f"::{'warning' if result.unchecked else 'error'} {listed}::{_data(_first_trouble(result))}"


def summary(results: Iterable[Result], room: int) -> bytes:
    """At most `room` bytes of HTML, in which Markdown is not read, so that students' text stays text."""
    verdicts = [result.passed for result in results]
    checked = [result.passed for result in results if not result.by_hand]
    title = f"{sum(checked)} of {len(checked)} passed" if checked else "Marked by hand"
    head = (
        f"### {title}\n\n<table>\n"
        "<tr><th>Student</th><th>Exercise</th><th>Score</th><th>Look at this first</th></tr>\n"
    )
    rows = [head.encode()]
    room -= len(rows[0]) + 200
    for result in results:
        fine = "Graded after hand-in" if result.recorded else "Passed" if result.passed else ""
        trouble = fine or f"<pre>{_text(_first_trouble(result))}</pre>"
        cells = (_text(result.student), _text(result.exercise), _score(result), trouble)
        row = f"<tr>{''.join(f'<td>{cell}</td>' for cell in cells)}</tr>\n".encode()
        room -= len(row)
        if room < 0:
            break
        rows.append(row)
    left_out = len(verdicts) - len(rows) + 1
    rows.append(b"</table>\n\n" + (b"%d more did not fit here.\n" % left_out if left_out else b""))
    return b"".join(rows)


def _score(result: Result) -> str:
    if result.by_hand and not result.max_score:
        return "marked by hand"
    return "not checked" if result.unchecked else score(result.score, result.max_score)


def _first_trouble(result: Result) -> str:
    if result.unchecked:
        return "Nothing here can tell whether this is right. It is graded after hand-in."
    parts = [result.diagnosis.message] if result.diagnosis else []
    if check := result.first_problem:
        parts.append(f"{check.name}: {check.status}")
        if check.message not in parts:
            parts.append(check.message)
    return "\n".join(parts).strip()[:_LONGEST_MESSAGE] or "Not passed."


def _text(text: str) -> str:
    # A blank line would end the HTML block, and what follows it would be Markdown.
    return html.escape(safe(text)).replace("\n", "&#10;")


def _data(text: str) -> str:
    return safe(text).replace("%", "%25").replace("\n", "%0A")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
