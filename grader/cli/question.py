"""One question in the terminal, alone or within a quiz."""

from collections.abc import Sequence
from contextlib import suppress

from grader.cli.common import say, warn
from grader.cli.console import Console
from grader.course.model import Exercise
from grader.grading.judge import Judge
from grader.grading.questions import kinds
from grader.grading.questions.question import Question, Unreadable
from grader.report.result import Result
from grader.report.text import safe
from grader.submissions import handin
from grader.submissions.folder import read_file
from grader.submissions.submission import Submission


def answer(console: Console, judge: Judge, exercise: Exercise, typed: Sequence[str]) -> Result:
    """Mark the answer that is given, asked for, or else stored."""
    workspace = console.workspace
    submission = None
    if typed:
        submission = workspace.record(exercise, typed)
    elif workspace.file and not handin.is_answers(workspace.file.name):
        try:
            submission = workspace.record(
                exercise, kinds.from_file(exercise, read_file(workspace.file, str(workspace.file)))
            )
        except Unreadable as error:
            warn(str(error))
            submission = Submission(student=workspace.student)
    elif console.can_ask and not workspace.file:
        workspace.submission(exercise)  # a damaged answers.yaml is reported before anything is typed
        console.show_task(exercise)
        with suppress(EOFError):
            submission = ask(console, exercise)
        console.gap()
    graded = workspace.grade(judge, exercise, submission)
    earlier = graded.submission.answer if submission is None else None
    console.show_graded("answer", graded, alone=True, earlier=earlier)
    console.show_onward(graded.result)
    return graded.result


def ask(console: Console, exercise: Exercise) -> Submission | None:
    """Ask until there is an answer, and store it. An empty line gives None."""
    question = kinds.present(exercise)
    console.gap()
    while typed := _typed(console, exercise, question):
        try:
            return console.workspace.record(exercise, typed)
        except Unreadable as error:
            say(safe(str(error)))
    return None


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
