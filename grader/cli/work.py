"""`grade ID [PATH]`: start or grade an exercise, or take a quiz."""

import os
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

from grader.cli import ci
from grader.cli.common import course_option, say, student_option
from grader.errors import GradeError
from grader.grading.warm import Warm
from grader.invocation import locate_course, on_github, open_workspace, warn_if_unconfined

if TYPE_CHECKING:
    from grader.course.course import Course


@click.command()
@click.argument("path", required=False, type=click.Path(path_type=Path))
@click.option(
    "--answer",
    "typed",
    multiple=True,
    metavar="TEXT",
    help="Answer without the prompt. Repeat it for several blanks, choices, lines or questions.",
)
@click.option("--part", default="", metavar="NAME", help="Run the cases and checks of one part.")
@click.option("--watch", is_flag=True, help="Grade again at every save.")
@click.option("--restart", is_flag=True, help="Ask every question of a quiz again.")
@click.option("--json", "quiet", is_flag=True, help="Print the result as JSON, and nothing else.")
@ci.options
@student_option
@course_option
@click.pass_context
def command(
    context: click.Context,
    /,
    path: Path | None,
    typed: tuple[str, ...],
    part: str,
    watch: bool,
    restart: bool,
    quiet: bool,
    junit: Path | None,
    min_score: ci.MinScore | None,
    reveal: bool,
    student: str | None,
    named: Path | None,
) -> int:
    """Grade an exercise, or take a quiz.

    PATH is a file of any name or a folder, by default the current one. Where a folder has no file
    for the exercise yet, the starter is written there.
    """
    id = context.info_name or ""
    found = locate_course(named, work=path or Path.cwd())
    with closing(Warm([found.root])) as warm:
        if os.path.isdir(folder := found.root / "exercises" / id):  # they start up beside the imports below
            warm.start(has_checks=any(folder.glob("*checks.py")) or any(folder.glob("master.ipynb")))
        from grader.api import Grader
        from grader.cli import console
        from grader.course import kinds
        from grader.course.course import Course
        from grader.report.result import as_json

        course = Course(found.root, bundled=found.bundled)
        is_quiz = _lookup(course, id) == "quiz"
        grader = Grader(course.root, warm=warm)
        workspace = open_workspace(course, path, reveal=reveal or None, keep=True, only_part=part)
        here = console.Console(workspace, quiet=quiet)
        here.identify(id, student)
        exercise = None if is_quiz else workspace.exercise(id)
        file = exercise.file if exercise and not kinds.of(exercise).typed else ""
        _refuse_misfits(id, file, is_quiz, typed=bool(typed), part=part, watch=watch, restart=restart)
        if part and exercise and kinds.of(exercise).by_hand:
            raise GradeError(f"{id} is marked by hand, so it has no part to run. Leave out --part.")
        again = console.command(id, *[path] if path else [])
        graded_file = None
        if exercise is None:
            from grader.cli.quiz import take

            result = take(here, grader, workspace.quiz(id), typed, restart=restart, again=again)
        elif file:
            from grader.cli import code

            result = (
                code.watch(here, grader, exercise) if watch else code.grade(here, grader, exercise, again)
            )
            graded_file = workspace.path(exercise) if on_github() else None
        else:
            from grader.cli.question import answer

            result = answer(here, grader, exercise, typed)
        if quiet and not watch:
            say(as_json(result), json=True)
        warn_if_unconfined(grader)
    paths = {(result.student, result.exercise): graded_file} if graded_file else {}
    ci.publish([result], junit=junit, paths=paths, stderr=quiet)
    return ci.exit_code(result, min_score)


def _lookup(course: "Course", id: str) -> str:
    try:
        return course.lookup(id)
    except GradeError as error:
        from difflib import get_close_matches

        from grader.cli import console
        from grader.cli.main import COMMANDS
        from grader.submissions.names import is_code, is_named_for

        if os.path.isfile(id) and is_code(id):
            named = [entry.id for entry in course.contents() if is_named_for(id, [entry.id])]
            meant = console.command(named[0] if named else "ID", id)
            raise GradeError(
                f"{id} is a file. Name the exercise first: `{meant}`."
                + ("" if named else " Run `grade` to list the ids.")
            ) from error
        if "did you mean" in str(error).lower():
            raise
        for name in get_close_matches(id.lower(), [*COMMANDS, "help", "watch"], n=1, cutoff=0.75):
            meant = {"help": "--help", "watch": "ID --watch"}.get(name, name)
            raise GradeError(
                f"There is no exercise or command '{id}'. Did you mean `grade {meant}`?"
            ) from error
        raise


def _refuse_misfits(
    id: str, file: str, is_quiz: bool, *, typed: bool, part: str, watch: bool, restart: bool
) -> None:
    """`file` is what the student works in. It is empty where they type an answer."""
    if typed and file:
        raise GradeError(f"{id} is answered in a file, so --answer does not apply. Edit {file} instead.")
    if part and not file:
        raise GradeError(f"{id} is answered by typing, so it has no parts. Leave out --part.")
    if watch and not file:
        raise GradeError(f"{id} is answered by typing, so there is no file to watch. Leave out --watch.")
    if restart and not is_quiz:
        way = f" To start over, move {file} away." if file else ""
        raise GradeError(f"--restart is for quizzes, and {id} is an exercise.{way}")
