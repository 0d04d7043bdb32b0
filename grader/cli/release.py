"""grade release: write the students' copy of the course."""

from contextlib import suppress
from pathlib import Path

import click

from grader.authoring import destination, release, selection, setup_files
from grader.authoring.gradescope import build
from grader.cli.common import course_option, say
from grader.course import editions
from grader.course.course import ELSEWHERE, Course
from grader.course.model import EDITIONS
from grader.invocation import open_course, warn
from grader.report.text import plural, safe, shorten


@click.command("release")
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.argument("ids", nargs=-1, metavar="[ID...]")
@click.option("--practice", is_flag=True, help="Include solutions, hidden checks and keys, for self-study.")
@click.option("--gradescope", is_flag=True, help="Write a Gradescope autograder instead, for all or the IDs.")
@course_option
def command(folder: Path, ids: tuple[str, ...], practice: bool, gradescope: bool, named: Path | None) -> None:
    """Write the students' copy of the course to DIR: tasks, starters, visible cases and hints.

    It holds no solution, hidden check, key or explanation. A README and the grader's own wheel come with it.
    DIR must be new, empty or an earlier release.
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
        autograder, libraries = build(course, course.expand(ids))
        destination.write(folder, {destination.AUTOGRADER: autograder})
        say(f"Wrote {safe(str(folder / destination.AUTOGRADER))}. Upload it as the assignment's autograder.")
        say("It holds the solutions and the hidden checks, so keep it from students.")
        _warn_of(libraries.left_out)
        return
    editions.check_room(course)
    by_id = bool(ids) or destination.is_by_id(folder)
    chosen = selection.added(course, ids, Course(folder), practice) if by_id else None
    files = release.for_practice(course, chosen) if practice else release.for_students(course, chosen)
    start = setup_files.prepare(course, chosen or course.contents(), folder, practice=practice)
    if not course.bundled:
        with suppress(OSError):  # it is reported below
            editions.keep_unrecorded(course, Course(folder))
    destination.write(folder, {**files, **start.files}, by_id=by_id)
    entries = Course(folder).contents()
    # This comes before any output, since a closed pipe ends the command.
    graded = [entry.id for entry in entries if entry.kind != "lesson"]
    noted = "" if course.bundled else _keep_editions(course, graded)
    kinds = [entry.kind for entry in entries]
    counts = [plural(kinds.count(kind), kind) for kind in ("lesson", "exercise", "quiz") if kind in kinds]
    say(f"Wrote {', '.join(counts).replace('quizs', 'quizzes')} to {safe(str(folder))}.")
    if waiting := ", ".join(selection.left_out(course, entries)):
        say(f"Not released yet: {safe(shorten(waiting, 200))}. Name one to add it.")
    if practice:
        say("This copy is for practice: it holds every solution, hidden check and key.")
    else:
        say("It holds no solution, hidden check, key or explanation.")
        if short := ", ".join(release.fewer_mistakes(course, Course(folder))):
            say(f"Known mistakes that no visible case tells apart are left out of: {shorten(short, 200)}")
    say(f"Students start with {start.readme}, which says how to install the grader from that folder.")
    for usual, name in start.renamed.items():
        say(f"{usual} there is not as a release wrote it, so it stays. The new one is {name}.")
    if noted:
        say(f"The {noted} as released are noted in {EDITIONS}/. Keep that with the course.")
    _warn_of(start.left_out)


def _keep_editions(course: Course, ids: list[str]) -> str:
    """Returns the words for what was newly noted, if anything was."""
    try:
        kept = {"questions": editions.keep(course, ids), "starters": editions.keep_starters(course, ids)}
    except OSError as error:
        warn(
            f"{course.root / EDITIONS} cannot be written: {error.strerror}. Without it, an answer to "
            "a question that you edit later gets no mark until you say how to mark it, and an unchanged "
            "copy of a starter that you edit later counts as work."
        )
        return ""
    return " and ".join(name for name in kept if kept[name])


def _warn_of(left_out: list[str]) -> None:
    if left_out:
        warn(
            f"The course needs {', '.join(left_out)}, which the release does not install. It is missing "
            "here, or did not come from the public index. Install it, or add `NAME @ https://ADDRESS` to the "
            "course's requirements.txt, and release again."
        )
