"""`grade completion SHELL`, and the ids that the Tab key offers."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from grader.errors import GradeError

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem


@click.command()
@click.argument("shell", metavar="SHELL", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def command(context: click.Context, /, shell: str) -> None:
    """Print the script that lets the Tab key complete ids. Add its line to your shell's start-up file:

    \b
      bash  eval "$(grade completion bash)"
      zsh   eval "$(grade completion zsh)"
      fish  grade completion fish | source
    """
    from click.shell_completion import shell_complete

    shell_complete(context.find_root().command, {}, "grade", "_GRADE_COMPLETE", f"{shell}_source")


def ids(context: click.Context, parameter: click.Parameter | None, incomplete: str) -> list["CompletionItem"]:
    from click.shell_completion import CompletionItem

    from grader.course.course import Course
    from grader.course.locate import find_course

    named = context.params.get("named") or os.environ.get("GRADE_COURSE")
    try:
        entries = Course(find_course(Path(named) if named else None).root).order()
    except (GradeError, OSError):
        return []  # a message would land in the middle of the line being typed
    return [CompletionItem(e.id) for e in entries if e.kind != "lesson" and e.id.startswith(incomplete)]
