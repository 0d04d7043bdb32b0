"""What a page shows of an exercise or a quiz. Its templates are in `report/templates/web/`."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from grader.api import Graded
from grader.course import kinds
from grader.course.kind import Answer, Question
from grader.course.model import Case, Exercise, Quiz, RubricItem
from grader.course.problems import SpecError
from grader.errors import GradeError
from grader.report import html, work
from grader.report.result import Result
from grader.web import changes
from grader.web.job_queue import JobQueue
from grader.workspace import progress
from grader.workspace.progress_file import Standing
from grader.workspace.workspace import Workspace


class Prompt(Struct, frozen=True, kw_only=True):
    """What of an exercise a student may see, so that no template can show a key by mistake."""

    id: str
    title: str
    kind: str
    main: str
    prompt: str
    points: float
    cases: tuple[Case, ...]
    forbid: tuple[str, ...]
    hint_count: int
    rubric: tuple[RubricItem, ...]
    by_hand: bool


class Card(Struct, frozen=True, kw_only=True):
    task: Prompt
    standing: Standing
    shown: str
    """A digest that tells the question on the page from any other version of it."""
    stamp: str
    """A digest that changes when the card has to be brought up to date."""
    hints: tuple[str, ...]
    """The hints that the student has asked for."""
    question: Question | None = None
    """The question, or None for code, which is written in the student's editor."""
    answer: Answer = ()
    changed: str = ""
    """Why the stored answer is not shown."""
    result: Result | None = None
    listings: tuple[work.Code, ...] = ()
    """The code that was graded, with the diagnosed line."""
    pictures: Sequence[str] = ()
    preview: str = ""
    """A written answer, as markers see it."""
    evidence: str = ""
    path: Path | None = None
    """Where the student's code is, or will be."""
    template: str = "web/card.html"


class Tally(Struct, frozen=True, kw_only=True):
    standing: Standing
    answered: int
    questions: int
    drawn: str
    """A digest that tells these questions from any other draw."""


class QuizCard(Struct, frozen=True, kw_only=True):
    id: str
    title: str
    cards: tuple[Card, ...]
    tally: Tally
    template: str = "web/quiz_card.html"


class Obstacle(Struct, frozen=True, kw_only=True):
    """Stands in for an exercise or a quiz that cannot be shown yet."""

    id: str
    template: str
    message: str = ""
    places: tuple[str, ...] = ()
    """Where the course's files are at fault. What is wrong there is left out, since it may quote a key."""


def show(workspace: Workspace, queue: JobQueue, id: str) -> Card | QuizCard | Obstacle:
    """The card for an id. A fault gives an `Obstacle`, so that the rest of the page still shows."""
    try:
        if workspace.lacks_student(id):
            return Obstacle(id=id, template="web/student.html")
        if workspace.course.lookup(id) == "quiz":
            quiz = workspace.quiz(id)
            submissions = queue.do(lambda grader: workspace.grade(grader, workspace.task(id)))
            cards = tuple(
                card(workspace, queue, submission.exercise, submission) for submission in submissions
            )
            return QuizCard(id=id, title=quiz.title, cards=cards, tally=tally(workspace, queue, quiz))
        exercise = workspace.exercise(id)
        if not kinds.of(exercise).typed:
            return card(workspace, queue, exercise)
        task = workspace.task(id)
        if (stored := task.submissions[0]).absent and not stored.changed:
            return card(workspace, queue, exercise)
        return card(workspace, queue, exercise, queue.do(lambda grader: workspace.grade(grader, task))[0])
    except GradeError as error:
        return obstacle(id, error)


def obstacle(id: str, error: GradeError) -> Obstacle:
    if not isinstance(error, SpecError):
        return Obstacle(id=id, template="web/broken.html", message=str(error))
    places = dict.fromkeys(f"{problem.file}:{problem.line}" for problem in error.problems[:5])
    return Obstacle(id=id, template="web/broken.html", places=tuple(places))


def card(workspace: Workspace, queue: JobQueue, exercise: Exercise, graded: Graded | None = None) -> Card:
    kind = kinds.of(exercise)
    task = Prompt(
        id=exercise.id,
        title=exercise.title,
        kind=exercise.kind,
        main=exercise.main,
        prompt=exercise.prompt,
        points=exercise.points,
        cases=() if kind.typed else exercise.cases,
        forbid=exercise.forbid,
        hint_count=len(exercise.hints),
        rubric=exercise.rubric,
        by_hand=kind.by_hand,
    )
    blank = Card(
        task=task,
        standing=workspace.progress(queue.do).of(exercise.id),
        shown=kind.shown,
        stamp=changes.of_card(workspace, exercise.id),
        hints=workspace.hints(exercise),
        question=kind.present() if kind.typed else None,
        changed=graded.submission.changed if graded else "",
        path=None if kind.typed else workspace.folder / exercise.file,
    )
    if not graded or graded.submission.absent:
        return blank
    listings = work.listings(graded.files, exercise.main, graded.result.diagnosis, whole=kind.by_hand)
    return replace(
        blank,
        standing=blank.standing if graded.result.broken else progress.standing(graded.result),
        answer=graded.answer,
        result=graded.result,
        listings=listings,
        preview=work.view(workspace.course, listings) if kind.by_hand else "",
        pictures=html.pictures(graded.result.figures),
        evidence=html.evidence(workspace.course, graded.result),
    )


def tally(workspace: Workspace, queue: JobQueue, quiz: Quiz) -> Tally:
    noted = workspace.progress(queue.do)
    answered = sum(noted.of(question.id).state != "new" for question in quiz.questions)
    drawn = changes.of_draw(question.id for question in quiz.questions)
    return Tally(standing=noted.of(quiz.id), answered=answered, questions=len(quiz.questions), drawn=drawn)
