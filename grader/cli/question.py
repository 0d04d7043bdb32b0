"""One question in the terminal, alone or within a quiz."""

from collections.abc import Sequence
from contextlib import suppress

from grader.cli.common import say, warn
from grader.cli.session import Session
from grader.course.model import Exercise
from grader.judge import handin
from grader.judge.folder import read_file
from grader.judge.judge import Judge
from grader.judge.questions import kinds
from grader.judge.questions.question import Question, Unreadable
from grader.judge.submission import Submission
from grader.report.result import Result
from grader.report.text import safe


def answer(session: Session, judge: Judge, exercise: Exercise, typed: Sequence[str]) -> Result:
    """Mark the answer that is given, asked for, or else stored."""
    desk = session.desk
    submission = None
    if typed:
        submission = desk.record(exercise, typed)
    elif desk.file and not handin.is_answers(desk.file.name):
        try:
            submission = desk.record(
                exercise, kinds.from_file(exercise, read_file(desk.file, str(desk.file)))
            )
        except Unreadable as error:
            warn(str(error))
            submission = Submission(student=desk.student)
    elif session.can_ask and not desk.file:
        desk.submission(exercise)  # a damaged answers.yaml is reported before anything is typed
        session.show_task(exercise)
        with suppress(EOFError):
            submission = ask(session, exercise)
        session.gap()
    graded = desk.grade(judge, exercise, submission)
    earlier = graded.submission.answer if submission is None else None
    session.show_graded("answer", graded, alone=True, earlier=earlier)
    session.show_onward(graded.result)
    return graded.result


def ask(session: Session, exercise: Exercise) -> Submission | None:
    """Ask until there is an answer, and store it. An empty line gives None."""
    question = kinds.present(exercise)
    session.gap()
    while typed := _typed(session, exercise, question):
        try:
            return session.desk.record(exercise, typed)
        except Unreadable as error:
            say(safe(str(error)))
    return None


def _typed(session: Session, exercise: Exercise, question: Question) -> list[str]:
    typed: list[str] = []
    words = ""
    for blank in range(1, max(len(question.pieces), 2)):
        words = session.words("ask", exercise=exercise, question=question, blank=blank)
        typed.append(session.ask(words))
        if not typed[0].strip():
            return []
    with suppress(EOFError):
        while question.multiline and (line := session.ask(words.rpartition("\n")[2])).strip():
            typed.append(line)
    return typed
