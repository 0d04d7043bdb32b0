"""What `grade ID` and `grade batch` do for a pipeline: JUnit, GitHub Actions and a lowest score."""

import math
import os
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import click

from grader.errors import GradeError
from grader.invocation import on_github

if TYPE_CHECKING:
    from grader.report.result import Result

Command = TypeVar("Command", bound=Callable[..., Any])


class MinScore(NamedTuple):
    amount: float
    percent: bool

    def met(self, score: float, max_score: float, passed: bool) -> bool:
        if self.percent and not max_score:  # work that carries no points is all or nothing
            score, max_score = float(passed or score > 0), 1
        needed = self.amount * max_score / 100 if self.percent else self.amount
        return score >= needed or math.isclose(score, needed)

    def __str__(self) -> str:
        return f"{self.amount:g}%" if self.percent else f"{self.amount:g} points"


def _min_score(context: click.Context, option: click.Parameter, text: str | None) -> MinScore | None:
    if text is None:
        return None
    found = re.fullmatch(r"(\d+\.?\d*|\.\d+) ?(%?)", text.strip())
    if not found:
        raise click.BadParameter(f"{text!r} is neither points, such as 1.5, nor a share, such as 80%.")
    return MinScore(float(found[1]), bool(found[2]))


def options(command: Command) -> Command:
    """Add the parameters `junit: Path | None`, `min_score: MinScore | None` and `reveal: bool`."""
    for option in (
        click.option("--reveal", is_flag=True, help="Show what hidden checks called and expected."),
        click.option(
            "--min-score",
            metavar="POINTS|N%",
            callback=_min_score,
            help="Exit with 1 below this score, and with 0 from it up.",
        ),
        click.option(
            "--junit",
            type=click.Path(dir_okay=False, path_type=Path),
            help="Write the results to this file as JUnit XML.",
        ),
    ):
        command = option(command)
    return command


def exit_code(result: "Result", min_score: MinScore | None) -> int:
    if result.broken:
        return GradeError.exit_code
    met = (
        min_score.met(result.score, result.max_score, result.done)
        if min_score and not result.by_hand
        else result.done
    )
    return 0 if met else 1


def publish(
    results: Iterable["Result"],
    *,
    junit: Path | None,
    paths: Mapping[tuple[str, str], Path] | None = None,
    stderr: bool = False,
) -> None:
    """Write the JUnit file if one was asked for, and on GitHub the annotations and the job summary.

    `paths` has the graded file by student and exercise. `stderr` keeps standard output free for JSON.
    `results` is gone through more than once, so it must not be an iterator.
    """
    try:
        if junit:
            from grader.report import junit as xml

            junit.parent.mkdir(parents=True, exist_ok=True)
            with junit.open("w", encoding="utf-8") as file:
                file.writelines(xml.document(results))
        if on_github():
            from grader.report import github

            workspace = Path(os.environ.get("GITHUB_WORKSPACE", "."))
            for line in github.annotations(results, paths or {}, workspace):
                click.echo(line, err=stderr)
            if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
                with open(summary, "ab") as step:
                    step.write(github.summary(results, github.LARGEST_SUMMARY - step.tell()))
    except OSError as error:
        raise GradeError(f"{error.filename} cannot be written: {error.strerror}.") from error
