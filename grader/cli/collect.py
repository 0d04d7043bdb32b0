"""`grade collect`: fetch the students' Git repositories, for `grade batch`."""

import shutil
from pathlib import Path

import click

from grader.batch.collect import collect
from grader.cli.common import say
from grader.errors import GradeError
from grader.invocation import warn
from grader.report.text import plural

_FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command("collect")
@click.argument("roster", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("handins", type=_FOLDER)
@click.option("--out", required=True, metavar="DIR", type=_FOLDER, help="The out folder of `grade batch`.")
def command(roster: Path, handins: Path, out: Path) -> None:
    """Fetch each student's Git repository into the folder HANDINS, for `grade batch` to grade.

    ROSTER is a CSV file with the columns student and repository. For private repositories on GitHub,
    and for the times of their pushes, set GRADE_GIT_TOKEN to a token that can read them.
    """
    if not shutil.which("git"):
        raise GradeError("This needs Git, which was not found. Install it.")
    if out.resolve().is_relative_to(handins.resolve()):
        raise click.UsageError("--out lies in the hand-ins' own folder. Name another one for the results.")
    found = collect(roster, handins, out)
    fetched = [each for each in found if not each.problem]
    say(f"Fetched the work of {len(fetched)} of {plural(len(found), 'student')}.")
    for each in found:
        if each.problem:
            warn(f"  {each.student}: {each.problem}")
    if untimed := sum(bool(each.pushes[0].after) for each in fetched):
        say(
            f"For {untimed} of them, GitHub gave no times. A push then lies between two runs of this command."
        )
