"""grade verify: prove that the exercises are sound."""

import sys
from pathlib import Path

import click

from grader.authoring.outcome import Outcome
from grader.authoring.verify import verify
from grader.cli.common import course_option, say
from grader.course.problems import Problem
from grader.invocation import open_course
from grader.report.text import plural, safe


@click.command("verify")
@click.argument("ids", nargs=-1, metavar="[ID...]")
@click.option("--strict", is_flag=True, help="Fail on warnings too, such as a surviving mutant.")
@click.option("--jobs", type=click.IntRange(min=1), metavar="N", help="How many to verify at once.")
@course_option
def command(ids: tuple[str, ...], strict: bool, jobs: int | None, named: Path | None) -> None:
    """Prove that the exercises are sound, or only those named.

    Each solution must pass, each starter must fail, and each known mistake must get its message. Then
    the solution is changed in many small ways, and the changes that no check notices are shown.
    """
    course = open_course(named)
    outcomes = verify(course, ids, jobs)
    say(f"Verifying {safe(course.title)} in {safe(str(course.root))}")
    told: set[Problem] = set()  # a faulty exercise is a fault of each quiz that names it, too
    mutants = caught = 0
    for outcome in outcomes:
        say(_heading(outcome))
        for problem in outcome.problems:
            if problem not in told:
                told.add(problem)
                say(_listed(problem))
        mutants, caught = mutants + outcome.mutants, caught + outcome.caught

    warnings = sum(problem.warning for problem in told)
    errors = len(told) - warnings
    failed = bool(errors or (strict and warnings))
    score = f" The checks catch {caught} of {plural(mutants, 'mutant')}." if mutants else ""
    verdict = "Not sound" if errors else "Not passed under --strict" if failed else "Sound"
    say(f"\n{verdict}: {plural(errors, 'error')}, {plural(warnings, 'warning')}.{score}")
    sys.exit(1 if failed else 0)


def _heading(outcome: Outcome) -> str:
    word, colour = ("warn", "yellow") if outcome.problems else ("ok", "green")
    if not all(problem.warning for problem in outcome.problems):
        word, colour = "FAIL", "red"
    notes = [
        outcome.versions > 1 and f"{outcome.versions} versions",
        outcome.mutants and f"{outcome.caught} of {plural(outcome.mutants, 'mutant')} caught",
        outcome.equivalent and f"{outcome.equivalent} marked as equivalent",
    ]
    said = ", ".join(note for note in notes if isinstance(note, str))
    return f"{click.style(word.ljust(4), fg=colour)}  {safe(outcome.name)}" + (f" ({said})" if said else "")


def _listed(problem: Problem) -> str:
    first = f"{problem.file}:{problem.line}: {'warning' if problem.warning else 'error'}: {problem.message}"
    return safe("\n".join([f"      {first}", *(f"        {line}" for line in problem.detail)]))
