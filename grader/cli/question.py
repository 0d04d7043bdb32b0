"""One question in the terminal, alone or within a quiz."""

from collections.abc import Sequence
from contextlib import suppress

from grader.api import Grader
from grader.cli.common import say
from grader.cli.console import Console
from grader.course import kinds
from grader.course.kind import Answer, Question, Unreadable
from grader.course.model import Exercise
from grader.invocation import warn
from grader.report.result import Result
from grader.report.text import safe
from grader.submissions.task import Submission


def answer(console: Console, grader: Grader, exercise: Exercise, typed: Sequence[str]) -> Result:
    """Mark the answer that is given, asked for, or else stored."""
    workspace = console.workspace
    given: dict[str, Answer] = {}
    if typed:
        given = workspace.record([(exercise, typed)])
    elif workspace.file:
        try:
            given = workspace.named_answer(exercise.id)
        except Unreadable as error:
            warn(str(error))
            given = {exercise.id: ()}
    elif console.can_ask:
        [stored] = workspace.task(exercise.id).submissions  # a damaged answers.yaml is reported at once
        console.show_task(exercise)
        tell_if_changed(stored)
        with suppress(EOFError):
            given = ask(console, exercise)
        console.gap()
    [graded] = workspace.grade(grader, workspace.task(exercise.id, given))
    if not console.can_ask:
        tell_if_changed(graded.submission)
    console.show_graded("answer", graded, alone=True, earlier=None if given else graded.submission.answer)
    console.show_onward(graded.result)
    return graded.result


def tell_if_changed(submission: Submission) -> None:
    if submission.changed:
        warn(f"{safe(submission.changed)} Answer it again.")


def ask(console: Console, exercise: Exercise) -> dict[str, Answer]:
    """Ask until there is an answer, and store it. An empty line gives none."""
    question = kinds.of(exercise).present()
    console.gap()
    while typed := _typed(console, exercise, question):
        try:
            return console.workspace.record([(exercise, typed)])
        except Unreadable as error:
            say(safe(str(error)))
    return {}


def _typed(console: Console, exercise: Exercise, question: Question) -> list[str]:
    typed: list[str] = []
    words = ""
    for blank in range(1, max(len(question.pieces), 2)):
        words = console.words("ask", exercise=exercise, question=question, blank=blank)
        typed.append(console.ask(words))
        if not typed[0].strip():
            return []
    with suppress(EOFError):
        while question.multiline and (line := console.ask(words.rpartition("\n")[2])).strip():
            typed.append(line)
    return typed
