"""`grade batch`: grade a class."""

import gc
import sys
import time
from collections.abc import Iterable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from grader.batch.journal import Damaged
from grader.batch.pool import Pool
from grader.batch.run import Batch, Request, Runner, topics
from grader.batch.summary import Summary
from grader.batch.term import opened
from grader.cli import ci
from grader.cli.common import course_option, say
from grader.course.course import Course
from grader.errors import GradeError
from grader.invocation import in_ci, on_github, open_course, warn
from grader.report.text import plural, safe

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_MOST_LISTED = 20
_INTERRUPTED = 130


@click.command("batch")
@click.argument("handins", required=False, type=click.Path(exists=True, path_type=Path))
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option(
    "--out",
    required=True,
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for the results. It holds the marks of a whole term.",
)
@click.option(
    "--jobs", metavar="N", type=click.IntRange(1, 256), help="How many to grade at once. [one a core]"
)
@click.option("--gradebook", type=_FILE, help="Fill in a copy of this Canvas gradebook or Moodle worksheet.")
@click.option(
    "--column", metavar="NAME", help="The gradebook's column for the total, where that is not clear."
)
@click.option("--overrides", type=_FILE, help="Your own scores and comments. [DIR/overrides.csv]")
@click.option(
    "--regrade", is_flag=True, help="Grade these hand-ins from scratch, even where nothing changed."
)
@click.option("--forget", multiple=True, metavar="NAME", help="Remove a student's marks, or those of an ID.")
@click.option(
    "--join", multiple=True, nargs=2, metavar="NAME NAME", help="Two rows are one student: the second."
)
@click.option("--diagnose", is_flag=True, help="Also look for the one line to change. It is slower.")
@click.option("--unconfined", is_flag=True, help="Grade even where students' code cannot be confined.")
@click.option("--cluster", metavar="ADDRESS", help="Grade on the Dask cluster whose scheduler is there.")
@ci.options
@course_option
def command(
    named: Path | None,
    jobs: int | None,
    cluster: str | None,
    junit: Path | None,
    min_score: ci.MinScore | None,
    **asked: Any,
) -> None:
    """Grade a class. HANDINS is a folder or a zip, such as an LMS's download.

    An ID names an assignment, an exercise or a quiz. With none, the whole course is graded. With no
    HANDINS either, the marks in DIR are worked out again, as after a change to overrides.csv.
    """
    request = Request(**asked)
    if request.column and not request.gradebook:
        raise click.UsageError("--column names a column of the --gradebook, and none was given.")
    if request.regrade and not request.handins:
        raise click.UsageError("--regrade needs the hand-ins that are to be graded again.")
    course = open_course(named, handins=request.handins)
    topics(course, request)
    runner = _on_cluster(cluster) if cluster else Pool(jobs)
    try:
        summary = _grade(course, request, runner, junit)
    except Damaged as error:
        warn(f"{error} It is only a cache, so no mark is lost.")
        summary = _grade(course, request, runner, junit)
    # A fault's own words may quote a hidden check, and a CI log may be handed back.
    secret = in_ci() and not request.reveal
    faults = list(dict.fromkeys(summary.faults))
    if faults:
        details = ["See report.html, or run `grade verify`."] if secret else faults[:5]
        raise GradeError(
            "\n".join(
                ["Not everything was graded. Settle what is listed, and run the command again.", *details]
            )
        )
    if min_score:
        below = [
            who
            for who, total, passed in summary.totals
            if not min_score.met(total.points or 0, total.most, passed)
        ]
        _say_list(f"Below {min_score}", below)
        sys.exit(1 if below else 0)


def _grade(course: Course, request: Request, runner: Runner, junit: Path | None) -> Summary:
    started = time.monotonic()
    with opened(course, request.out) as term:
        batch = Batch(term, request, runner)
        count = batch.plan()
        if count:
            _follow(batch.grade(), count)
        gc.set_threshold(50_000)  # a term's marks are many small objects, and none of them is garbage
        summary = batch.finish()
        _say_summary(summary, list(batch.topics), count, time.monotonic() - started)
        say(f"\nSee {safe(str(request.out / 'report.html'))}. The feedback pages lie beside it.")
        ci.publish(batch, junit=junit, paths=batch.paths() if on_github() else None)
    return summary


def _on_cluster(address: str) -> Runner:
    if not find_spec("distributed"):
        raise GradeError('--cluster needs Dask. Install it: pip install "dask[distributed]".')
    from grader.batch.cluster import Cluster

    return Cluster(address, warn)


def _follow(steps: Iterable[None], count: int) -> None:
    done = 0
    try:
        with click.progressbar(
            length=count, label="Grading", show_pos=True, file=sys.stderr, hidden=not sys.stderr.isatty()
        ) as bar:
            for _ in steps:
                done += 1
                bar.update(1)
    except KeyboardInterrupt:
        warn(f"Stopped after {done} of {count}. They are kept, and the same command grades the rest.")
        sys.exit(_INTERRUPTED)


def _say_summary(summary: Summary, ids: Sequence[str], graded: int, seconds: float) -> None:
    students = summary.students
    unchanged = students * len(ids) - graded
    kept = f", {unchanged} unchanged" if unchanged else ""
    if ids:
        say(
            f"{plural(students, 'student')}: {plural(graded, 'submission')} graded{kept}, in {seconds:.1f} s."
        )
    else:
        say(f"The marks were worked out again, in {seconds:.1f} s.")
    for id in ids:
        count, word = (
            (summary.marked[id], "have a mark") if id in summary.marked else (summary.passed[id], "passed")
        )
        say(f"  {id:{max(map(len, ids))}}  {count} of {students} {word}")
    moves = [
        f"{who}: {c.exercise or 'total'} {c.before} -> {c.after or 'none'} ({c.cause})"
        for who, c in summary.moved
    ]
    _say_list("Scores that moved", moves, most=len(moves))
    _say_list("Needs your attention", summary.troubles)
    for remark in summary.remarks:
        say(f"\n{safe(remark)}")


def _say_list(title: str, lines: Sequence[str], most: int = _MOST_LISTED) -> None:
    if lines:
        say(f"\n{title} ({len(lines)}):")
        say("\n".join(f"  {safe(' '.join(line.split()))}" for line in lines[:most]))
    if len(lines) > most:
        say(f"  ... and {len(lines) - most} more, in report.html")
