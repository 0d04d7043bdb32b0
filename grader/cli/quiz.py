"""A quiz in the terminal. It goes on where it was stopped, and then asks only what was missed."""

from collections.abc import Sequence
from contextlib import suppress

from grader import api
from grader.cli.console import Console
from grader.cli.question import ask, tell_if_changed
from grader.course import kinds
from grader.course.kind import Unreadable
from grader.course.model import Exercise, Quiz
from grader.errors import GradeError
from grader.report.result import Result


def take(
    console: Console, grader: api.Grader, quiz: Quiz, typed: Sequence[str], *, restart: bool, again: str
) -> Result:
    workspace = console.workspace
    given = workspace.named_answer(quiz.id) | (workspace.record(_shared_out(quiz, typed)) if typed else {})
    graded = workspace.grade(grader, workspace.task(quiz.id, given))
    unanswered = [index for index, each in enumerate(graded) if each.submission.absent]
    missed = [index for index, each in enumerate(graded) if each.result.needs_work and not each.result.broken]
    waiting = list(range(len(graded))) if restart else unanswered or missed
    if typed or workspace.file or not console.can_ask or not waiting:
        mode, waiting = "review", []
    elif restart or len(unanswered) == len(graded):
        mode = "start"
    else:
        mode = "resume" if unanswered else "retry"
    console.show("quiz", quiz=quiz, mode=mode, waiting=len(waiting))
    for each in graded:
        tell_if_changed(each.submission)
    with suppress(EOFError, KeyboardInterrupt):
        for index in range(len(graded)) if typed else waiting:
            question = quiz.questions[index]
            console.gap()
            console.show_task(question, position=(index + 1, len(graded)))
            if not kinds.of(question).typed:
                written = workspace.start(question) if graded[index].submission.absent else []
                console.show("quiz_code", exercise=question, written=written, result=graded[index].result)
                continue
            if typed:
                console.gap()
            elif given := ask(console, question):
                [graded[index]] = workspace.grade(grader, workspace.task(question.id, given), explain=True)
            else:
                continue
            console.show_graded("answer", graded[index])
    results = [submission.result for submission in graded]
    result = api.total(workspace.course, quiz.id, graded)
    console.gap()
    console.show("quiz_result", quiz=quiz, result=result, results=results, mode=mode, again=again)
    console.show_onward(result)
    return result


def _shared_out(quiz: Quiz, typed: Sequence[str]) -> list[tuple[Exercise, Sequence[str]]]:
    """Each question's share of the --answer options: one, or one a blank."""
    counts = [max(len(k.present().pieces) - 1, 1) if k.typed else 0 for k in map(kinds.of, quiz.questions)]
    if sum(counts) != len(typed):
        raise GradeError(
            f"{quiz.id} takes --answer {sum(counts)} times, once for each question or blank in order, "
            f"but got {len(typed)}. To answer one question, name it: grade {quiz.questions[0].id}"
        )
    shares = []
    for number, (question, count) in enumerate(zip(quiz.questions, counts, strict=True), 1):
        share, typed = typed[:count], typed[count:]
        try:
            if share:
                shares.append((question, kinds.of(question).read(share)))
        except Unreadable as error:
            raise GradeError(f"Question {number}: {error}") from error
    return list(shares)
