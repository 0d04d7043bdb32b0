"""grade release: write the students' copy of the course."""

from pathlib import Path

import click

from grader.authoring import destination, release, selection
from grader.authoring.gradescope import build
from grader.cli.common import course_option, open_course, say, warn
from grader.course.course import ELSEWHERE, Course
from grader.report.text import plural, safe, shorten


@click.command("release")
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.argument("ids", nargs=-1, metavar="[ID...]")
@click.option("--practice", is_flag=True, help="Include solutions, hidden checks and keys, for self-study.")
@click.option("--gradescope", is_flag=True, help="Write a Gradescope autograder instead, for all or the IDs.")
@course_option
def command(folder: Path, ids: tuple[str, ...], practice: bool, gradescope: bool, named: Path | None) -> None:
    """Write the students' copy of the course to DIR: tasks, starters, visible cases and hints.

    It holds no solution, hidden check, key or explanation. DIR must be new, empty or an earlier release.
    With IDs, such as an assignment's, only those are added to what DIR already holds.
    """
    if practice and gradescope:
        raise click.UsageError("--practice and --gradescope make different things. Give one of them.")
    course = open_course(named)
    if course.bundled:
        warn(ELSEWHERE)
    destination.check(folder, course.root)
    if gradescope:
        release.check(course, selection.named(course, ids) if ids else None)
        destination.write(folder, {destination.AUTOGRADER: build(course, course.expand(ids))})
        say(f"Wrote {safe(str(folder / destination.AUTOGRADER))}. Upload it as the assignment's autograder.")
        say("It holds the solutions and the hidden checks, so keep it from students.")
        return
    by_id = bool(ids) or destination.is_by_id(folder)
    chosen = selection.added(course, ids, Course(folder), practice) if by_id else None
    files = release.for_practice(course, chosen) if practice else release.for_students(course, chosen)
    destination.write(folder, files, by_id=by_id)
    entries = Course(folder).contents()
    kinds = [entry.kind for entry in entries]
    counts = [plural(kinds.count(kind), kind) for kind in ("lesson", "exercise", "quiz") if kind in kinds]
    say(f"Wrote {', '.join(counts).replace('quizs', 'quizzes')} to {safe(str(folder))}.")
    if waiting := ", ".join(selection.left_out(course, entries)):
        say(f"Not released yet: {safe(shorten(waiting, 200))}. Name one to add it.")
    if practice:
        say("This copy is for practice: it holds every solution, hidden check and key.")
    else:
        say("It holds no solution, hidden check, key or explanation. Students run `grade` in that folder.")
        if short := ", ".join(release.fewer_mistakes(course, Course(folder))):
            say(f"Known mistakes that no visible case tells apart are left out of: {shorten(short, 200)}")
