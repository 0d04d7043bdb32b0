"""grade new: start an exercise or a quiz."""

import shlex
from pathlib import Path

import click

from grader.authoring import new
from grader.cli.common import course_option, say
from grader.course.model import KINDS, MASTER
from grader.course.problems import shown
from grader.report.text import safe

_KINDS = (*KINDS, "quiz")
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command("new", epilog=f"KIND is one of: {', '.join(_KINDS)}.")
@click.argument("kind", type=click.Choice(_KINDS), metavar="KIND")
@click.argument("id")
@click.option("--solution", type=_FILE, help="A solution that you already have, or a master notebook.")
@click.option("--checks", "--tests", type=_FILE, help="A pytest or unittest file that you already have.")
@course_option
def command(kind: str, id: str, solution: Path | None, checks: Path | None, named: Path | None) -> None:
    """Write a small working exercise or quiz to edit. Where there is no course yet, start one."""
    root = new.home(named)
    written, notes = new.create(root, kind, id, solution, checks)
    if written[0].name == "course.yaml":
        say(f"Started a course in {safe(str(root))}")
    for path in written:
        say(f"  {safe(shown(path))}")
    for note in notes:
        say(safe(note))
    where = f" --course {shlex.quote(str(named))}" if named else ""
    if master := next((path for path in written if path.name == MASTER), None):
        todo = f"From now on, edit {shown(master)}"
    elif solution and not checks:
        todo = "Nothing checks it yet: add `cases` to exercise.yaml"
    elif checks:
        todo = "Write the task into exercise.yaml, and check that the starter gives nothing away"
    else:
        todo = "Make it your own"
    say(safe(f"{todo}. Then prove it with `grade verify {id}{where}`."))
